package strategytest

import (
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	kjson "sigs.k8s.io/json"
	"sigs.k8s.io/yaml"

	"github.com/skeg-operator/skeg/internal/jsonvalue"
	"github.com/skeg-operator/skeg/plugins/strategy"
)

// replayCase is a directory's files. The tagged fields are those of case.yaml.
type replayCase struct {
	Options strategy.Options `json:"options"`
	Verdict string           `json:"verdict"`
	Paths   []string         `json:"paths"`
	Error   string           `json:"error"`
	Context circumstances    `json:"context"`
	expectations

	scenario scenario
	repaired strategy.Object
}

func replays(dir string) ([]check, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, fmt.Errorf("reading the cases: %w", err)
	}
	var checks []check
	for _, entry := range entries {
		if !entry.IsDir() {
			continue
		}
		checks = append(checks, check{name: "case " + entry.Name(), run: func(s *session) error {
			c, err := loadCase(filepath.Join(dir, entry.Name()))
			if err != nil {
				return err
			}
			return c.run(s)
		}})
	}
	if len(checks) == 0 {
		return nil, fmt.Errorf("%s has no cases: each is a subdirectory with desired.yaml, live.yaml and case.yaml", dir)
	}
	return checks, nil
}

func loadCase(dir string) (*replayCase, error) {
	c := &replayCase{scenario: scenario{name: filepath.Base(dir)}}
	sc := &c.scenario
	for _, file := range []struct {
		name     string
		target   any
		optional bool
	}{
		{"case.yaml", c, false},
		{"desired.yaml", &sc.desired, false},
		{"live.yaml", &sc.live, false},
		{"repaired.yaml", &c.repaired, true},
		{"candidate.yaml", &sc.candidate, true},
		{"defaults.yaml", &sc.defaults, true},
		{"schema.yaml", &sc.schema, true},
	} {
		path := filepath.Join(dir, file.name)
		data, err := os.ReadFile(path)
		if file.optional && errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return nil, err
		}
		if err := decodeYAML(data, file.target); err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
	}

	if valid := c.Verdict == "InSync" || c.Verdict == "Drifted" || c.Verdict == "HandOver"; valid == (c.Error != "") || !valid && c.Verdict != "" {
		return nil, fmt.Errorf("%s: give either a verdict, InSync, Drifted or HandOver, or an error", filepath.Join(dir, "case.yaml"))
	}
	if c.Verdict != "Drifted" && (c.repaired != nil || c.Paths != nil) {
		return nil, fmt.Errorf("%s: paths and repaired.yaml go with the verdict Drifted", dir)
	}
	sc.circumstances = c.Context
	for _, object := range []strategy.Object{sc.desired, sc.candidate, c.repaired} {
		asInstalled(object, sc.live)
	}
	if desired, live := identity(sc.desired), identity(sc.live); desired != live || jsonvalue.Map(sc.live, "metadata")["name"] == nil {
		return nil, fmt.Errorf("%s: desired.yaml and live.yaml must be one named object, and are %s and %s", dir, desired, live)
	}
	return c, nil
}

func decodeYAML(data []byte, target any) error {
	data, err := yaml.YAMLToJSONStrict(data)
	if err != nil {
		return err
	}
	unknown, err := kjson.UnmarshalStrict(data, target, kjson.DisallowUnknownFields)
	return errors.Join(append(unknown, err)...)
}

// asInstalled does to a rendered object what the operator does: it sets the
// namespace, and folds a Secret's stringData into its data.
func asInstalled(object, live strategy.Object) {
	if metadata, namespace := jsonvalue.Map(object, "metadata"), jsonvalue.Map(live, "metadata")["namespace"]; metadata != nil && metadata["namespace"] == nil && namespace != nil {
		metadata["namespace"] = namespace
	}
	if object["kind"] != "Secret" {
		return
	}
	for key, value := range jsonvalue.Map(object, "stringData") {
		if jsonvalue.Map(object, "data") == nil {
			object["data"] = map[string]any{}
		}
		jsonvalue.Map(object, "data")[key] = base64.StdEncoding.EncodeToString(fmt.Append(nil, value))
	}
	delete(object, "stringData")
}

func (c *replayCase) run(s *session) error {
	var answer strategy.Answer
	err := s.describe(c.Options)
	if err == nil {
		answer, err = s.settle(c.scenario)
	}
	switch {
	case c.Error != "" && declined(err) && strings.Contains(err.Error(), c.Error):
		return nil
	case err != nil:
		return err
	case c.Error != "":
		return fmt.Errorf("got %s, want an error with %q", verdictNames[answer.Verdict], c.Error)
	}

	paths := slices.Sorted(slices.Values(answer.Paths))
	if answer.Verdict == strategy.Drifted && len(paths) == 0 {
		paths = strategy.ChangedPaths(s.request(c.scenario).Live, s.store(c.scenario, answer.Object))
	}
	if got := verdictNames[answer.Verdict]; got != c.Verdict {
		return fmt.Errorf("got %s, want %s", strings.Join(append([]string{got}, paths...), " "), c.Verdict)
	}
	if c.Paths != nil && !slices.Equal(paths, slices.Sorted(slices.Values(c.Paths))) {
		return fmt.Errorf("got the paths %q, want %q", paths, c.Paths)
	}
	if err := c.check(answer); err != nil {
		return err
	}
	if c.repaired != nil {
		if paths := differences(answer.Object, s.view(scenario{desired: c.repaired, live: c.repaired}).Of(c.repaired), c.scenario.schema); paths != "" {
			written, _ := yaml.Marshal(answer.Object)
			return fmt.Errorf("the repair differs from repaired.yaml at %s:\n%s", paths, written)
		}
	}
	return s.repeat()
}
