package e2e

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	helmrelease "helm.sh/helm/v3/pkg/release"
	"helm.sh/helm/v3/pkg/storage"
	"helm.sh/helm/v3/pkg/storage/driver"
	corev1 "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/skeg-operator/skeg/test/controlplane"
	"github.com/skeg-operator/skeg/test/harness"
)

// A release is one custom resource, in a namespace of its own.
type release struct {
	*harness.Namespace
	t harness.T
	// cr names the custom resource, as in "App0001/main".
	cr, kind, name string
	// metadata is added to the custom resource's own when it is created.
	metadata string

	// The rest is for scenarios.
	strategy string
	operator *harness.Operator
	// wanted holds for this step, and kept to the end. A nil entry is an object that must not exist.
	wanted, kept map[string]fields
}

// release makes a namespace for a custom resource, which is yet to be created.
func (w watch) release(t harness.T) *release {
	t.Helper()
	return w.releaseIn(t, cluster.Namespace(t), "main")
}

func (w watch) releaseIn(t harness.T, ns *harness.Namespace, name string) *release {
	return &release{Namespace: ns, t: t, cr: w.kind + "/" + name, kind: w.kind, name: name, wanted: map[string]fields{}, kept: map[string]fields{}}
}

// create creates the custom resource, with values in flow style and the templates for a stencil chart.
func (r *release) create(values string, templates ...string) *release {
	r.t.Helper()
	resource := harness.Decode(r.t, fmt.Sprintf("{apiVersion: %s/v1, kind: %s, metadata: {name: %s, %s}, spec: {%s}}",
		harness.Group, r.kind, r.name, r.metadata, values))[0]
	if len(templates) > 0 {
		keyed := map[string]any{}
		for i, text := range templates {
			keyed[fmt.Sprint("t", i)] = text
		}
		resource.Object["spec"].(map[string]any)["templates"] = keyed
	}
	r.CreateObject(resource)
	return r
}

func (r *release) install(values string, templates ...string) *release {
	r.t.Helper()
	r.create(values, templates...).ExpectCondition(r.cr, "Deployed", "True", "")
	return r
}

// set merges values, in flow style, into the spec.
func (r *release) set(values string) {
	r.t.Helper()
	r.Patch(r.cr, "{spec: {"+values+"}}")
}

// setTemplate adds or replaces the template at an index.
func (r *release) setTemplate(index int, text string) {
	r.t.Helper()
	r.set(fmt.Sprintf("templates: {t%d: %s}", index, harness.JSON(text)))
}

func (r *release) annotate(annotations string) {
	r.t.Helper()
	r.Patch(r.cr, "{metadata: {annotations: {"+annotations+"}}}")
}

func (r *release) pause() {
	r.t.Helper()
	r.annotate(`skeg.dev/paused: "true"`)
	r.ExpectCondition(r.cr, "Paused", "True", "")
}

func (r *release) resume() {
	r.t.Helper()
	r.annotate("skeg.dev/paused: null")
}

func (r *release) field(ref, path string) any {
	r.t.Helper()
	return harness.Field(r.Get(ref), path)
}

// want waits for the fields. A scenario checks them again once the operator is idle and, after its last
// step, once it has restarted: so want also says that something is left alone.
func (r *release) want(ref string, f fields) {
	r.t.Helper()
	r.Expect(ref, f)
	remember(r.wanted, ref, f)
}

func (r *release) wantGone(ref string) {
	r.t.Helper()
	r.ExpectGone(ref)
	r.wanted[ref] = nil
}

// keep notes the present values at the paths, which must then never change.
func (r *release) keep(ref string, paths ...string) {
	r.t.Helper()
	for _, path := range paths {
		remember(r.kept, ref, fields{path: harness.Field(r.Expect(ref, fields{path: harness.Present}), path)})
	}
}

func remember(all map[string]fields, ref string, f fields) {
	if all[ref] == nil {
		all[ref] = fields{}
	}
	maps.Copy(all[ref], f)
}

// verify checks again what was wanted and kept.
func (r *release) verify() {
	r.t.Helper()
	for _, all := range []map[string]fields{r.wanted, r.kept} {
		for ref, f := range all {
			if f == nil {
				r.ExpectGone(ref)
			} else {
				r.Expect(ref, f)
			}
		}
	}
}

