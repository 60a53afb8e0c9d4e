package e2e

import (
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/skeg-operator/skeg/test/controlplane"
	"github.com/skeg-operator/skeg/test/harness"
)

// A fleet is some releases of one kind in one namespace, whose operator gets new charts. The first is the canary.
type fleet struct {
	*harness.Namespace
	t        *testing.T
	watch    watch
	operator *harness.Operator
	releases []*release
	// home is the operator's own namespace.
	home *harness.Namespace
}

// fleetChart has a Deployment that is healthy unless its image or the value `sick` says otherwise, and a ConfigMap from a subchart.
func fleetChart(t *testing.T, version, image string, more map[string]string) string {
	t.Helper()
	files := map[string]string{
		"Chart.yaml": "{apiVersion: v2, name: shop, version: " + version + "}",
		"templates/front.yaml": workload("Deployment", "{{ .Release.Name }}", `replicas: {{ or .Values.sick (eq "`+image+`" "bad") | ternary 1 0 }},`,
			"containers: [{name: server, image: "+image+"}]"),
		"values.yaml":                     "{sick: false}",
		"charts/part/Chart.yaml":          "{apiVersion: v2, name: part, version: 1.0.0}",
		"charts/part/templates/note.yaml": object("ConfigMap", "{{ .Release.Name }}", `data: {of: "`+version+`", text: "{{ .Values.text }}"}`),
	}
	for name, text := range more {
		files[name] = text
	}
	return harness.WriteFiles(t, filepath.Join(cluster.TempDir(t), "shop"), files)
}

func newFleet(t *testing.T, size int, keys ...string) *fleet {
	t.Helper()
	f := &fleet{Namespace: cluster.Namespace(t), t: t, watch: newWatch(t, keys...), home: cluster.Namespace(t)}
	f.watch.chart = fleetChart(t, "1.0.0", "one", nil)
	f.operator = cluster.NewOperator(t, harness.OperatorOptions{Watches: f.watch.String(), Args: []string{withoutTimer}, Env: []string{"SKEG_POLICY_CONFIGMAP=policy"}})
	f.operator.RunIn(t, f.home.Name)
	f.operator.Start(t)
	for i := range size {
		r := f.watch.releaseIn(t, f.Namespace, fmt.Sprint("shop", i))
		if i == 0 {
			r.metadata = "labels: {tier: canary}"
		}
		f.releases = append(f.releases, r.create("part: {text: first}"))
	}
	f.expectAll("one")
	return f
}

// offer restarts the operator with another chart.
func (f *fleet) offer(version, image string, more ...map[string]string) {
	f.t.Helper()
	f.operator.Stop(f.t)
	f.startWith(version, image, more...)
}

func (f *fleet) startWith(version, image string, more ...map[string]string) {
	f.t.Helper()
	f.watch.chart = fleetChart(f.t, version, image, append(more, nil)[0])
	f.operator.Watches = f.watch.String()
	f.operator.Start(f.t)
}

func (r *release) expectImage(image string) {
	r.t.Helper()
	r.Expect("deploy/"+r.name, fields{frontImage: image})
}

func (r *release) expectStanding(reason string, messageParts ...string) {
	r.t.Helper()
	r.ExpectCondition(r.cr, "UpToDate", map[bool]string{true: "True", false: "False"}[reason == "Current"], reason, messageParts...)
}

func (f *fleet) expectAll(image string) {
	f.t.Helper()
	for _, r := range f.releases {
		r.expectImage(image)
		r.expectStanding("Current")
		r.ExpectCondition(r.cr, "Ready", "True", "")
	}
}

// order lists the releases by when the operator first wrote their Deployments, since some request.
func (f *fleet) order(since int) []string {
	var names []string
	for _, q := range f.operator.Requests(f.t)[since:] {
		if q.Resource == "deployments" && q.IsWrite() && !slices.Contains(names, q.Name) {
			names = append(names, q.Name)
		}
	}
	return names
}

