package chaos

import (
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

// contended renders the claims that its values name, and a hook that fails at the event that they name.
const contended = `
{{- range .Values.claims }}
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: {{ . }}, labels: {by: {{ $.Release.Name }}, turn: "{{ $.Values.turn }}"}}
spec: {storageClassName: none, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
---
{{- end }}
{{- with .Values.failAt }}
{apiVersion: v1, kind: ConfigMap, metadata: {name: doomed, namespace: nowhere, annotations: {helm.sh/hook: "{{ . }}"}}}
{{- end }}
`

const releaseName = "meta.helm.sh/release-name"

var (
	claimNames    = []string{"red", "green", "blue"}
	resourceNames = []string{"ann", "bob", "cy"}
)

// TestNothingThatIsNotAReleasesOwnIsChanged lets three releases and a person contend for three names. After each
// move, it compares every claim with what it was before the operator could act.
func TestNothingThatIsNotAReleasesOwnIsChanged(t *testing.T) {
	t.Logf("seed %d", *seed)
	cluster, operator := startLone(t, contended, "")
	operator.Start(t)
	random := rand.New(rand.NewPCG(*seed, 2))
	// The games take their turns together, so that one wait for the operator serves them all.
	games := make([]*game, 8)
	for i := range games {
		games[i] = &game{t: t, ns: cluster.Namespace(t), random: random}
	}
	guarded := 0
	for turn := range scale(30, 300) {
		// Now and then the operator comes upon several moves at once.
		offline := turn%10 == 9
		if offline {
			operator.Stop(t)
		}
		for _, g := range games {
			g.before = g.claims()
			g.move(turn)
			if offline {
				g.move(turn)
			}
		}
		if offline {
			operator.Start(t)
			operator.ExpectMetric(t, 1, harness.Passes)
		}
		operator.AwaitIdle(t)
		for _, g := range games {
			guarded += g.judge()
		}
	}
	t.Logf("%d times a claim was not a release's to change or delete", guarded)
	if guarded == 0 {
		t.Error("the moves never put a claim at risk")
	}
}

// game is one namespace.
type game struct {
	t      *testing.T
	ns     *harness.Namespace
	random *rand.Rand
	moves  []string
	// before holds the claims as the person has left them.
	before map[string]*unstructured.Unstructured
}

func pick(random *rand.Rand, choices []string) string { return choices[random.IntN(len(choices))] }

// claims returns the claims that are not on their way out.
func (g *game) claims() map[string]*unstructured.Unstructured {
	all := map[string]*unstructured.Unstructured{}
	for _, claim := range g.ns.List("pvc", "") {
		if claim.GetDeletionTimestamp() == nil {
			all[claim.GetName()] = &claim
		}
	}
	return all
}

func (g *game) move(turn int) {
	name, claim := pick(g.random, resourceNames), pick(g.random, claimNames)
	resource, kind := "lone/"+name, pick(g.random, []string{"deploy", "deploy", "deploy", "delete", "forget", "make", "hand over", "keep", "remove"})
	g.moves = append(g.moves, fmt.Sprint(kind, " ", name, " ", claim))
	exists := g.ns.Get(resource) != nil
	switch {
	case kind == "deploy":
		spec := fmt.Sprintf("turn: %d, claims: [%s], failAt: '%s'", turn, strings.Join(slices.Compact([]string{claim, pick(g.random, claimNames)}), ", "),
			pick(g.random, []string{"", "", "", "pre-install", "post-install", "post-upgrade"}))
		g.moves = append(g.moves, spec)
		g.ns.Apply(lone(name, spec))
	case kind == "delete" && exists:
		g.ns.Delete(resource)
	case kind == "forget":
		// This is a restore that has left out the records.
		harness.Must(g.t, g.ns.Resource("secret").DeleteCollection(g.t.Context(), metav1.DeleteOptions{}, metav1.ListOptions{LabelSelector: "name=" + name}))
	case kind == "make":
		made := harness.Decode(g.t, "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: "+claim+
			"}, spec: {storageClassName: none, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}")[0]
		// The name may be taken.
		if created, err := g.ns.Resource("pvc").Create(g.t.Context(), made, metav1.CreateOptions{}); err == nil {
			g.before[claim] = created
		}
	case g.before[claim] == nil:
	case kind == "hand over":
		g.annotate(claim, releaseName, pick(g.random, append([]string{"stranger"}, resourceNames...)))
	case kind == "keep":
		g.annotate(claim, "helm.sh/resource-policy", "keep")
	case kind == "remove":
		g.ns.Kubectl("delete", "pvc", claim, "--wait=false", "--ignore-not-found")
		delete(g.before, claim)
	}
}

func (g *game) annotate(claim, key, value string) {
	patch := fmt.Appendf(nil, `{"metadata": {"annotations": {%q: %q}}}`, key, value)
	changed, err := g.ns.Resource("pvc").Patch(g.t.Context(), claim, types.MergePatchType, patch, metav1.PatchOptions{})
	// A retry or the garbage collector may have deleted it just now.
	delete(g.before, claim)
	if err == nil && changed.GetDeletionTimestamp() == nil {
		g.before[claim] = changed
	}
}

// judge returns how many of the claims had to be left as they were.
func (g *game) judge() (guarded int) {
	after := g.claims()
	for name, was := range g.before {
		now, holder := after[name], was.GetAnnotations()[releaseName]
		foreign, kept := !slices.Contains(resourceNames, holder), was.GetAnnotations()["helm.sh/resource-policy"] == "keep"
		fault := ""
		switch {
		case now == nil || now.GetUID() != was.GetUID():
			if foreign || kept {
				fault = "was deleted"
			}
		case now.GetAnnotations()[releaseName] != holder:
			fault = "was taken from its holder"
		case !maps.Equal(now.GetLabels(), was.GetLabels()) && (foreign || now.GetLabels()["by"] != holder):
			fault = "was written by another"
		}
		if fault != "" {
			g.t.Fatalf("the claim %s/%s %s after %q\nbefore: %s\nafter: %s", g.ns.Name, name, fault, g.moves, harness.JSON(was), harness.JSON(now))
		}
		if foreign || kept {
			guarded++
		}
	}
	return guarded
}
