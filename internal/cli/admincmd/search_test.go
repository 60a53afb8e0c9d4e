package admincmd

import (
	"strconv"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/skeg-operator/skeg/internal/cli/connect"
	"github.com/skeg-operator/skeg/internal/history"
	"github.com/skeg-operator/skeg/internal/object"
)

func TestMatches(t *testing.T) {
	deployments := object.Ref{Resource: object.Resource{GroupVersionKind: schema.GroupVersionKind{Group: "apps", Version: "v1", Kind: "Deployment"}, Plural: "deployments"}}
	s := search{namespace: "team-a", target: connect.Target{Kind: "deploy", Name: "web"}}
	for o, want := range map[object.Reference]bool{
		{APIVersion: "apps/v1", Kind: "Deployment", Namespace: "team-a", Name: "web"}:  true,
		{APIVersion: "apps/v1", Kind: "Deployment", Namespace: "team-b", Name: "web"}:  false,
		{APIVersion: "apps/v1", Kind: "Deployment", Namespace: "team-a", Name: "db"}:   false,
		{APIVersion: "other/v1", Kind: "Deployment", Namespace: "team-a", Name: "web"}: false,
		{}: false,
	} {
		if s.matches(deployments, o) != want {
			t.Errorf("%v: want %t", o, want)
		}
	}
}

func TestChoose(t *testing.T) {
	edit := func(number int, source string) item {
		return item{OperatorNamespace: source, Entry: history.Entry{Number: number, Changes: []history.Change{{}}}}
	}
	hold := item{OperatorNamespace: "a", Entry: history.Entry{Number: 3, Message: "held"}}
	usual := []item{edit(1, "a"), edit(2, "a"), hold}
	for _, c := range []struct {
		items       []item
		which, want string
	}{
		{usual, "last", "2"},
		{usual, "#1", "1"},
		{usual, "3", "changed no field"},
		{usual, "4", "no entry 4"},
		{usual, "first", "--patch takes"},
		{[]item{hold}, "last", "no such edit"},
		{[]item{edit(1, "a"), edit(1, "a")}, "1", "name one"},
		{[]item{edit(1, "a"), edit(2, "tenant")}, "last", "--operator-namespace"},
	} {
		chosen, err := choose(c.items, c.which)
		if err == nil && strconv.Itoa(chosen.Number) != c.want || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %d, %v; want %s", c.which, chosen.Number, err, c.want)
		}
	}
}
