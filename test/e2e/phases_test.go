package e2e

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/skeg-operator/skeg/test/controlplane"
	"github.com/skeg-operator/skeg/test/harness"
)

// A hookStyle is how a chart names and deletes its hooks.
type hookStyle struct {
	name                       string
	generated, deletedAtItsEnd bool
}

var (
	plainHooks     = hookStyle{name: "plain"}
	deletedHooks   = hookStyle{name: "hook-succeeded", deletedAtItsEnd: true}
	generatedHooks = hookStyle{name: "generateName", generated: true}
)

// job spells a hook. Its name is its event and a weight of one digit, as in "pre-install-1".
// The Job controller leaves it alone, so it runs until [release.endJob] ends it.
func (s hookStyle) job(hook string) string {
	event, weight := hook[:len(hook)-2], hook[len(hook)-1:]
	name, policy := "name: "+hook, ""
	if s.generated {
		name = "generateName: " + hook + "-"
	}
	if s.deletedAtItsEnd {
		policy = ", helm.sh/hook-delete-policy: hook-succeeded"
	}
	return fmt.Sprintf("apiVersion: batch/v1\nkind: Job\nmetadata: {%s, labels: {hook: %s, %s: x}, annotations: {helm.sh/hook: %s, helm.sh/hook-weight: %q%s}}\n%s\n",
		name, hook, heldLabel, event, weight, policy, oneShot("managedBy: "+harness.Group+"/by-hand,"))
}

// runningJob waits for a Job of a hook that has not ended, and returns its name.
func (r *release) runningJob(hook string) (name string) {
	r.t.Helper()
	harness.Eventually(r.t, func() error {
		jobs := r.List("job", "hook="+hook)
		i := slices.IndexFunc(jobs, func(job unstructured.Unstructured) bool { return harness.Field(&job, "/status/conditions") == nil })
		if i < 0 {
			return fmt.Errorf("the hook %s in %s is not running; conditions: %s", hook, r.Name, harness.JSON(r.field(r.cr, "/status/conditions")))
		}
		name = jobs[i].GetName()
		return nil
	})
	return name
}

// The statuses that a Job can end with.
const (
	jobSucceeded = `startTime: $NOW, completionTime: $NOW, succeeded: 1, conditions: [{type: SuccessCriteriaMet, status: "True"}, {type: Complete, status: "True"}]`
	jobFailed    = `startTime: $NOW, failed: 1, conditions: [{type: FailureTarget, status: "True"}, {type: Failed, status: "True", reason: BackoffLimitExceeded}]`
)

// endJob waits until a hook is running, and ends it.
func (r *release) endJob(hook, status string) {
	r.t.Helper()
	job := "job/" + r.runningJob(hook)
	r.Patch(job, "{status: {"+strings.ReplaceAll(status, "$NOW", harness.JSON(metav1.Now()))+"}}", "status")
}

// expectCreates waits until the audit log shows just these creations of a resource, in order. It ignores a generated suffix.
func (r *release) expectCreates(resource string, want ...string) {
	r.t.Helper()
	harness.Eventually(r.t, func() error {
		var got []string
		for _, q := range r.operator.Requests(r.t) {
			if q.Namespace == r.Name && q.Resource == resource && q.Verb == "create" && q.IsWrite() && q.Code == http.StatusCreated {
				got = append(got, q.Name)
			}
		}
		if !slices.EqualFunc(got, want, strings.HasPrefix) {
			return fmt.Errorf("the operator has created the %s %q in %s, want %q; conditions: %s",
				resource, got, r.Name, want, harness.JSON(r.field(r.cr, "/status/conditions")))
		}
		return nil
	})
}

// heldLabel sends the writes of an object, and its deletion, through a [writeHolder].
const heldLabel = "may-be-held"

// A writeHolder is a webhook that leaves chosen writes unanswered. It lets dry runs pass.
type writeHolder struct {
	// prefixes has, for a namespace, the start of the names to hold. reached has the namespaces in which one is held.
	prefixes, reached sync.Map
	called            atomic.Bool
	dropped           chan struct{}
}

