package authorcmd

import (
	"path"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/skeg-operator/skeg/internal/cli/show"
)

// identity names an object in a report.
type identity struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Namespace  string `json:"namespace,omitempty"`
	Name       string `json:"name"`
}

func (i identity) String() string {
	return show.Printable(i.Kind + " " + path.Join(i.Namespace, i.Name))
}

// within names an object briefly, among others of one namespace.
func (i identity) within(namespace string) string {
	if i.Namespace == "" || i.Namespace == namespace {
		return show.Printable(i.Kind + "/" + i.Name)
	}
	return show.Printable(i.Kind + "/" + i.Name + " in " + i.Namespace)
}

func (i identity) group() string {
	return schema.FromAPIVersionAndKind(i.APIVersion, i.Kind).Group
}