func (f *fleet) expectOrder(since int, want ...string) {
	f.t.Helper()
	f.operator.AwaitIdle(f.t)
	if got := f.order(since); !slices.Equal(got, want) {
		f.t.Fatalf("the Deployments of %q were written, want %q", got, want)
	}
}

func (f *fleet) setPolicy(settings string) {
	f.t.Helper()
	f.home.Apply(object("ConfigMap", "policy", "data: {policy.yaml: "+harness.JSON(fmt.Sprintf("- {group: %s, kind: %s, %s}", harness.Group, f.watch.kind, settings))+"}"))
}

func (f *fleet) keptVersions() []string {
	var versions []string
	for _, secret := range f.home.List("secret", "skeg.dev/recipe-of") {
		if version := secret.GetAnnotations()["skeg.dev/chart-version"]; version != "" {
			versions = append(versions, version)
		}
	}
	slices.Sort(versions)
	return versions
}

func (f *fleet) expectKept(want ...string) {
	f.t.Helper()
	harness.Eventually(f.t, func() error {
		if got := f.keptVersions(); !slices.Equal(got, want) {
			return fmt.Errorf("the kept versions are %q, want %q", got, want)
		}
		return nil
	})
}

const canariesFirst = "rollout: {first: {tier: canary}}"

func TestABadChartStopsAtItsCanary(t *testing.T) {
	t.Parallel()
	f := newFleet(t, 3, hastyGate, canariesFirst)
	canary, waiting, mark := f.releases[0], f.releases[1], len(f.operator.Requests(t))
	f.offer("2.0.0", "bad")
	canary.expectStanding("RolledBack")
	canary.expectImage("one")
	waiting.expectStanding("Halted")
	f.ExpectEvent("RolloutHalted", "shop 2.0.0")
	f.operator.ExpectMetric(t, 1, "skeg_rollout_halted")
	f.operator.ExpectMetric(t, 2, "skeg_resources", "up_to_date=Halted", "ready=true", "chart_version=1.0.0")
	f.operator.ExpectMetric(t, 1, "skeg_resource_unready", "resource_name=shop0", "reason=UpgradeError")
	canary.expectHistory("1 deployed")

	// The halt outlasts a crash, and costs nothing.
	f.operator.AwaitIdle(t)
	f.operator.Kill()
	f.operator.Args = []string{quickTimer}
	restarted := len(f.operator.Requests(t))
	f.operator.Start(t)
	f.operator.AwaitReconciles(t, 9)
	if writes := filter(f.operator.Requests(t)[restarted:], controlplane.Request.IsWrite); len(writes) > 0 {
		t.Errorf("the restart wrote: %v", writes)
	}
	f.expectOrder(mark, "shop0")

	// Those that wait are in full service, on the chart that they have.
	waiting.set("part: {text: second}")
	waiting.Expect("cm/shop1", fields{"/data/text": "second", "/data/of": "1.0.0"})
	waiting.scribbleOn("cm/shop1", "text", "second")
	waiting.ExpectCondition(waiting.cr, "Ready", "True", "")
	newcomer := f.watch.releaseIn(t, f.Namespace, "late").install("")
	newcomer.expectImage("one")
	newcomer.expectStanding("Halted")

	f.releases = append(f.releases, newcomer)
	mark = len(f.operator.Requests(t))
	f.watch.keys = []string{patientGate, canariesFirst}
	f.offer("2.0.1", "three")
	f.expectAll("three")
	if order := f.order(mark); order[0] != "shop0" {
		t.Errorf("the canary did not go first: %q", order)
	}
}

