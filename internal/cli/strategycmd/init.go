package strategycmd

import (
	"bytes"
	"cmp"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"text/template"

	"github.com/spf13/cobra"

	"github.com/skeg-operator/skeg/internal/gomod"
	"github.com/skeg-operator/skeg/internal/version"
	"github.com/skeg-operator/skeg/plugins/host"
)

const prefix = "skeg-strategy-"

//go:embed all:template
var templates embed.FS

// project is what the templates are filled with. Only Name, which is validated, and
// Skeg's own Image go into files as text.
type project struct {
	Name, Image string
	// Replaced is set if the module builds against a clone.
	Replaced bool
}

func newInit() *cobra.Command {
	var dir string
	var module gomod.Options
	command := &cobra.Command{
		Use:   "init NAME",
		Short: "Write a working strategy as a new Go module",
		Long: `Write a working strategy as a new Go module, with a test and a Dockerfile.

If skeg was built from a clone that is still there, the module builds against that
clone. Otherwise it requires the published release. --replace= asks for the latter.`,
		Args: oneArgument,
		RunE: func(command *cobra.Command, args []string) error {
			name := strings.TrimPrefix(args[0], prefix)
			if err := host.CheckName(name); err != nil {
				return err
			}
			dir = cmp.Or(dir, prefix+name)
			module.Module = cmp.Or(module.Module, "example.com/"+prefix+name)
			if !command.Flags().Changed(gomod.Flag) {
				module.Replace = findClone()
			}
			files, err := gomod.Files(module)
			if err != nil {
				return err
			}
			if err := render(files, project{Name: name, Image: version.Image(), Replaced: module.Replace != ""}); err != nil {
				return err
			}
			if err := write(dir, files); err != nil {
				return err
			}
			fmt.Fprint(command.OutOrStdout(), nextSteps(name, dir, module.Replace))
			return nil
		},
	}
	command.Flags().StringVar(&dir, "dir", "", "the directory to write to (default skeg-strategy-NAME)")
	command.Flags().StringVar(&module.Module, "module", "", "the module's path (default example.com/skeg-strategy-NAME)")
	command.Flags().StringVar(&module.Replace, gomod.Flag, "", gomod.Usage)
	return command
}

// render adds the filled templates to files.
func render(files map[string][]byte, p project) error {
	return fs.WalkDir(templates, "template", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		parsed, err := template.ParseFS(templates, path)
		if err != nil {
			return err
		}
		var text bytes.Buffer
		err = parsed.Execute(&text, p)
		files[strings.TrimSuffix(strings.TrimPrefix(path, "template/"), ".tmpl")] = text.Bytes()
		return err
	})
}

// write creates all the files, or none if one of them is there already.
func write(dir string, files map[string][]byte) error {
	// A new repository often has these, and the module works without ours.
	optional := []string{".gitignore", "README.md"}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		path := filepath.Join(dir, name)
		switch _, err := os.Lstat(path); {
		case errors.Is(err, fs.ErrNotExist):
		case err != nil:
			return err
		case slices.Contains(optional, name):
			delete(files, name)
		default:
			return fmt.Errorf("%s already exists, so nothing was written; choose another --dir", path)
		}
	}
	for name, content := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(path, content, 0o644); err != nil {
			return err
		}
	}
	return nil
}

var plainWord = regexp.MustCompile(`^[\w./][\w./-]*$`)

func nextSteps(name, dir, clone string) string {
	against, tidy := "the clone of Skeg in "+clone, ""
	if clone == "" {
		against = fmt.Sprintf("Skeg %s as published (--%s DIR uses a clone instead)", version.Version(), gomod.Flag)
		tidy = "  go mod tidy\n"
	}
	quoted := dir
	if !plainWord.MatchString(dir) {
		quoted = "-- '" + strings.ReplaceAll(dir, "'", `'\''`) + "'"
	}
	return fmt.Sprintf(`Wrote the strategy %s to %s. It builds against %s.

  cd %s
%s  go test
  go build -o %[6]s
  skeg strategy test ./%[6]s
`, name, dir, against, quoted, tidy, prefix+name)
}
