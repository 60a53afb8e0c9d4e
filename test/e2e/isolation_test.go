package e2e

import (
	"encoding/json"
	"fmt"
	"net/url"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/skeg-operator/skeg/test/controlplane"
	"github.com/skeg-operator/skeg/test/harness"
)

func TestAServiceAccountBoundsARelease(t *testing.T) {
	t.Parallel()
	w := newWatch(t, "serviceAccountName: deployer")
	plural := strings.ToLower(w.kind) + "s"
	// This is the role that skeg-sdk derives: the operator itself may change none of the chart's objects.
	user := cluster.User(t, allow(everyVerb, "", "secrets"), allow("create", "", "events"), allow("list watch", "", "configmaps services"),
		allow("get impersonate list watch", "", "serviceaccounts"), allow("get list patch watch", harness.Group, plural+" "+plural+"/status"),
		allow("update", harness.Group, plural+"/finalizers"))
	cluster.StartOperator(t, harness.OperatorOptions{Watches: w.String(), User: user, Args: []string{withoutTimer}})
	r := w.release(t).create("", note("page"))
	r.ExpectCondition(r.cr, "Stalled", "True", "UnusableInput", "deployer")

	r.Create(object("ServiceAccount", "deployer"))
	r.ExpectCondition(r.cr, "ReleaseFailed", "True", "InstallError", "deployer", "configmaps")
	r.Kubectl("create", "role", "deployer", "--verb="+strings.ReplaceAll(everyVerb, " ", ","), "--resource=configmaps")
	r.Kubectl("create", "rolebinding", "deployer", "--role=deployer", "--serviceaccount="+r.Name+":deployer")
	r.Expect(r.cr, healthy)
	r.scribbleOn("cm/page", "text", "original")

	r.setTemplate(1, `# {{ lookup "v1" "Secret" .Release.Namespace "sh.helm.release.v1.main.v1" }}`)
	r.wantComplaint("deployer", "secrets")
	r.setTemplate(1, door)
	r.wantComplaint("deployer", "services")
	r.ExpectGone("svc/door")
	r.Delete("namespace/" + r.Name)
	r.ExpectGone(r.cr)
}

func TestAFrozenLeaderWritesNothingOnceItResumes(t *testing.T) {
	t.Parallel()
	w := newWatch(t)
	r := w.release(t)
	replica := func() *harness.Operator {
		return w.operate(t, withoutTimer, "--leader-elect", "--leader-election-id=lease", "--leader-election-namespace="+r.Name)
	}
	frozen := replica()
	r.install("", tuning, hookJob("pre-upgrade"))
	frozen.AwaitIdle(t)
	replica()
	harness.Must(t, syscall.Kill(frozen.PID(), syscall.SIGSTOP))
	r.set("region: west")
	r.spared("job/chore")

	mark := len(frozen.Requests(t))
	harness.Must(t, syscall.Kill(frozen.PID(), syscall.SIGCONT))
	<-frozen.Done()
	isOwnBusiness := func(q controlplane.Request) bool { return q.Resource == "leases" || q.Resource == "events" }
	if writes := filter(frozen.Requests(t)[mark:], func(q controlplane.Request) bool { return q.IsWrite() && !isOwnBusiness(q) }); len(writes) > 0 {
		t.Errorf("the former leader wrote: %v", writes)
	}
	r.verify()
	r.finishHooks("cm/tuning", fields{"/data/region": "west"})
}

func TestAnOperatorThatMayNotListItsKindIsNotReady(t *testing.T) {
	t.Parallel()
	operator := cluster.NewOperator(t, harness.OperatorOptions{Watches: newWatch(t).String(), User: cluster.User(t, allow(everyVerb, "", "secrets"))})
	operator.Launch(t)
	harness.Eventually(t, func() error {
		_, alive := operator.Fetch(t, operator.ProbeAddress, "/healthz")
		_, ready := operator.Fetch(t, operator.ProbeAddress, "/readyz")
		if alive != nil || ready == nil || !hasErrorLine(operator, "Cannot read a watched kind") {
			return fmt.Errorf("alive: %v, ready: %v", alive == nil, ready == nil)
		}
		return nil
	})
}

func hasErrorLine(operator *harness.Operator, text string) bool {
	return len(filter(strings.Split(operator.Log(), "\n"), func(line string) bool {
		return strings.Contains(line, `"level":"error"`) && strings.Contains(line, text)
	})) > 0
}

func TestAFailureIsCountedAndLoggedAsAnErrorWithNoSecret(t *testing.T) {
	t.Parallel()
	const password = `salt&pepper<"1">`
	w := newWatch(t)
	operator := w.operate(t, withoutTimer)
	// Helm warns of a table that replaces a value, and the server quotes the label that it refuses.
	r := w.release(t).install("version: {a: table}, password: "+harness.JSON(password),
		object("Secret", "login", "stringData: {password: {{ quote .Values.password }}}"),
		onlyIn("west", note("page, labels: { {{ quote .Values.password }}: {{ urlquery .Values.password | quote }} }")))
	r.set("region: west")
	r.wantComplaint("label")
	operator.ExpectMetric(t, 1, "controller_runtime_reconcile_errors_total", "controller="+strings.ToLower(w.kind)+"-controller")
	operator.ExpectMetric(t, 1, harness.Reconciles, "controller="+strings.ToLower(w.kind)+"-helm")
	r.ExpectEvent("UpgradeError")
	operator.AwaitIdle(t)
	if !hasErrorLine(operator, "upgrade") {
		t.Error("the failure was not logged as an error")
	}
	shown := operator.Log() + harness.JSON(r.field(r.cr, "/status")) + fmt.Sprint(r.Events())
	for _, part := range []string{"pepper", url.QueryEscape(password)} {
		if at := strings.Index(shown, part); at >= 0 {
			t.Errorf("the password shows in %s", shown[max(at-200, 0):at+len(part)])
		}
	}
	for line := range strings.Lines(operator.Log()) {
		if !json.Valid([]byte(line)) {
			t.Errorf("the log has the line %s", line)
		}
	}
}