func TestANewChartEndsTheHealthGateOfTheOneBefore(t *testing.T) {
	t.Parallel()
	f := newFleet(t, 2, "upgrade: {healthTimeout: 1h, onUnhealthy: rollback}", canariesFirst)
	canary, mark := f.releases[0], len(f.operator.Requests(t))
	f.offer("2.0.0", "bad")
	canary.ExpectCondition(canary.cr, "Deployed", "True", "AwaitingHealth")

	// The next chart is no better. What the canary goes back to is the last that was good.
	f.offer("2.0.1", "bad")
	canary.Expect("cm/shop0", fields{"/data/of": "2.0.1"})
	canary.ExpectCondition(canary.cr, "Deployed", "True", "AwaitingHealth")
	f.setPolicy("upgrade: {healthTimeout: 1s}")
	canary.expectStanding("RolledBack")
	canary.expectImage("one")
	f.expectOrder(mark, "shop0")

	f.setPolicy("upgrade: {healthTimeout: 1h}")
	f.offer("2.0.2", "bad")
	canary.ExpectCondition(canary.cr, "Deployed", "True", "AwaitingHealth")
	f.offer("2.0.3", "three")
	f.expectAll("three")
}

func TestAHaltEndsWhenItsCauseDoes(t *testing.T) {
	t.Parallel()
	// The new chart fails for the canary alone, and in the render.
	picky := map[string]string{"templates/picky.yaml": `{{ if and (eq .Release.Name "shop0") (not .Values.mended) }}{{ fail "not for this one" }}{{ end }}`}
	for name, end := range map[string]func(*fleet, *release){
		"the release succeeds":   func(_ *fleet, r *release) { r.set("mended: true") },
		"the release is pinned":  func(_ *fleet, r *release) { r.annotate("skeg.dev/pin: 1.0.0") },
		"the release is deleted": func(_ *fleet, r *release) { r.Delete(r.cr) },
		"the limit is raised":    func(f *fleet, _ *release) { f.setPolicy("rollout: {maxFailures: 2}") },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFleet(t, 2, canariesFirst)
			f.offer("2.0.0", "two", picky)
			f.releases[1].expectStanding("Halted")
			f.releases[0].wantComplaint("not for this one")
			f.releases[1].expectImage("one")
			end(f, f.releases[0])
			f.releases[1].expectImage("two")
			f.releases[1].expectStanding("Current")
		})
	}
}

func TestAHaltOutlastsWhatDoesNotMendIt(t *testing.T) {
	t.Parallel()
	f := newFleet(t, 3, hastyGate, canariesFirst)
	canary := f.releases[0]
	for _, r := range f.releases {
		r.annotate("skeg.dev/pin: 1.0.0")
		r.Expect(r.cr, fields{"/metadata/annotations/skeg.dev~1pin": "1.0.0"})
	}
	// Everyone is passed over, which does not make the chart a good one.
	f.offer("2.0.0", "bad")
	for _, r := range f.releases {
		r.expectStanding("Pinned")
	}
	f.operator.AwaitIdle(t)
	mark := len(f.operator.Requests(t))
	// A pin to the new version lets the canary go, and does not excuse its failure.
	canary.annotate("skeg.dev/pin: 2.0.0")
	canary.expectStanding("RolledBack")
	for _, r := range f.releases[1:] {
		r.annotate("skeg.dev/pin: 2.0.0")
		r.expectStanding("Halted")
	}

	// A spell with no policy brings no second attempt.
	f.operator.AwaitIdle(t)
	f.operator.Stop(t)
	f.setPolicy("drfit: {}")
	restarted := len(f.operator.Requests(t))
	f.operator.Start(t)
	canary.ExpectCondition(canary.cr, "Paused", "True", "PolicyUnusable")
	f.operator.AwaitIdle(t)
	f.home.Delete("cm/policy")
	canary.Expect(canary.cr, fields{"/status/conditions/[type=Paused]": nil})
	f.expectOrder(restarted)

	// A patch for the canary alone is tried on it, and frees nobody else.
	f.setPolicy("selector: {matchLabels: {tier: canary}}, patches: [{match: {kind: ConfigMap}, patch: {data: {tried: again}}}]")
	expectCount(t, 1, "upgraded releases", func() int { return len(f.order(restarted)) })
	canary.expectStanding("RolledBack")
	f.expectOrder(mark, "shop0")
	f.watch.releaseIn(t, f.Namespace, "late").install("").expectImage("one")
}