func (r *release) wantDrifted(status, reason string, messageParts ...string) {
	r.t.Helper()
	r.want(r.cr, harness.Condition("Drifted", status, reason, messageParts...))
}

func (r *release) wantRevision(revision int) {
	r.t.Helper()
	r.want(r.cr, fields{"/status/deployedRelease/revision": revision})
}

// wantComplaint waits for a failure condition whose message has all the parts, in any letter case.
func (r *release) wantComplaint(parts ...string) {
	r.t.Helper()
	r.want(r.cr, fields{"/status/conditions": harness.Matcher{
		Description: fmt.Sprintf("ReleaseFailed or Irreconcilable, saying %q", parts),
		Accepts: func(value any) bool {
			conditions, _ := value.([]any)
			return slices.ContainsFunc(conditions, func(item any) bool {
				c := item.(map[string]any)
				message := strings.ToLower(fmt.Sprint(c["message"]))
				return (c["type"] == "ReleaseFailed" || c["type"] == "Irreconcilable") && c["status"] == "True" &&
					!slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(message, strings.ToLower(part)) })
			})
		},
	}})
}

var healthy = fields{
	"/status/conditions/[type=Deployed]/status": "True",
	"/status/conditions/[type=ReleaseFailed]":   nil,
	"/status/conditions/[type=Irreconcilable]":  nil,
}

// records is Helm's own view of the namespace's release records.
func (r *release) records() *storage.Storage {
	return storage.Init(driver.NewSecrets(corev1.NewForConfigOrDie(cluster.Admin.Config).Secrets(r.Name)))
}

// history lists the release's records, oldest first.
func (r *release) history() []*helmrelease.Release {
	r.t.Helper()
	all, err := r.records().ListReleases()
	harness.Must(r.t, err)
	all = slices.DeleteFunc(all, func(record *helmrelease.Release) bool { return record.Name != r.name })
	slices.SortFunc(all, func(a, b *helmrelease.Release) int { return cmp.Compare(a.Version, b.Version) })
	return all
}

// expectHistory waits for the records, written as "1 superseded, 2 deployed".
func (r *release) expectHistory(want string) {
	r.t.Helper()
	harness.Eventually(r.t, func() error {
		var got []string
		for _, record := range r.history() {
			got = append(got, fmt.Sprint(record.Version, " ", record.Info.Status))
		}
		if strings.Join(got, ", ") != want {
			return fmt.Errorf("the history in %s is %q, want %q; conditions: %s", r.Name, got, want, harness.JSON(r.field(r.cr, "/status/conditions")))
		}
		return nil
	})
}

// concerns reports whether a request is about the release's namespace, or an object named after it.
func (r *release) concerns(request controlplane.Request) bool {
	return request.Namespace == r.Name || strings.HasPrefix(request.Name, r.Name)
}

// isObjectWrite picks out writes to the release's objects and records.
func (r *release) isObjectWrite(request controlplane.Request) bool {
	return r.concerns(request) && request.IsWrite() && request.Resource != "events" && request.Resource != strings.ToLower(r.kind)+"s"
}

func (r *release) expectNoObjectWrite(requests []controlplane.Request) {
	r.t.Helper()
	if writes := filter(requests, r.isObjectWrite); len(writes) > 0 {
		r.t.Fatalf("the operator wrote to %s: %v", r.Name, writes)
	}
}

func (r *release) expectNoDriftEvent() {
	r.t.Helper()
	if events := filter(r.Events(), func(e harness.Event) bool { return strings.HasPrefix(e.Reason, "Drift") }); len(events) > 0 {
		r.t.Fatalf("drift was reported in %s: %+v", r.Name, events)
	}
}

func (r *release) expectHookRuns(want int) {
	r.t.Helper()
	if got := len(r.List("configmap", "counted=hook")); got != want {
		r.t.Fatalf("the hook in %s has run %d times, want %d", r.Name, got, want)
	}
}

func expectCount(t harness.T, want int, what string, count func() int) {
	t.Helper()
	harness.Eventually(t, func() error {
		if got := count(); got != want {
			return fmt.Errorf("there are %d %s, want %d", got, what, want)
		}
		return nil
	})
}

func filter[E any](all []E, accept func(E) bool) []E {
	return slices.DeleteFunc(slices.Clone(all), func(e E) bool { return !accept(e) })
}
