package strategycmd

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"
	kjson "sigs.k8s.io/json"
	"sigs.k8s.io/yaml"

	"github.com/skeg-operator/skeg/plugins/strategytest"
)

func newTest() *cobra.Command {
	var config strategytest.Config
	var options string
	command := &cobra.Command{
		Use:   "test PATH",
		Short: "Check a strategy's executable, with no cluster",
		Long: `Check a strategy's executable, written in any language, with no cluster.

It is started as the operator would start it. The checks are its handshake, its
description, that it refuses bad options, that its own repairs are then in sync,
determinism, and large objects. What it prints goes to standard error.`,
		Example: `  skeg strategy test ./skeg-strategy-mine
  skeg strategy test ./skeg-strategy-args --options '{allow: [--v]}' --cases testdata`,
		Args: oneArgument,
		RunE: func(command *cobra.Command, args []string) error {
			data, err := yaml.YAMLToJSONStrict([]byte(options))
			if err == nil {
				err = kjson.UnmarshalCaseSensitivePreserveInts(data, &config.Options)
			}
			if err != nil {
				return fmt.Errorf("--options must be a YAML map, such as '{key: value}': %w", err)
			}
			if config.Timeout <= 0 {
				return errors.New("--timeout must be positive")
			}
			return inspect(command, args[0], config)
		},
	}
	command.Flags().StringVar(&options, "options", "", "the strategy's options, as in watches.yaml")
	command.Flags().StringVar(&config.Cases, "cases", "", "a directory of cases to replay, each with desired.yaml, live.yaml and case.yaml")
	command.Flags().DurationVar(&config.Timeout, "timeout", 10*time.Second, "the time allowed for each start and call")
	return command
}

func inspect(command *cobra.Command, path string, config strategytest.Config) error {
	if info, err := os.Stat(path); err != nil {
		return err
	} else if info.IsDir() {
		return fmt.Errorf("%s is a directory; build the strategy, and name its executable", path)
	}
	ctx, stop := signal.NotifyContext(command.Context(), os.Interrupt)
	defer stop()

	var printing sync.Mutex
	config.Output = func(line string) {
		printing.Lock()
		defer printing.Unlock()
		fmt.Fprintln(command.ErrOrStderr(), "      |", line)
	}
	out, failed := command.OutOrStdout(), 0
	for outcome := range strategytest.Inspect(ctx, path, config) {
		result, detail := "ok  ", outcome.Note
		if outcome.Err != nil {
			result, detail = "FAIL", outcome.Err.Error()
			failed++
		}
		fmt.Fprintf(out, "%s  %s\n", result, outcome.Name)
		for line := range strings.Lines(detail) {
			fmt.Fprintf(out, "      %s\n", strings.TrimSuffix(line, "\n"))
		}
	}
	if failed > 0 {
		return fmt.Errorf("%s failed %d of the checks", path, failed)
	}
	if !strings.HasPrefix(filepath.Base(path), prefix) {
		fmt.Fprintf(out, "The operator finds it only under the name %sNAME.\n", prefix)
	}
	return nil
}