func TestInAHaltOverAPatchNewReleasesGetTheEarlierOnes(t *testing.T) {
	t.Parallel()
	f := newFleet(t, 1)
	const good = "{match: {kind: ConfigMap}, patch: {data: {site: north}}}"
	f.setPolicy("rollout: {}, patches: [" + good + "]")
	f.Expect("cm/shop0", fields{"/data/site": "north"})
	f.expectAll("one")
	f.operator.AwaitIdle(t)
	f.setPolicy("rollout: {}, patches: [" + good + ", {patch: [{op: remove, path: /absent}]}]")
	f.releases[0].expectStanding("Halted")
	f.watch.releaseIn(t, f.Namespace, "late").install("").Expect("cm/late", fields{"/data/site": "north"})

	// A new process does not know the earlier patches, and installs nothing without them.
	f.operator.Stop(t)
	f.operator.Start(t)
	f.watch.releaseIn(t, f.Namespace, "later").create("").expectStanding("Halted", "no earlier recipe")
	f.ExpectGone("cm/later")
}

func TestWhoIsWaitedForInARollout(t *testing.T) {
	t.Parallel()
	f := newFleet(t, 5, "rollout: {first: {tier: canary}, paused: true}")
	pinned, paused, sick, canary, last := f.releases[0], f.releases[1], f.releases[2], f.releases[4], f.releases[3]
	for _, r := range []*release{paused, sick, canary} {
		r.Patch(r.cr, "{metadata: {labels: {tier: canary}}}")
	}
	pinned.annotate("skeg.dev/pin: 1.0.0")
	paused.pause()
	f.setPolicy("upgrade: {healthTimeout: 0s}")
	sick.set("sick: true")
	sick.ExpectCondition(sick.cr, "Ready", "False", "Unhealthy")
	f.operator.AwaitIdle(t)
	mark := len(f.operator.Requests(t))
	f.offer("2.0.0", "two")
	canary.expectStanding("Waiting", "is paused")
	f.expectOrder(mark)

	f.setPolicy("rollout: {paused: false}, upgrade: {healthTimeout: 1s}")
	sick.expectImage("two")
	f.expectOrder(mark, canary.name, last.name, sick.name)
	sick.ExpectCondition(sick.cr, "ReleaseFailed", "True", "")
	pinned.expectStanding("Pinned")

	// The one that was unhealthy before has halted nothing.
	paused.resume()
	paused.expectImage("two")
}

const migration = "pre-upgrade-1"

// offerMigration offers a chart in which only the first release has a hook. It returns that release once the hook runs.
func (f *fleet) offerMigration() *release {
	f.t.Helper()
	first := f.releases[0]
	first.operator = f.operator
	hook := `{{ if eq .Release.Name "` + first.name + `" }}` + "\n" + plainHooks.job(migration) + "{{ end }}"
	f.offer("2.0.0", "two", map[string]string{"templates/migration.yaml": hook})
	first.runningJob(migration)
	return first
}

func TestAnUpgradeThatIsPausedKeepsItsSlotAndItsProgress(t *testing.T) {
	t.Parallel()
	f := newFleet(t, 2, "rollout: {maxConcurrent: 1}")
	first, second := f.offerMigration(), f.releases[1]
	first.annotate(`skeg.dev/paused: "true"`)
	// The status shows no pause while the hook runs. A later change on the same watch shows that the operator has seen it.
	second.set("part: {text: later}")
	second.Expect("cm/"+second.name, fields{"/data/text": "later"})
	first.endJob(migration, jobSucceeded)
	first.ExpectCondition(first.cr, "Paused", "True", "")
	f.operator.AwaitIdle(t)
	for _, r := range f.releases {
		harness.Must(t, r.Check("deploy/"+r.name, fields{frontImage: "one"}))
	}

	first.resume()
	f.expectAll("two")
	first.expectCreates("jobs", migration)
}

