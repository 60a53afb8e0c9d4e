package e2e

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/util/retry"
	"pgregory.net/rapid"

	"github.com/skeg-operator/skeg/test/harness"
)

// ignored is the path, in some of the objects, that the watch hands to others.
var ignored = map[string]string{"ConfigMap/tuning": "/data/cache", "Deployment/api": "/spec/replicas", "Gadget/lamp": "/spec/watts"}

// TestRandomEditsAreUndone is seeded. Try more with -rapid.seed and -rapid.checks.
func TestRandomEditsAreUndone(t *testing.T) {
	t.Parallel()
	cluster.DefineKind(t, gadgetKind)
	var rules []string
	for ref, path := range ignored {
		kind, _, _ := strings.Cut(ref, "/")
		rules = append(rules, fmt.Sprintf("{match: {kind: %s}, ignore: [{path: %s}]}", kind, path))
	}
	for _, strategy := range harness.Strategies {
		t.Run(strategy, func(t *testing.T) {
			t.Parallel()
			w := newWatch(t, fmt.Sprintf("drift: {strategy: %s, rules: [%s]}", strategy, strings.Join(rules, ", ")))
			operator := w.operate(t, withoutTimer)
			rapid.Check(t, func(t *rapid.T) {
				r := w.release(t).install("size: 0", api, agent, report, door, tuning, login, leases, budget, gate, lamp)
				r.strategy, r.operator = strategy, operator
				r.wantDrifted("False", "InSync")
				editAtRandom(t, r)
				expectSecondReconcileToWriteNothing(r)
			})
		})
	}
}

func editAtRandom(t *rapid.T, r *release) {
	declared := harness.Decode(t, r.history()[0].Manifest)
	for _, object := range declared {
		ref := object.GetKind() + "/" + object.GetName()
		live := r.Get(ref)
		// The hash strategies restore everything, and semantic each declared field.
		r.wanted[ref] = content(live)
		if r.strategy == "semantic" || ignored[ref] != "" {
			r.wanted[ref] = fields{}
			for _, path := range leaves(ifSemantic(r, folded(object), enforced(live)).Object, "") {
				r.wanted[ref][path] = harness.Field(live, path)
			}
		}
	}
	// When paused, the edits pile up. Otherwise they race with the repairs, and more would be taken for a fight.
	count, paused := 5, rapid.Bool().Draw(t, "paused")
	if paused {
		count = 25
		r.pause()
	}
	for range count {
		object := folded(declared[rapid.IntRange(0, len(declared)-1).Draw(t, "object")])
		ref := object.GetKind() + "/" + object.GetName()
		change := drawChange(t, object)
		err := retry.RetryOnConflict(retry.DefaultBackoff, func() error {
			live := r.Get(ref)
			change(live)
			stored, err := r.Resource(object.GetKind()).Update(t.Context(), live, metav1.UpdateOptions{FieldManager: r.Manager})
			if path := ignored[ref]; err == nil && path != "" {
				r.wanted[ref][path] = harness.Field(stored, path)
			}
			return err
		})
		if !apierrors.IsInvalid(err) && !apierrors.IsBadRequest(err) && !apierrors.IsConflict(err) {
			harness.Must(t, err)
		}
	}
	r.resume()
	r.verify()
	r.wantDrifted("False", "InSync")
}

func expectSecondReconcileToWriteNothing(r *release) {
	r.operator.AwaitIdle(r.t)
	mark, checks := len(r.operator.Requests(r.t)), r.operator.Metrics(r.t).Sum("skeg_drift_checks_total")
	r.annotate("skeg.dev/reconcile-now: second-pass")
	r.operator.ExpectMetric(r.t, checks+float64(len(r.wanted)-1), "skeg_drift_checks_total")
	r.operator.AwaitIdle(r.t)
	r.expectNoObjectWrite(r.operator.Requests(r.t)[mark:])
	r.verify()
	r.expectHistory("1 deployed")
}

// drawChange picks a declared field, and alters it, removes it or what holds it, or adds something beside it.
func drawChange(t *rapid.T, declared *unstructured.Unstructured) func(live *unstructured.Unstructured) {
	path := rapid.SampledFrom(leaves(declared.Object, "")).Draw(t, "path")
	how := rapid.SampledFrom([]string{"alter", "remove", "remove the parent", "add"}).Draw(t, "how")
	if parent := path[:strings.LastIndex(path, "/")]; how == "remove the parent" && strings.Count(parent, "/") > 1 {
		path = parent
	}
	cut := strings.LastIndex(path, "/")
	return func(live *unstructured.Unstructured) {
		holder, key := harness.Field(live, path[:cut]), strings.ReplaceAll(path[cut+1:], "~1", "/")
		siblings, ok := holder.(map[string]any)
		switch {
		case !ok: // An earlier edit took it away.
		case how == "alter":
			siblings[key] = altered(siblings[key])
		case how == "add" && !strings.HasPrefix(path, "/metadata"):
			// The server drops the ones that do not belong here.
			maps.Copy(siblings, map[string]any{"workingDir": "dG1w", "engraving": "bWluZQ==", "hostname": "mine", "sessionAffinity": "ClientIP"})
		default:
			delete(siblings, key)
		}
	}
}

func altered(value any) any {
	switch v := value.(type) {
	case string:
		return "edit" + v
	case int64:
		return v + 1
	case bool:
		return !v
	case []any:
		if len(v) > 0 {
			return append(v, v[0])
		}
	}
	return value
}

// listKeys identify the items of the lists that Kubernetes merges. Any other list is one value.
var listKeys = map[string]string{"containers": "name", "initContainers": "name", "env": "name", "volumes": "name", "ports": "name"}

// leaves lists the paths of an object's values, bar its identity.
func leaves(value any, path string) (paths []string) {
	items, _ := value.([]any)
	key := listKeys[path[strings.LastIndex(path, "/")+1:]]
	if children, ok := value.(map[string]any); ok {
		for _, name := range slices.Sorted(maps.Keys(children)) {
			paths = append(paths, leaves(children[name], path+"/"+strings.ReplaceAll(name, "/", "~1"))...)
		}
	} else if key != "" && len(items) > 0 {
		for _, item := range items {
			paths = append(paths, leaves(item, fmt.Sprintf("%s/[%s=%v]", path, key, item.(map[string]any)[key]))...)
		}
	} else if !slices.Contains([]string{"/apiVersion", "/kind", "/metadata/name"}, path) {
		paths = []string{path}
	}
	return paths
}

// folded gives a Secret's stringData the name under which the server keeps it.
func folded(object *unstructured.Unstructured) *unstructured.Unstructured {
	if data, ok := object.Object["stringData"]; ok {
		object.Object["data"] = data
		delete(object.Object, "stringData")
	}
	return object
}

// enforced is a live object less its status and metadata, and with the absence of each possible addition spelt out.
func enforced(live *unstructured.Unstructured) *unstructured.Unstructured {
	object := live.DeepCopy()
	delete(object.Object, "status")
	object.Object["metadata"] = map[string]any{}
	for _, path := range leaves(object.Object, "") {
		siblings := harness.Field(object, path[:strings.LastIndex(path, "/")]).(map[string]any)
		for _, addition := range []string{"workingDir", "engraving", "hostname"} {
			if _, declared := siblings[addition]; !declared {
				siblings[addition] = nil
			}
		}
	}
	return object
}
