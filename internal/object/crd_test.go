package object

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/skeg-operator/skeg/internal/jsonvalue"
)

func parseCRD(t *testing.T, metadata, spec string) *unstructured.Unstructured {
	t.Helper()
	return parseOne(t, "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: a, "+metadata+"}, spec: {"+spec+"}}")
}

func TestCRDUpgrade(t *testing.T) {
	const current, old = "versions: [{name: v2}]", "versions: [{name: v1}]"
	from := func(chart string) string { return "annotations: {skeg.dev/defined-by: " + chart + "}" }
	for _, c := range []struct {
		name, metadata, spec string
		deployed, stored     string
		noUpdate             bool
		want                 CRDVerdict
		obstacle             string
	}{
		{name: "the same", spec: current, noUpdate: true, want: CRDCurrent},
		{name: "behind", spec: old, want: CRDToUpdate},
		{name: "from a later chart", metadata: from("shop 3.0.0"), spec: old, want: CRDCurrent},
		{name: "a downgrade", spec: old, deployed: "3.0.0", noUpdate: true, want: CRDAhead},
		{name: "updates are off", spec: old, noUpdate: true, want: CRDBlocked, obstacle: "crds: update"},
		{name: "from another chart", metadata: from("blog 1.0.0"), spec: old, want: CRDBlocked, obstacle: "the chart blog"},
		{name: "another release's", metadata: "annotations: {meta.helm.sh/release-name: blog}", spec: old, want: CRDBlocked, obstacle: "belongs to"},
		{name: "a stored version is dropped", spec: old, stored: "v1", want: CRDBlocked, obstacle: "drops the version v1"},
	} {
		upgrade := CRDUpgrade{Chart: ChartVersion{"shop", "2.0.0"}, Deployed: ChartVersion{"shop", c.deployed}, Update: !c.noUpdate}
		upgrade.Owner.Release = types.NamespacedName{Namespace: "shop", Name: "main"}
		live := parseCRD(t, c.metadata, c.spec)
		if c.stored != "" {
			live.Object["status"] = map[string]any{"storedVersions": []any{c.stored}}
		}
		got, obstacle := upgrade.Decide(parseCRD(t, "", current), live)
		if got != c.want || !strings.Contains(obstacle, c.obstacle) {
			t.Errorf("%s: got %d, %q", c.name, got, obstacle)
		}
	}
}

func TestUpdatedCRD(t *testing.T) {
	webhook := func(config string) string { return "conversion: {webhook: {clientConfig: {" + config + "}}}" }
	injected := webhook("url: old, caBundle: injected")
	for _, c := range []struct{ desired, want string }{
		{"scope: Cluster", "scope: Cluster, " + injected},
		{webhook("url: new"), webhook("url: new, caBundle: injected")},
		{webhook("caBundle: own"), webhook("caBundle: own")},
		{"conversion: {strategy: None}", "conversion: {strategy: None}"},
	} {
		live := parseCRD(t, "labels: {chart: old, other: kept}", "group: dropped, "+injected)
		got := UpdatedCRD(parseCRD(t, "labels: {chart: new}", c.desired), live)
		if want := parseCRD(t, "labels: {chart: new, other: kept}", c.want); !jsonvalue.Equal(got, want.Object) {
			t.Errorf("%s: got %v", c.desired, got)
		}
	}
}