func startWriteHolder(t *testing.T) *writeHolder {
	h := &writeHolder{dropped: make(chan struct{})}
	ns, name := cluster.In(t, "default"), cluster.Unique("holder")
	ns.Create(fmt.Sprintf(`{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: %[1]s},
  webhooks: [{name: %[1]s.%[2]s, admissionReviewVersions: [v1], sideEffects: None, timeoutSeconds: 30,
    clientConfig: {url: %[3]q, caBundle: %[4]s}, objectSelector: {matchExpressions: [{key: %[5]s, operator: Exists}]},
    rules: [{apiGroups: ["", batch], apiVersions: [v1], resources: [configmaps, jobs], operations: [CREATE, UPDATE, DELETE]}]}]}`,
		name, harness.Group, cluster.ServeTLS(t, h), base64.StdEncoding.EncodeToString(cluster.CABundle()), heldLabel))
	configurations := ns.Resource("validatingwebhookconfiguration")
	t.Cleanup(func() { harness.Must(t, configurations.Delete(context.Background(), name, metav1.DeleteOptions{})) })
	probe := harness.Decode(t, object("ConfigMap", "probe, labels: {"+heldLabel+": x}"))[0]
	harness.Eventually(t, func() error {
		_, err := ns.Resource("cm").Create(t.Context(), probe, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
		if !h.called.Load() {
			return errors.Join(errors.New("the API server does not call the webhook"), err)
		}
		return nil
	})
	return h
}

func (h *writeHolder) ServeHTTP(out http.ResponseWriter, in *http.Request) {
	var review admissionv1.AdmissionReview
	if err := json.NewDecoder(in.Body).Decode(&review); err != nil {
		http.Error(out, err.Error(), http.StatusBadRequest)
		return
	}
	h.called.Store(true)
	request := review.Request
	if prefix, ok := h.prefixes.Load(request.Namespace); ok && !*request.DryRun && strings.HasPrefix(request.Name, prefix.(string)) {
		h.reached.Store(request.Namespace, true)
		select {
		case <-h.dropped:
		case <-in.Context().Done():
			h.reached.Delete(request.Namespace)
		}
		http.Error(out, "the write was dropped", http.StatusServiceUnavailable)
		return
	}
	review.Request = nil
	review.Response = &admissionv1.AdmissionResponse{UID: request.UID, Allowed: true}
	_ = json.NewEncoder(out).Encode(review) // The API server reports an answer that it did not get.
}

// drop fails the writes that are held, and lets all later ones pass.
func (h *writeHolder) drop() {
	h.prefixes.Clear()
	close(h.dropped)
}

// heldObject is the name of the ConfigMap whose write can be held. In a list of stages, it stands for the writing of all objects.
const heldObject = "middle"

// phasedObjects are written in this order, and deleted in the opposite one.
var phasedObjects = []struct{ kind, name string }{{"Secret", "first"}, {"ConfigMap", heldObject}, {"Role", "last"}}

// expectRegion waits until each of the phased objects is of a region or, with none, is gone.
func (r *release) expectRegion(region string) {
	r.t.Helper()
	for _, o := range phasedObjects {
		if region == "" {
			r.ExpectGone(o.kind + "/" + o.name)
		} else {
			r.Expect(o.kind+"/"+o.name, fields{"/metadata/labels/region": region})
		}
	}
}

// A phasedStep is an install, an upgrade, a rollback or an uninstall.
type phasedStep struct {
	// event is as in the names of its hooks, and region is what it leaves the objects with.
	event, region string
	// earlier are the hooks that run before the step, and later those that start after it.
	earlier, later []string
	begin          func(r *release, templates []string)
	expectEnd      func(r *release)
}

var phasedSteps = []phasedStep{
	{
		event: "install", region: "nowhere",
		begin: func(r *release, templates []string) { r.create("", templates...) },
		expectEnd: func(r *release) {
			r.ExpectCondition(r.cr, "Deployed", "True", "InstallSuccessful")
			r.Expect(r.cr, healthy)
			r.expectHistory("1 deployed")
		},
	},
	{
		event: "upgrade", region: "west",
		begin: func(r *release, templates []string) { r.install("", templates...).set("region: west") },
		expectEnd: func(r *release) {
			r.ExpectCondition(r.cr, "Deployed", "True", "UpgradeSuccessful")
			r.Expect(r.cr, healthy)
			r.expectHistory("2 deployed")
		},
	},
	{
		event: "rollback", region: "nowhere", earlier: []string{"pre-upgrade-1", "post-upgrade-1"}, later: []string{"pre-upgrade-1"},
		begin: func(r *release, templates []string) {
			r.install("", templates...).set("region: west")
			r.endJob("pre-upgrade-1", jobSucceeded)
			r.runningJob("post-upgrade-1")
			r.expectRegion("west")
			r.endJob("post-upgrade-1", jobFailed)
		},
		// The upgrade is tried again once the rollback has ended. Its first hook then keeps it from writing.
		expectEnd: func(r *release) {
			r.runningJob("pre-upgrade-1")
			r.wantRevision(1)
			r.expectHistory("1 deployed, 2 pending-upgrade")
		},
	},
	{
		event: "delete",
		begin: func(r *release, templates []string) { r.install("", templates...).Delete(r.cr) },
		expectEnd: func(r *release) {
			r.ExpectGone(r.cr)
			r.expectHistory("")
		},
	},
}

// stages lists what the step does, in order.
func (s phasedStep) stages() []string {
	return []string{"pre-" + s.event + "-1", "pre-" + s.event + "-2", heldObject, "post-" + s.event + "-1", "post-" + s.event + "-2"}
}

func (s phasedStep) hooks() []string {
	return filter(s.stages(), func(stage string) bool { return stage != heldObject })
}

// A killMoment is how a stage stands when the operator dies.
type killMoment string

const (
	// whileHeld: the stage before has ended, and a write of this one is on its way.
	whileHeld killMoment = "is held"
	// whileRunning: the hook runs until the next process has found it.
	whileRunning killMoment = "is running"
	// onceEnded: the hook has succeeded, and the operator has not seen that.
	onceEnded killMoment = "has ended"
)

// A killCase is a release whose step is cut short at one stage.
type killCase struct {
	*release
	step   phasedStep
	style  hookStyle
	stage  int
	moment killMoment
	// begun is set if -run has chosen the case. Once it has failed, its later parts are left out.
	begun, failed bool
}

func killCases() (cases []*killCase) {
	for _, step := range phasedSteps {
		for _, style := range []hookStyle{plainHooks, deletedHooks, generatedHooks} {
			for i, stage := range step.stages() {
				var moments []killMoment
				if stage != heldObject {
					moments = append(moments, whileRunning, onceEnded)
				}
				// The operator has only a few writes of a kind in flight, so each step holds one ConfigMap and one Job.
				holdsObject := style == deletedHooks && stage == heldObject
				holdsJob := style == generatedHooks && stage == "post-"+step.event+"-2"
				if holdsObject || holdsJob {
					moments = append(moments, whileHeld)
				}
				for _, moment := range moments {
					cases = append(cases, &killCase{step: step, style: style, stage: i, moment: moment})
				}
			}
		}
	}
	return cases
}

func (c *killCase) stageName() string { return c.step.stages()[c.stage] }

// pass lets the stages from one index up to another succeed.
func (c *killCase) pass(from, to int) {
	c.t.Helper()
	for _, stage := range c.step.stages()[from:to] {
		if stage == heldObject {
			c.expectRegion(c.step.region)
		} else {
			c.endJob(stage, jobSucceeded)
		}
	}
}

// approach takes the release to its stage. If that is to be held, it stops at the hook before.
func (c *killCase) approach() {
	var templates []string
	for _, o := range phasedObjects {
		templates = append(templates, object(o.kind, o.name+", labels: {"+heldLabel+`: x, region: "{{ .Values.region }}"}`))
	}
	for _, hook := range slices.Concat(c.step.earlier, c.step.hooks()) {
		templates = append(templates, c.style.job(hook))
	}
	c.Create(object("Namespace", c.Name))
	c.step.begin(c.release, templates)
	running := c.stage
	if c.moment == whileHeld {
		running--
	}
	c.pass(0, running)
	c.runningJob(c.step.stages()[running])
}

func (c *killCase) hold(holder *writeHolder) {
	holder.prefixes.Store(c.Name, c.stageName())
	c.pass(c.stage-1, c.stage)
	harness.Eventually(c.t, func() error {
		if _, reached := holder.reached.Load(c.Name); !reached {
			return fmt.Errorf("the operator does not write %s in %s", c.stageName(), c.Name)
		}
		return nil
	})
}

// finish takes the step to its end. The mark is the number of requests before the restart.
func (c *killCase) finish(mark int) {
	next := c.stage
	switch c.moment {
	case onceEnded:
		next++
	case whileRunning:
		job := c.runningJob(c.stageName())
		harness.Eventually(c.t, func() error {
			if !slices.ContainsFunc(c.operator.Requests(c.t)[mark:], func(q controlplane.Request) bool { return q.Namespace == c.Name && q.Name == job }) {
				return fmt.Errorf("the operator does not look for the Job %s in %s", job, c.Name)
			}
			return nil
		})
	}
	c.pass(next, len(c.step.stages()))
	c.step.expectEnd(c.release)
	c.expectRegion(c.step.region)
	c.expectCreates("jobs", slices.Concat(c.step.earlier, c.step.hooks(), c.step.later)...)
	if c.style.deletedAtItsEnd {
		for _, hook := range c.step.hooks() {
			c.ExpectGone("job/" + hook)
		}
	}
}

// eachKillCase does something for the cases that have not failed, as parallel subtests.
func eachKillCase(t *testing.T, name string, cases []*killCase, do func(*killCase)) {
	t.Run(name, func(t *testing.T) {
		var wg sync.WaitGroup
		slots := make(chan struct{}, 32)
		for _, c := range filter(cases, func(c *killCase) bool { return !c.failed }) {
			slots <- struct{}{}
			wg.Go(func() {
				defer func() { <-slots }()
				t.Run(fmt.Sprintf("%s %s %s %s", c.step.event, c.style.name, c.stageName(), c.moment), func(t *testing.T) {
					defer func() { c.failed = t.Failed() }()
					c.begun = true
					c.t, c.Namespace = t, cluster.In(t, c.Name)
					do(c)
				})
			})
		}
		wg.Wait()
	})
}

// Each case has a release of its own, and one kill serves them all. To run one case:
//
//	go test ./test/e2e -run 'TestAKillAtAnyPhase//upgrade_plain_pre-upgrade-2_is_running'
func TestAKillAtAnyPhaseRunsNoHookTwice(t *testing.T) {
	t.Parallel()
	w, holder, cases := newWatch(t), startWriteHolder(t), killCases()
	operator := w.operate(t, withoutTimer, "--max-concurrent-reconciles=32", "--helm-timeout=1h")
	for _, c := range cases {
		c.release = w.releaseIn(t, cluster.In(t, cluster.Unique("ns")), "main")
		c.operator = operator
	}
	killed := func(moment killMoment) []*killCase {
		return filter(cases, func(c *killCase) bool { return c.moment == moment })
	}

	eachKillCase(t, "approach", cases, (*killCase).approach)
	// A webhook can hold a write for only 30 seconds, so these come last.
	eachKillCase(t, "hold", killed(whileHeld), func(c *killCase) { c.hold(holder) })
	for _, c := range killed(whileHeld) {
		if _, isHeld := holder.reached.Load(c.Name); c.begun && !c.failed && !isHeld {
			t.Errorf("the write in %s has timed out before the kill", c.Name)
		}
	}
	operator.Kill()
	holder.drop()
	eachKillCase(t, "offline", killed(onceEnded), func(c *killCase) { c.pass(c.stage, c.stage+1) })
	mark := len(operator.Requests(t))
	operator.Start(t)
	eachKillCase(t, "restarted", cases, func(c *killCase) { c.finish(mark) })
}

func TestAnUpgradeKeepsItsProgress(t *testing.T) {
	t.Parallel()
	w := newWatch(t)
	operator := w.operate(t, withoutTimer, "--helm-timeout=1h")
	const first, second = "pre-upgrade-1", "pre-upgrade-2"
	upgrading := func(t *testing.T, hooks ...string) *release {
		t.Parallel()
		r := w.release(t).install("", append(hooks, tuning)...)
		r.operator = operator
		r.set("region: west")
		return r
	}
	expectUpgraded := func(r *release) {
		r.t.Helper()
		r.ExpectCondition(r.cr, "Deployed", "True", "UpgradeSuccessful")
		r.Expect(r.cr, healthy)
		r.Expect("cm/tuning", fields{"/data/region": "west"})
	}

	t.Run("over a pause during a hook", func(t *testing.T) {
		r := upgrading(t, plainHooks.job(first))
		r.runningJob(first)
		r.annotate(`skeg.dev/paused: "true"`)
		// The status shows no pause while the hook runs. A later resource on the same watch shows that the operator has seen it.
		w.release(t).install("")
		r.endJob(first, jobSucceeded)
		r.ExpectCondition(r.cr, "Paused", "True", "")
		// A new generation brings a reconcile after the Job's end, and shows when that is over.
		r.set("size: 1")
		r.Expect(r.cr, fields{"/status/observedGeneration": r.Get(r.cr).GetGeneration()})
		harness.Must(t, r.Check("cm/tuning", fields{"/data/region": "nowhere"}))
		r.set("size: null")
		r.resume()
		expectUpgraded(r)
		r.expectCreates("jobs", first)
	})
	t.Run("over a retry, but not over reconcile-now", func(t *testing.T) {
		r := upgrading(t, plainHooks.job(first), plainHooks.job(second))
		r.endJob(first, jobSucceeded)
		r.endJob(second, jobFailed)
		r.ExpectCondition(r.cr, "ReleaseFailed", "True", "UpgradeError", second)
		r.endJob(second, jobFailed)
		r.Expect(r.cr, fields{"/status/attempts/count": 2})
		r.expectCreates("jobs", first, second, second)

		r.annotate("skeg.dev/reconcile-now: again")
		r.endJob(first, jobSucceeded)
		r.endJob(second, jobSucceeded)
		expectUpgraded(r)
		r.expectCreates("jobs", first, second, second, first, second)
	})
	t.Run("and a retry puts back the account of a failed Job", func(t *testing.T) {
		account := object("ServiceAccount",
			`migrator, annotations: {helm.sh/hook: pre-upgrade, helm.sh/hook-weight: "0", helm.sh/hook-delete-policy: hook-succeeded}`)
		r := upgrading(t, account, deletedHooks.job(first), deletedHooks.job(second))
		r.endJob(first, jobSucceeded)
		r.endJob(second, jobFailed)
		r.ExpectCondition(r.cr, "ReleaseFailed", "True", "UpgradeError", second)

		r.runningJob(second)
		harness.Must(t, r.Check("sa/migrator", nil))
		r.expectCreates("serviceaccounts", "migrator", "migrator")
		r.endJob(second, jobSucceeded)
		expectUpgraded(r)
		r.ExpectGone("sa/migrator")
		r.expectCreates("jobs", first, second, second)
	})
}

func TestAWebhookThatIsDownIsWaitedOut(t *testing.T) {
	t.Parallel()
	waiting := harness.Condition("Reconciling", "True", "Waiting", "webhook")
	noFailure := fields{"/status/conditions/[type=ReleaseFailed]": nil, "/status/attempts": nil}
	// blocked begins an upgrade that a webhook holds up, and waits until the status says so.
	blocked := func(t *testing.T, timeout time.Duration) (*release, *harness.Webhook, time.Time) {
		t.Parallel()
		w, label := newWatch(t), cluster.Unique("checked")
		webhook := cluster.StartWebhook(t, label, func(*unstructured.Unstructured, bool) error { return nil })
		operator := w.operate(t, withoutTimer, "--helm-timeout="+timeout.String())
		r := w.release(t).install("", object("ConfigMap", "tuning, labels: {"+label+": x}", `data: {region: "{{ .Values.region }}"}`))
		r.operator = operator
		webhook.Down.Store(true)
		start := time.Now()
		r.set("region: west")
		harness.Must(t, noFailure.Check(r.Expect(r.cr, waiting)))
		return r, webhook, start
	}

	t.Run("until it is back", func(t *testing.T) {
		r, webhook, _ := blocked(t, time.Hour)
		webhook.Down.Store(false)
		r.Expect("cm/tuning", fields{"/data/region": "west"})
		harness.Must(t, noFailure.Check(r.ExpectCondition(r.cr, "Deployed", "True", "UpgradeSuccessful")))
		r.expectHistory("2 deployed")
		if failures := r.operator.Metrics(t).Sum("skeg_release_actions_total", "result=failed"); failures > 0 {
			t.Errorf("the wait counts as %v failures", failures)
		}
	})
	t.Run("but not beyond the time-out", func(t *testing.T) {
		const timeout = 20 * time.Second
		r, webhook, start := blocked(t, timeout)
		failed := r.ExpectCondition(r.cr, "ReleaseFailed", "True", "UpgradeError", "--helm-timeout", "webhook")
		if elapsed := time.Since(start); elapsed < timeout {
			t.Errorf("the attempt failed after %s, though it has %s", elapsed, timeout)
		}
		harness.Must(t, fields{"/status/attempts/count": 1}.Check(failed))
		webhook.Down.Store(false)
		r.Expect("cm/tuning", fields{"/data/region": "west"})
		r.Expect(r.cr, healthy)
	})
}
