package statefulset

import (
	"fmt"
	"math"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"

	"github.com/skeg-operator/skeg/internal/health"
	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/test/property"
)

func parse[T any](t *testing.T, text string) *T {
	t.Helper()
	var value T
	if err := yaml.UnmarshalStrict([]byte(text), &value); err != nil {
		t.Fatal(err)
	}
	return &value
}

func TestIsStuck(t *testing.T) {
	const written = 100
	pod := func(revision string, lastReady int64) health.UnreadyPod {
		return health.UnreadyPod{Owner: "u", Revision: revision, Created: 10, LastReady: lastReady}
	}
	for name, c := range map[string]struct {
		spec, pod string
		unready   health.UnreadyPod
		want      bool
	}{
		"an abandoned revision":                {"", "db-2", pod("bad", written+5), true},
		"the newest revision":                  {"", "db-2", pod("new", 0), false},
		"the old one, broken before":           {"", "db-0", pod("old", written-1), true},
		"the old one, down only since":         {"", "db-0", pod("old", written), false},
		"the old one, below a partition":       {"updateStrategy: {rollingUpdate: {partition: 1}}", "db-0", pod("old", 0), false},
		"an abandoned one, below a partition":  {"updateStrategy: {rollingUpdate: {partition: 1}}", "db-0", pod("bad", 0), true},
		"OnDelete":                             {"updateStrategy: {type: OnDelete}", "db-0", pod("bad", 0), false},
		"a pod that the set is about to drop":  {"", "db-3", pod("bad", 0), false},
		"ordinals that do not begin with zero": {"ordinals: {start: 1}", "db-3", pod("bad", 0), true},
		"a pod that is ready":                  {"", "db-0", health.UnreadyPod{}, false},
		"another set's pod":                    {"", "db-0", health.UnreadyPod{Owner: "other", Revision: "bad"}, false},
	} {
		set := parse[appsv1.StatefulSet](t, `{metadata: {name: db, uid: u, generation: 2}, spec: {replicas: 3, `+c.spec+`},
			status: {observedGeneration: 2, currentRevision: old, updateRevision: new}}`)
		set.ManagedFields = []metav1.ManagedFieldsEntry{{Manager: object.FieldManager, Time: new(metav1.Unix(written, 0))}}
		if got := IsStuck(set, c.pod, map[string]health.UnreadyPod{c.pod: c.unready}); got != c.want {
			t.Errorf("%s: got %t", name, got)
		}
		if set.Generation++; IsStuck(set, c.pod, map[string]health.UnreadyPod{c.pod: c.unready}) {
			t.Errorf("%s: it is stuck by a status of an earlier spec", name)
		}
	}
}

func TestAPodThatAnUpdateHasBroughtDownIsNotStuck(t *testing.T) {
	unready := map[string]health.UnreadyPod{
		"db-0": {Owner: "u", Revision: "old", Created: 10, LastReady: 60},
		"db-1": {Owner: "u", Revision: "new", Created: 50, LastReady: 49},
	}
	for name, c := range map[string]struct {
		created, written int64
		current          string
	}{
		"after a later write":       {5, 100, "old"},
		"in a set that's made anew": {40, 40, "new"},
	} {
		set := parse[appsv1.StatefulSet](t, "{metadata: {name: db, uid: u}, spec: {replicas: 2}, status: {updateRevision: new, currentRevision: "+c.current+"}}")
		set.CreationTimestamp = metav1.Unix(c.created, 0)
		set.ManagedFields = []metav1.ManagedFieldsEntry{{Manager: object.FieldManager, Time: new(metav1.Unix(c.written, 0))}}
		if IsStuck(set, "db-0", unready) {
			t.Errorf("%s: it is stuck", name)
		}
	}
}

