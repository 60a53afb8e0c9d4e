package chaos

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/skeg-operator/skeg/test/harness"
)

// contended renders the data that its values hold, and a hook that fails at the event that they name.
const contended = `
{{- range .Values.data }}
{{ merge (dict "metadata" (dict "labels" (dict "by" $.Release.Name "turn" (toString $.Values.turn)))) . | toJson }}
---
{{- end }}
{{- with .Values.failAt }}
{apiVersion: v1, kind: ConfigMap, metadata: {name: doomed, namespace: nowhere, annotations: {helm.sh/hook: "{{ . }}"}}}
{{- end }}
`

const (
	releaseName   = "meta.helm.sh/release-name"
	retainedLabel = "skeg.dev/retained"
)

// A prize is one object of data that the players contend for. $NS stands for the game's namespace.
type prize struct {
	resource, name, kind, spec string
}

const claimSpec = "{storageClassName: none, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}"

var prizes = []prize{
	{"persistentvolumeclaims", "red", "apiVersion: v1, kind: PersistentVolumeClaim", claimSpec},
	{"persistentvolumeclaims", "green", "apiVersion: v1, kind: PersistentVolumeClaim", claimSpec},
	{"persistentvolumes", "$NS", "apiVersion: v1, kind: PersistentVolume",
		"{storageClassName: other, accessModes: [ReadWriteOnce], capacity: {storage: 1Gi}, hostPath: {path: /data}}"},
	{"namespaces", "$NS-annex", "apiVersion: v1, kind: Namespace", "{}"},
	{"customresourcedefinitions", "gears.$NS.example.com", "apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition",
		"{group: $NS.example.com, scope: Namespaced, names: {kind: Gear, plural: gears}, " +
			"versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]}"},
}

var (
	claimNames    = []string{"red", "green", "blue"}
	resourceNames = []string{"ann", "bob", "cy"}
)

// TestNoDataIsLostAndNoneIsTakenFromItsHolder lets three releases and a person contend for some data, under default
// settings. After each move, it compares every object with what it was before the operator could act.
func TestNoDataIsLostAndNoneIsTakenFromItsHolder(t *testing.T) {
	t.Logf("seed %d", *seed)
	cluster, operator := startLone(t, contended, "")
	operator.Start(t)
	random := rand.New(rand.NewPCG(*seed, 2))
	// The games take their turns together, so that one wait for the operator serves them all.
	games := make([]*game, 8)
	for i := range games {
		games[i] = &game{t: t, ns: cluster.Namespace(t), random: random}
	}
	atRisk := tally{}
	for turn := range scale(30, 300) {
		// Now and then the operator comes upon several moves at once.
		offline := turn%10 == 9
		if offline {
			operator.Stop(t)
		}
		for _, g := range games {
			g.before = g.data()
			g.move(turn)
			if offline {
				g.move(turn)
			}
		}
		if offline {
			operator.Start(t)
			operator.ExpectMetric(t, 1, harness.Reconciles)
		}
		operator.AwaitIdle(t)
		for _, g := range games {
			g.judge(atRisk)
		}
	}
	// An object that is made and deleted within one turn shows only here.
	for _, request := range operator.Requests(t) {
		isData := slices.ContainsFunc(prizes, func(p prize) bool { return p.resource == request.Resource })
		if isData && strings.HasPrefix(request.Verb, "delete") {
			t.Errorf("the operator has deleted data: %v", request)
		}
	}
	t.Logf("objects that had to be left as they were: %v", atRisk)
	for _, p := range prizes {
		if atRisk["retained "+p.resource] == 0 {
			t.Errorf("the moves never had any %s retained", p.resource)
		}
	}
	if atRisk["someone else's"] == 0 {
		t.Error("the moves never put someone else's data at risk")
	}
}

// game is one namespace.
type game struct {
	t      *testing.T
	ns     *harness.Namespace
	random *rand.Rand
	moves  []string
	// before holds the data as the person has left it.
	before map[prize]*unstructured.Unstructured
}

func pick[T any](random *rand.Rand, choices []T) T { return choices[random.IntN(len(choices))] }

func (g *game) nameOf(p prize) string {
	return strings.ReplaceAll(p.name, "$NS", g.ns.Name)
}

// manifest spells a prize in flow style. It is a hook if some events are given.
func (g *game) manifest(p prize, events string) string {
	metadata := "name: " + p.name
	if events != "" {
		metadata += ", annotations: {helm.sh/hook: '" + events + "'}"
	}
	return strings.ReplaceAll(fmt.Sprintf("{%s, metadata: {%s}, spec: %s}", p.kind, metadata, p.spec), "$NS", g.ns.Name)
}

// data returns the objects that are not on their way out.
func (g *game) data() map[prize]*unstructured.Unstructured {
	all := map[prize]*unstructured.Unstructured{}
	for _, p := range prizes {
		if live := g.ns.Get(p.resource + "/" + g.nameOf(p)); live != nil && live.GetDeletionTimestamp() == nil {
			all[p] = live
		}
	}
	return all
}

