package scaffold

import (
	"encoding/json"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/spf13/afero"
	"github.com/spf13/pflag"
	configv3 "sigs.k8s.io/kubebuilder/v4/pkg/config/v3"
	"sigs.k8s.io/kubebuilder/v4/pkg/machinery"
	"sigs.k8s.io/kubebuilder/v4/pkg/model/resource"
	"sigs.k8s.io/kubebuilder/v4/pkg/plugin"
	"sigs.k8s.io/kubebuilder/v4/pkg/plugin/external"
)

// isExternal recognises how kubebuilder starts a plugin: as NAME/VERSION/NAME, with no arguments.
func isExternal(args []string) bool {
	return len(args) == 1 && filepath.Base(args[0]) == Plugin{}.Name() &&
		filepath.Base(filepath.Dir(args[0])) == Plugin{}.Version().String()
}

type subcommand interface {
	plugin.Subcommand
	plugin.UpdatesMetadata
	plugin.HasFlags
	plugin.RequiresConfig
	base() *command
}

// serveExternal answers one request. The plugin writes the files itself and returns none: a
// response can hold only text, which a chart's archives are not, and kubebuilder would not undo a
// failed write. Later plugins still see them, since each gets the directory as it then is.
func serveExternal(in io.Reader, out io.Writer) error {
	var request external.PluginRequest
	if err := json.NewDecoder(in).Decode(&request); err != nil {
		return fmt.Errorf("reading kubebuilder's request: %w", err)
	}
	response := external.PluginResponse{APIVersion: request.APIVersion, Command: request.Command}
	if err := answer(request, &response); err != nil {
		response.Error, response.ErrorMsgs = true, []string{err.Error()}
	}
	return json.NewEncoder(out).Encode(response)
}

func answer(request external.PluginRequest, response *external.PluginResponse) error {
	name := strings.TrimPrefix(request.Command, "create ")
	if (name == "flags" || name == "metadata") && len(request.Args) > 0 {
		name = strings.TrimPrefix(request.Args[0], "--")
	}
	sub := map[string]subcommand{"init": &initCommand{}, "api": &apiCommand{}, "edit": &editCommand{}}[name]
	if sub == nil {
		return fmt.Errorf("the Skeg plugin has no %q command", name)
	}
	flags := pflag.NewFlagSet(name, pflag.ContinueOnError)
	sub.BindFlags(flags)
	switch request.Command {
	case "metadata":
		sub.UpdateMetadata(plugin.CLIMetadata{CommandName: "kubebuilder --plugins skeg.dev/v1"}, &response.Metadata)
	case "flags":
		flags.VisitAll(func(flag *pflag.Flag) {
			response.Flags = append(response.Flags, external.Flag{
				Name: flag.Name, Type: flag.Value.Type(), Default: strings.Trim(flag.DefValue, "[]"), Usage: flag.Usage,
			})
		})
	default:
		return runExternal(sub, flags, request)
	}
	return nil
}

// runExternal calls the hooks in the order that kubebuilder's CLI does.
func runExternal(sub subcommand, flags *pflag.FlagSet, request external.PluginRequest) error {
	res := &resource.Resource{}
	withResource, needsResource := sub.(plugin.RequiresResource)
	if needsResource {
		bindGVK(flags, &res.GVK)
	}
	flags.ParseErrorsAllowlist.UnknownFlags = true // They belong to other plugins.
	if err := flags.Parse(request.Args); err != nil {
		return err
	}
	cfg := configv3.New()
	encoded, err := json.Marshal(request.Config)
	if err == nil {
		err = cfg.UnmarshalYAML(encoded)
	}
	if err != nil {
		return fmt.Errorf("reading the project's configuration: %w", err)
	}
	sub.base().external = true
	if err := sub.InjectConfig(cfg); err != nil {
		return err
	}
	if needsResource {
		if err := withResource.InjectResource(res); err != nil {
			return err
		}
	}
	return sub.Scaffold(machinery.Filesystem{FS: afero.NewOsFs()})
}