func TestAStatusThatIsTooLargeIsCutDown(t *testing.T) {
	t.Parallel()
	w := newWatch(t)
	w.operate(t, withoutTimer)
	markup := object("ConfigMap", "markup", `data: {file: '{{ repeat 110000 "<a/>" }}'}`)
	r := w.release(t).install("", markup)
	r.Expect(r.cr, fields{"/status/deployedRelease/manifest": harness.Containing("markup")})

	// Here the manifest would fit, but not beside the spec.
	r = w.release(t).install("filler: "+strings.Repeat("x", 900<<10), object("ConfigMap", "text", `data: {file: '{{ repeat 500000 "x" }}'}`))
	r.ExpectCondition(r.cr, "Ready", "True", "")
}

func TestANoisyNeighbourCausesFewRenders(t *testing.T) {
	t.Parallel()
	w := newWatch(t)
	operator := w.operate(t, withoutTimer)
	r := w.release(t)
	r.Create(object("Service", "upstream", "spec: {ports: [{port: 81}]}"))
	r.install("", gateway)
	const changes = 200
	for i := range changes {
		r.Patch("svc/upstream", fmt.Sprintf("{metadata: {annotations: {beat: '%d'}}}", i))
	}
	r.Patch("svc/upstream", "{spec: {ports: [{port: 82}]}}")
	r.Expect("cm/gateway", fields{"/data/port": "82"})
	if renders := operator.Metrics(t).Sum("skeg_renders_total"); renders > changes/10 {
		t.Errorf("%v renders for %d changes", renders, changes)
	}
}

func TestWaitingHooksHoldNobodyUp(t *testing.T) {
	t.Parallel()
	w := newWatch(t)
	w.operate(t, withoutTimer, "--max-concurrent-reconciles=1", "--helm-timeout=1h")
	ns := cluster.Namespace(t)
	const waiting = 40
	for i := range waiting {
		w.releaseIn(t, ns, fmt.Sprint("waiting-", i)).create("", strings.Replace(hookJob("pre-install"), "chore,", "{{ .Release.Name }},", 1))
	}
	ns.Expect(fmt.Sprint("job/waiting-", waiting-1), nil)
	w.release(t).install("", note("page")).remove()
}

func TestASlowWebhookHoldsNobodyElseUp(t *testing.T) {
	t.Parallel()
	var held atomic.Int32
	var holding atomic.Bool
	label, released := cluster.Unique("slow"), make(chan struct{})
	cluster.StartWebhook(t, label, func(*unstructured.Unstructured, bool) error {
		if holding.Load() {
			held.Add(1)
			defer held.Add(-1)
			<-released
		}
		return nil
	})
	defer close(released)
	w := newWatch(t)
	operator := w.operate(t, withoutTimer, "--max-concurrent-reconciles=1")
	labels := "labels: {" + label + ": x}"
	const each = 6
	other, stuck := w.release(t).install("", note("page")), cluster.Namespace(t)
	for i := range each {
		w.releaseIn(t, stuck, fmt.Sprint("repair-", i)).install("", note(fmt.Sprint("page-", i, ", ", labels)))
	}

	// Some wait to repair an object, and some to put the finalizer on their resource.
	operator.Stop(t)
	for i := range each {
		stuck.Delete(fmt.Sprint("cm/page-", i))
		r := w.releaseIn(t, stuck, fmt.Sprint("new-", i))
		r.metadata = labels
		r.create("")
	}
	holding.Store(true)
	operator.Start(t)
	harness.Eventually(t, func() error {
		if now := held.Load(); now < 2*each {
			return fmt.Errorf("only %d requests are waiting at once", now)
		}
		return nil
	})
	other.scribbleOn("cm/page", "text", "original")
	other.remove()
}

func TestAnUnrelatedDefinitionCausesNoRender(t *testing.T) {
	t.Parallel()
	w, asked := newWatch(t), harness.Kind{Name: cluster.Unique("Asked")}
	operator := w.operate(t, withoutTimer)
	r := w.release(t).install("", object("ConfigMap", "seen", `data: {served: "{{ .Capabilities.APIVersions.Has "`+harness.Group+"/v1/"+asked.Name+`" }}"}`))
	for range 3 {
		operator.AwaitIdle(t)
		reconciles := operator.Metrics(t).Sum(harness.Reconciles)
		cluster.DefineKind(t, harness.Kind{Name: cluster.Unique("Unrelated")})
		operator.ExpectMetric(t, reconciles+1, harness.Reconciles)
	}
	operator.AwaitIdle(t)
	if renders := operator.Metrics(t).Sum("skeg_renders_total"); renders != 1 {
		t.Errorf("%v renders", renders)
	}
	cluster.DefineKind(t, asked)
	r.Expect("cm/seen", fields{"/data/served": "true"})
}