func (g *game) move(turn int) {
	name, p := pick(g.random, resourceNames), pick(g.random, prizes)
	kind := pick(g.random, []string{"deploy", "deploy", "deploy", "deploy", "delete", "forget", "make", "hand over", "keep", "remove"})
	g.moves = append(g.moves, fmt.Sprint(kind, " ", name, " ", p.name))
	switch {
	case kind == "deploy":
		g.deploy(turn, name, p)
	case kind == "delete":
		cascade := pick(g.random, []string{"background", "background", "foreground", "orphan"})
		g.moves = append(g.moves, cascade)
		g.ns.Kubectl("delete", "lone", name, "--cascade="+cascade, "--wait=false", "--ignore-not-found")
	case kind == "forget":
		// This is a restore that has left out the records.
		harness.Must(g.t, g.ns.Resource("secret").DeleteCollection(g.t.Context(), metav1.DeleteOptions{}, metav1.ListOptions{LabelSelector: "name=" + name}))
	case kind == "make":
		// The name may be taken.
		if created, err := g.ns.Resource(p.resource).Create(g.t.Context(), harness.Decode(g.t, g.manifest(p, ""))[0], metav1.CreateOptions{}); err == nil {
			g.before[p] = created
		}
	case g.before[p] == nil:
	case kind == "hand over":
		g.annotate(p, releaseName, pick(g.random, append([]string{"stranger"}, resourceNames...)))
	case kind == "keep":
		g.annotate(p, "helm.sh/resource-policy", "keep")
	case kind == "remove":
		harness.Must(g.t, g.ns.Resource(p.resource).Delete(g.t.Context(), g.nameOf(p), metav1.DeleteOptions{}))
		delete(g.before, p)
	}
}

// deploy gives a resource a spec with one prize and, mostly, another. That one may be a hook.
func (g *game) deploy(turn int, name string, p prize) {
	data := []string{g.manifest(p, "")}
	if other := pick(g.random, prizes); other != p {
		data = append(data, g.manifest(other, pick(g.random, []string{"", "", "", "pre-install,pre-upgrade"})))
	}
	failAt := pick(g.random, []string{"", "", "", "pre-install", "post-install", "post-upgrade"})
	spec := fmt.Sprintf("turn: %d, failAt: '%s', data: [%s]", turn, failAt, strings.Join(data, ", "))
	g.moves = append(g.moves, spec)
	g.ns.Apply(lone(name, spec))
}

func (g *game) annotate(p prize, key, value string) {
	patch := fmt.Appendf(nil, `{"metadata": {"annotations": {%q: %q}}}`, key, value)
	changed, err := g.ns.Resource(p.resource).Patch(g.t.Context(), g.nameOf(p), types.MergePatchType, patch, metav1.PatchOptions{})
	harness.Must(g.t, err)
	g.before[p] = changed
}

// judge counts the objects that had to be left as they were.
func (g *game) judge(atRisk tally) {
	after := g.data()
	for p, was := range g.before {
		if fault := faultOf(was, after[p]); fault != "" {
			g.t.Fatalf("%s/%s %s after %q\nbefore: %s\nafter: %s", p.resource, g.nameOf(p), fault, g.moves, harness.JSON(was), harness.JSON(after[p]))
		}
		atRisk.count("someone else's", isForeign(was))
		atRisk.count("retained "+p.resource, after[p].GetLabels()[retainedLabel] == "true")
	}
}

// isForeign reports whether an object is neither in the manifest of one of the game's releases, nor its hook.
func isForeign(o *unstructured.Unstructured) bool {
	holder := o.GetAnnotations()[releaseName]
	return holder == "stranger" || holder == "" && o.GetLabels()["by"] == ""
}

// faultOf says what is wrong with what has become of an object, or returns "".
func faultOf(was, now *unstructured.Unstructured) string {
	if now == nil || now.GetUID() != was.GetUID() {
		return "was deleted"
	}
	holder := was.GetAnnotations()[releaseName]
	writer := now.GetLabels()["by"]
	isRewritten := writer != was.GetLabels()["by"] || now.GetLabels()["turn"] != was.GetLabels()["turn"]
	switch {
	case len(now.GetOwnerReferences()) > 0:
		return "has an owner, so the garbage collector can take it"
	case was.GetKind() == "CustomResourceDefinition" && !isForeign(was):
		// Any release may take one that is retained, and it may have been so for a moment.
		return ""
	case was.GetKind() == "CustomResourceDefinition" && was.GetLabels()[retainedLabel] != "":
		return ""
	case isForeign(was) && !maps.Equal(now.GetLabels(), was.GetLabels()):
		return "was written, although it is someone else's"
	case holder != "" && now.GetAnnotations()[releaseName] != holder:
		return "was taken from its holder"
	case isRewritten && writer != cmp.Or(holder, was.GetLabels()["by"]):
		return "was written by another"
	}
	return ""
}