func TestAnUpgradeThatBeganBeforeTheRolloutGoesOnWithASlot(t *testing.T) {
	t.Parallel()
	f := newFleet(t, 1)
	first := f.offerMigration()
	f.operator.Kill()
	f.setPolicy("rollout: {paused: true}")
	f.operator.Start(t)
	first.Expect(first.cr, fields{"/status/rollout/inFlight": true})

	first.endJob(migration, jobSucceeded)
	f.expectAll("two")
	first.expectCreates("jobs", migration)
}

func TestAPlaceIsHeldThroughTheSoak(t *testing.T) {
	t.Parallel()
	f := newFleet(t, 5, "rollout: {maxConcurrent: 40%, soak: 1h}")
	mark := len(f.operator.Requests(t))
	f.offer("2.0.0", "two")
	expectCount(t, 2, "soaking releases", func() int {
		return len(filter(f.List(f.watch.kind, ""), func(r unstructured.Unstructured) bool {
			return harness.Field(&r, "/status/rollout/healthySince") != nil
		}))
	})
	f.operator.Kill()
	f.operator.Start(t)
	f.operator.ExpectMetric(t, 3, "skeg_resources", "up_to_date=Waiting")
	f.operator.AwaitIdle(t)
	if order := f.order(mark); len(order) != 2 {
		t.Fatalf("%q were upgraded, want two", order)
	}
	f.setPolicy("rollout: {soak: 0s}")
	f.expectAll("two")
}

func TestRecipesAreKeptWhileTheyAreOfUse(t *testing.T) {
	t.Parallel()
	f := newFleet(t, 2)
	pinned, other := f.releases[0], f.releases[1]
	pinned.annotate("skeg.dev/pin: 1.0.0")
	for _, version := range []string{"2", "3", "4", "5"} {
		f.offer(version+".0.0", "v"+version)
		other.expectImage("v" + version)
	}
	f.expectKept("1.0.0", "3.0.0", "4.0.0", "5.0.0")
	pinned.set("part: {text: second}")
	pinned.Expect("cm/shop0", fields{"/data/text": "second", "/data/of": "1.0.0"})

	pinned.annotate("skeg.dev/pin: 2.0.0")
	pinned.wantComplaint("2.0.0", "not kept", "5.0.0, 4.0.0, 3.0.0, 1.0.0")
	pinned.expectImage("one")
	pinned.annotate("skeg.dev/pin: 3.0.0")
	pinned.expectImage("v3")
	f.expectKept("3.0.0", "4.0.0", "5.0.0")

	// Another operator of the same kind, in the same namespace, has a recipe store of its own.
	shard := f.watch
	shard.chart, shard.keys = fleetChart(t, "9.0.0", "nine", nil), []string{"selector: {matchLabels: {shard: other}}"}
	second := cluster.NewOperator(t, harness.OperatorOptions{Watches: shard.String()})
	second.RunIn(t, f.home.Name)
	second.Start(t)
	f.expectKept("3.0.0", "4.0.0", "5.0.0", "9.0.0")

	f.setPolicy("drift: {locked: true}")
	pinned.expectImage("v5")
	f.ExpectEvent("AnnotationIgnored", "skeg.dev/pin", "locked")
}

func TestAChartTooLargeForOneSecretIsKept(t *testing.T) {
	t.Parallel()
	f := newFleet(t, 1)
	r, noise := f.releases[0], make([]byte, 2<<20)
	_, _ = rand.Read(noise)
	// A record has no subcharts, so only the kept recipe is too large.
	f.offer("2.0.0", "two", map[string]string{"charts/part/noise.txt": base64.StdEncoding.EncodeToString(noise)})
	r.expectImage("two")
	f.offer("3.0.0", "three")
	r.expectImage("three")
	r.annotate("skeg.dev/pin: 2.0.0")
	r.expectImage("two")
	if parts := len(f.home.List("secret", "skeg.dev/recipe-of")); parts < 5 {
		t.Errorf("three recipes are in %d Secrets", parts)
	}
}