func TestReplicasFor(t *testing.T) {
	set := parse[appsv1.StatefulSet](t, "{metadata: {name: db}}")
	for pods, want := range map[string]int32{
		"[]": 1,
		"[{metadata: {name: db-0}}, {metadata: {name: db-4}}]":                        5,
		"[{metadata: {name: db-replica-4}}]":                                          1,
		"[{metadata: {name: db-4, deletionTimestamp: '2026-01-01T00:00:00Z'}}]":       1,
		"[{metadata: {name: db-4, ownerReferences: [{name: db, controller: true}]}}]": 1,
	} {
		if got := ReplicasFor(set, *parse[[]metav1.PartialObjectMetadata](t, pods)); got != want {
			t.Errorf("%s: got %d, want %d", pods, got, want)
		}
	}
}

func TestGrowths(t *testing.T) {
	sized := func(name, size string) string {
		return "{metadata: {name: " + name + "}, spec: {resources: {requests: {storage: " + size + "}}}}"
	}
	set := func(templates ...string) *appsv1.StatefulSet {
		return parse[appsv1.StatefulSet](t, "{metadata: {name: db}, spec: {volumeClaimTemplates: ["+strings.Join(templates, ",")+"]}}")
	}
	live := set(sized("data", "1Gi"), sized("log", "1Gi"), sized("spare", "2Gi"))
	resizes := Resizes(live, set(sized("data", "2Gi"), sized("log", "1024Mi"), sized("spare", "1Gi"), sized("new", "9Gi")))
	claims := parse[[]corev1.PersistentVolumeClaim](t, "["+strings.Join([]string{
		sized("data-db-0", "1Gi"), sized("data-db-1", "3Gi"), sized("data-db-7", "1Gi"),
		sized("data-db-replica-0", "1Gi"), sized("log-db-0", "1Mi"), sized("spare-db-0", "1Mi"),
	}, ",")+"]")
	const want = "[data-db-0 grows from 1Gi to 2Gi data-db-7 grows from 1Gi to 2Gi]"
	if got := fmt.Sprint(Growths(live, resizes, *claims)); got != want || len(resizes) != 2 {
		t.Errorf("got %s from %+v", got, resizes)
	}
}

func TestOutgrown(t *testing.T) {
	const selected = "{matchLabels: {app: db}}"
	for name, c := range map[string]struct{ selector, claim, size, want string }{
		"smaller":            {selected, "name: data-db-3, labels: {app: db, more: labels}", "1Gi", "[data-db-3 grows from 1Gi to 2Gi]"},
		"as large":           {selected, "name: data-db-0, labels: {app: db}", "2048Mi", "[]"},
		"larger":             {selected, "name: data-db-0, labels: {app: db}", "3Gi", "[]"},
		"made by hand":       {selected, "name: data-db-0", "1Gi", "[]"},
		"of another set":     {selected, "name: data-db-replica-0, labels: {app: db}", "1Gi", "[]"},
		"no labels to go by": {"{matchExpressions: [{key: app, operator: Exists}]}", "name: data-db-0, labels: {app: db}", "1Gi", "[]"},
		"no selector":        {"null", "name: data-db-0", "1Gi", "[]"},
	} {
		set := parse[appsv1.StatefulSet](t, "{metadata: {name: db}, spec: {selector: "+c.selector+
			", volumeClaimTemplates: [{metadata: {name: data}, spec: {resources: {requests: {storage: 2Gi}}}}]}}")
		claims := parse[[]corev1.PersistentVolumeClaim](t, "[{metadata: {"+c.claim+"}, spec: {resources: {requests: {storage: "+c.size+"}}}}]")
		if got := fmt.Sprint(Outgrown(set, *claims)); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestAnOrdinalIsFoundInAnyName(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		prefix, ordinal := rapid.StringMatching(`[a-z0-9-]*`).Draw(t, "prefix"), rapid.IntRange(0, math.MaxInt32).Draw(t, "ordinal")
		if gotPrefix, got := SplitOrdinal(fmt.Sprint(prefix, "-", ordinal)); gotPrefix != prefix || got != ordinal {
			t.Fatalf("got %q and %d", gotPrefix, got)
		}
		if _, got := SplitOrdinal(prefix + "x"); got != -1 {
			t.Fatalf("got %d from a name that has none", got)
		}
	})
}
