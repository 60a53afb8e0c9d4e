package chaos

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/skeg-operator/skeg/test/harness"
)

// versioned has objects that change, come and go with its version, a random value, and hooks.
const versioned = `
{{- range list "first" "second" (print "only-in-" .Values.version) }}
{apiVersion: v1, kind: ConfigMap, metadata: {name: {{ . }}, labels: {part: versioned}}, data: {version: "{{ $.Values.version }}"}}
---
{{- end }}
{apiVersion: v1, kind: Secret, metadata: {name: token}, stringData: {token: "{{ randAlpha 12 }}"}}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: hook, annotations: {helm.sh/hook: "pre-install,post-upgrade,pre-delete"}}}
`

// faultyRun is the life of one release, in which one request of each step fails.
type faultyRun struct {
	mu sync.Mutex
	// skip is the number of requests still to let through, and failed the ones that were not.
	skip   int
	failed []string
}

func (f *faultyRun) failAfter(requests int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.skip = requests
}

func (f *faultyRun) fails(r *http.Request) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.skip--
	if f.skip == -1 {
		f.failed = append(f.failed, r.Method+" "+r.URL.Path)
	}
	return f.skip == -1
}

func (f *faultyRun) failures() []string {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Clone(f.failed)
}

// TestAnyOneRequestMayFail fails the first request of an install, an upgrade and an uninstall, then
// the second, and so on until a run has too few. Each run has a namespace, by which its requests are known.
func TestAnyOneRequestMayFail(t *testing.T) {
	cluster, operator := startLone(t, versioned, "")
	p, user := startProxy(t, cluster, operator.User)
	operator.User = user
	operator.Start(t)
	for name, fail := range map[string]http.HandlerFunc{
		"refused": func(w http.ResponseWriter, _ *http.Request) {
			refuse(w, http.StatusInternalServerError, metav1.StatusReasonInternalError)
		},
		"answer lost": p.loseAnswer,
	} {
		t.Run(name, func(t *testing.T) {
			var runs sync.Map
			p.spoil.Store(new(func(r *http.Request) http.HandlerFunc {
				_, below, _ := strings.Cut(r.URL.Path, "/namespaces/")
				namespace, _, _ := strings.Cut(below, "/")
				if found, ok := runs.Load(namespace); ok && !strings.HasSuffix(below, "/events") && found.(*faultyRun).fails(r) {
					return fail
				}
				return nil
			}))
			const batch = 8
			for first, more := 0, true; more && !t.Failed(); first += batch {
				var running sync.WaitGroup
				all := make([]faultyRun, batch)
				for i := range all {
					running.Go(func() {
						t.Run(fmt.Sprint("request ", first+i+1), func(t *testing.T) {
							ns := cluster.Namespace(t)
							runs.Store(ns.Name, &all[i])
							all[i].play(t, ns, first+i)
						})
					})
				}
				running.Wait()
				more = len(all[batch-1].failures()) > 0
				if first == 0 && len(all[0].failures()) != 3 {
					t.Fatalf("the first run failed only %q", all[0].failures())
				}
			}
		})
	}
}

func (f *faultyRun) play(t *testing.T, ns *harness.Namespace, skip int) {
	t.Cleanup(func() { t.Logf("failed %q", f.failures()) })
	changes, err := ns.Resource("configmap").Watch(t.Context(), metav1.ListOptions{LabelSelector: "part=versioned", ResourceVersion: "0"})
	harness.Must(t, err)
	defer changes.Stop()
	expect := func(version int) {
		ns.Expect("lone/main", settled(version, version))
		harness.Eventually(t, func() error {
			var got []string
			for _, o := range slices.Concat(ns.List("configmap", "part=versioned"), ns.List("secret", "owner=helm")) {
				got = append(got, fmt.Sprint(o.GetName(), "=", harness.Field(&o, "/data/version"), o.GetLabels()["status"]))
			}
			if want := fmt.Sprintf("[first=%d only-in-%[1]d=%[1]d second=%[1]d sh.helm.release.v1.main.v%[1]d=<nil>deployed]", version); fmt.Sprint(got) != want {
				return fmt.Errorf("got %s, want %s", got, want)
			}
			return nil
		})
	}

	f.failAfter(skip)
	ns.Create(lone("main", "version: '1'"))
	expect(1)
	f.failAfter(skip)
	ns.Patch("lone/main", "{spec: {version: '2'}}")
	expect(2)
	f.failAfter(skip)
	ns.Delete("lone/main")
	for _, ref := range []string{"lone/main", "cm/first", "cm/second", "cm/only-in-2", "secret/token", "secret/sh.helm.release.v1.main.v2"} {
		ns.ExpectGone(ref)
	}

	// A last object marks the end of what the watch has to tell.
	ns.Create("{apiVersion: v1, kind: ConfigMap, metadata: {name: end, labels: {part: versioned}}}")
	lives := map[string]string{}
	for event := range changes.ResultChan() {
		o := event.Object.(*unstructured.Unstructured)
		if o.GetName() == "end" {
			break
		}
		lives[o.GetName()] += fmt.Sprint(event.Type, " ", harness.Field(o, "/data/version"), ";")
	}
	const upgraded = "ADDED 1;MODIFIED 2;DELETED 2;"
	if want := (map[string]string{"first": upgraded, "second": upgraded, "only-in-1": "ADDED 1;DELETED 1;", "only-in-2": "ADDED 2;DELETED 2;"}); fmt.Sprint(lives) != fmt.Sprint(want) {
		t.Errorf("the objects went through %v, want %v", lives, want)
	}
}

// A ConfigMap that was exported with a generation keeps it for ever, so that cannot show a change.
func TestARepairLosesNoWriteThatGetsInBeforeIt(t *testing.T) {
	cluster, operator := startLone(t, "{apiVersion: v1, kind: ConfigMap, metadata: {name: page, generation: 7}, data: {text: original}}", "")
	p, user := startProxy(t, cluster, operator.User)
	operator.User = user
	operator.Start(t)
	ns := cluster.Namespace(t)
	ns.Create(lone("main", ""))
	ns.Expect("lone/main", settled(1, 1))
	interfere := sync.OnceFunc(func() { ns.Patch("cm/page", "{data: {margin: added}}") })
	p.spoil.Store(new(func(r *http.Request) http.HandlerFunc {
		if r.Method != http.MethodGet && strings.HasSuffix(r.URL.Path, "/configmaps/page") && !r.URL.Query().Has("dryRun") {
			interfere()
		}
		return nil
	}))
	ns.Patch("cm/page", "{data: {text: scribbled}}")
	ns.Expect("cm/page", harness.Fields{"/metadata/generation": 7, "/data/text": "original", "/data/margin": "added"})
}