func TestWithItsRecipeLostAReleaseIsRepairedAndNewValuesWait(t *testing.T) {
	t.Parallel()
	for name, lose := range map[string]func(f *fleet, secret string){
		"deleted": func(f *fleet, secret string) { f.home.Delete(secret) },
		"damaged": func(f *fleet, secret string) { f.home.Patch(secret, "{stringData: {part: scribbled}}") },
		"forged": func(f *fleet, secret string) {
			f.home.Patch(secret, "{metadata: {annotations: {skeg.dev/seal: forged}}}")
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFleet(t, 1, "rollout: {paused: true}")
			r := f.releases[0]
			f.operator.AwaitIdle(t)
			f.operator.Stop(t)
			lose(f, "secret/"+f.home.List("secret", "skeg.dev/recipe-of")[0].GetName())
			f.startWith("2.0.0", "two")
			r.expectStanding("Waiting", "not kept")
			r.ExpectCondition(r.cr, "Ready", "True", "")
			r.set("part: {text: second}")
			r.Expect(r.cr, fields{"/status/observedGeneration": 2})
			r.expectStanding("Waiting", "not kept", "new values wait")
			r.scribbleOn("cm/shop0", "text", "first")
			r.ExpectCondition(r.cr, "Ready", "False", "Waiting")
			f.setPolicy("rollout: {paused: false}")
			r.Expect("cm/shop0", fields{"/data/text": "second", "/data/of": "2.0.0"})
		})
	}
}

// A release from v0.1.0 or the stock operator has no seal, and no kept recipe, when its first new chart comes.
func TestAReleaseWithNoSealIsRolledBackToo(t *testing.T) {
	t.Parallel()
	f := newFleet(t, 1, patientGate, "rollout: {}")
	r := f.releases[0]
	f.operator.AwaitIdle(t)
	f.operator.Stop(t)
	r.Patch("secret/sh.helm.release.v1.shop0.v1", "{metadata: {labels: {skeg.dev/seal: null, skeg.dev/recipe: null}}}")
	f.watch.chart = fleetChart(t, "2.0.0", "bad", nil)
	f.operator.Watches = f.watch.String()
	f.operator.Start(t)
	r.ExpectCondition(r.cr, "Deployed", "True", "AwaitingHealth")
	f.operator.Kill()
	f.operator.Watches = strings.Replace(f.watch.String(), "1h", "1s", 1)
	f.operator.Start(t)
	r.expectStanding("RolledBack")
	r.expectImage("one")
	r.Expect("cm/shop0", fields{"/data/of": "1.0.0"})
}

func TestNewOverridesAndPatchesArePacedLikeAChart(t *testing.T) {
	t.Parallel()
	f := newFleet(t, 1, "rollout: {paused: true}")
	r := f.releases[0]
	f.operator.Stop(t)
	f.watch.keys = append(f.watch.keys, "overrideValues: {part.text: overridden}")
	f.operator.Watches = f.watch.String()
	f.operator.Start(t)
	r.expectStanding("Waiting")
	r.set("part: {text: second}")
	r.Expect("cm/shop0", fields{"/data/text": "second"})
	f.setPolicy("rollout: {paused: false}")
	r.Expect("cm/shop0", fields{"/data/text": "overridden"})
	r.expectStanding("Current")

	const patch = "patches: [{match: {kind: ConfigMap}, patch: {data: {site: north}}}]"
	f.setPolicy(patch)
	r.expectStanding("Waiting")
	r.Expect("cm/shop0", fields{"/data/site": nil})
	f.setPolicy(patch + ", rollout: {paused: false}")
	r.Expect("cm/shop0", fields{"/data/site": "north"})
	r.expectStanding("Current")
}
