package action

import (
	"fmt"
	"testing"

	"k8s.io/apimachinery/pkg/types"

	"github.com/skeg-operator/skeg/internal/helm"
	"github.com/skeg-operator/skeg/internal/kube"
	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/release"
)

func TestIsOverRunning(t *testing.T) {
	live := func(metadata string) *kube.Snapshot {
		return &kube.Snapshot{
			Chart:   "chart",
			Release: types.NamespacedName{Namespace: "ns", Name: "app"},
			JSON:    fmt.Appendf(nil, `{"metadata": {%s}}`, metadata),
		}
	}
	running := live("")
	foreign := live("")
	foreign.Chart = ""
	terminating := live("")
	terminating.Terminating = true
	hook := live("")
	hook.Release = types.NamespacedName{}
	noted := func(overRunning bool) []*helm.Record {
		return recordsOf(release.Revision{Number: 1, Inputs: &release.Inputs{Install: true, Data: &release.Data{}, OverRunning: overRunning}})
	}
	tests := []struct {
		name        string
		unfinished  []*helm.Record
		live        *kube.Snapshot
		isClaim     bool
		wasDeployed bool
		want        bool
	}{
		{name: "an object is running", live: running, want: true},
		{name: "no operator made it", live: foreign},
		{name: "it is being deleted", live: terminating},
		{name: "a hook made it", live: hook},
		{name: "it was kept", live: live(`"annotations": {"helm.sh/resource-policy": "keep"}`)},
		{name: "it was retained", live: live(fmt.Sprintf(`"labels": {%q: "true"}`, object.RetainedLabel))},
		{name: "a claim alone", live: running, isClaim: true},
		{name: "a claim of a release that was deployed", live: running, isClaim: true, wasDeployed: true, want: true},
		{name: "an earlier attempt says yes", unfinished: noted(true), live: foreign, want: true},
		{name: "an earlier attempt says no", unfinished: noted(false), live: running, wasDeployed: true},
		{name: "another program's failed install", unfinished: recordsOf(release.Revision{Number: 1}), live: running},
		{name: "a failed upgrade is all that is left", unfinished: recordsOf(release.Revision{Number: 4}), live: running, want: true},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			o := configMap("a")
			if test.isClaim {
				o = claim("a")
			}
			got, err := isOverRunning(test.unfinished, map[object.Key]*kube.Snapshot{o.Ref.Key(): test.live}, test.wasDeployed)
			if err != nil {
				t.Fatal(err)
			}
			expect(t, got, test.want)
		})
	}
}
