package authorcmd

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/skeg-operator/skeg/internal/cli/project"
	"github.com/skeg-operator/skeg/internal/config"
	"github.com/skeg-operator/skeg/internal/jsonvalue"
)

// fate is what becomes of an edit.
type fate string

const (
	fateLeft           fate = "left"
	fateReported       fate = "reported"
	fateReverted       fate = "reverted"
	fatePartlyReverted fate = "partly-reverted"
)

// testCase is one entry of a file for `skeg test`.
type testCase struct {
	Name string `json:"name"`
	// Resource is a path, or the resource itself. Edit is a map, a list or "delete".
	Resource json.RawMessage `json:"resource"`
	Object   string          `json:"object"`
	Edit     json.RawMessage `json:"edit"`
	By       string          `json:"by"`
	At       time.Time       `json:"at"`
	Expect   fate            `json:"expect"`

	// file is where the case is written.
	file string
}

const deletion = `"delete"`

func readCases(file string) ([]testCase, error) {
	text, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	var entries []json.RawMessage
	if err := yaml.UnmarshalStrict(text, &entries); err != nil {
		return nil, fmt.Errorf("%s must be a YAML list of cases: %w", file, err)
	}
	if len(entries) == 0 {
		return nil, fmt.Errorf("%s has no cases", file)
	}
	cases := make([]testCase, len(entries))
	for i, entry := range entries {
		c := &cases[i]
		*c = testCase{Name: fmt.Sprintf("%s, case %d", file, i+1), By: "kubectl-edit", At: time.Now(), file: file}
		if err := cmp.Or(yaml.UnmarshalStrict(entry, c), c.check()); err != nil {
			return nil, fmt.Errorf("%s, case %d: %w", file, i+1, err)
		}
	}
	return cases, nil
}

func (c *testCase) check() error {
	switch {
	case c.Object == "":
		return errors.New("it names no object, such as Deployment/web")
	case len(c.Edit) == 0 || string(c.Edit) != deletion && c.Edit[0] != '{' && c.Edit[0] != '[':
		return errors.New("its edit must be a map to merge, a list of JSON patch operations, or the word delete")
	case !slices.Contains([]fate{fateLeft, fateReported, fateReverted, fatePartlyReverted}, c.Expect):
		return fmt.Errorf("expect is %q; use left, reported, reverted or partly-reverted", c.Expect)
	}
	return nil
}

// sample returns the case's resource. A path is relative to the file of cases.
func (c *testCase) sample(command *cobra.Command, watches []config.Watch, namespace string) (project.Sample, error) {
	var path string
	if json.Unmarshal(c.Resource, &path) == nil && path != "" {
		if !filepath.IsAbs(path) {
			path = filepath.Join(filepath.Dir(c.file), path)
		}
		found, err := (&project.Samples{Files: []string{path}, Namespace: namespace}).Read(command, watches)
		if err == nil && len(found) > 1 {
			err = fmt.Errorf("%s has %d watched resources; a case needs one", path, len(found))
		}
		if err != nil {
			return project.Sample{}, err
		}
		return found[0], nil
	}
	content, err := jsonvalue.Decode([]byte(cmp.Or(string(c.Resource), "{}")))
	if err != nil {
		return project.Sample{}, errors.New("its resource must be a path, or the resource itself")
	}
	resource := &unstructured.Unstructured{Object: content}
	var fitting []*config.Watch
	for i := range watches {
		gvk := watches[i].GVK
		if cmp.Or(resource.GetKind(), gvk.Kind) == gvk.Kind && cmp.Or(resource.GetAPIVersion(), gvk.GroupVersion().String()) == gvk.GroupVersion().String() {
			fitting = append(fitting, &watches[i])
		}
	}
	if len(fitting) != 1 {
		return project.Sample{}, fmt.Errorf("its resource needs the apiVersion and the kind of one watch; %s", project.WatchedKinds(watches))
	}
	resource.SetGroupVersionKind(fitting[0].GVK)
	resource.SetName(cmp.Or(resource.GetName(), project.ExampleName))
	resource.SetNamespace(cmp.Or(resource.GetNamespace(), namespace))
	return project.Sample{Watch: fitting[0], Resource: resource}, nil
}

// target finds the one rendered object that the case names.
func (c *testCase) target(rendered []*unstructured.Unstructured) (*unstructured.Unstructured, error) {
	kind, name, _ := strings.Cut(c.Object, "/")
	var found []*unstructured.Unstructured
	var names []string
	for _, o := range rendered {
		names = append(names, o.GetKind()+"/"+o.GetName())
		if strings.EqualFold(o.GetKind(), kind) && cmp.Or(name, o.GetName()) == o.GetName() {
			found = append(found, o)
		}
	}
	if len(found) != 1 {
		return nil, fmt.Errorf("%s names %d of the rendered objects, which are: %s", c.Object, len(found), strings.Join(names, ", "))
	}
	return found[0], nil
}
