package manifest

import (
	"testing"

	"github.com/skeg-operator/skeg/internal/fate"
	"github.com/skeg-operator/skeg/internal/inventory"
	"github.com/skeg-operator/skeg/internal/object"
)

func TestANameToPruneKeepsWhatItsFateDependsOn(t *testing.T) {
	type facts struct {
		origin            fate.Origin
		credentials, kept bool
	}
	ref := object.Ref{Resource: object.Secrets, Namespace: "ns", Name: "login"}
	for _, want := range []facts{
		{origin: fate.Attempt},
		{origin: fate.Adopted},
		{origin: fate.Attempt, credentials: true},
		{origin: fate.Adopted, credentials: true, kept: true},
	} {
		written := inventory.Object{Ref: ref, Body: ref.Stub(), Credentials: want.credentials}
		written.Body.Object["stringData"] = map[string]any{"password": "hunter2"}
		if want.kept {
			object.Annotate(written.Body, "helm.sh/resource-policy", "keep")
		}
		stubs, err := object.Parse(NamesOf(inventory.Formers{{Object: written, Origin: want.origin}}))
		if err != nil || len(stubs) != 1 || stubs[0].GetName() != ref.Name || stubs[0].Object["stringData"] != nil {
			t.Fatalf("%+v is named as %v, %v", want, stubs, err)
		}
		read := formerOf(inventory.Object{Ref: ref, Body: stubs[0]})
		if got := (facts{read.Origin, read.Object.Credentials, object.IsKept(read.Object.Body)}); got != want {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
}
