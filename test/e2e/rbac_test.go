package e2e

import (
	"slices"
	"strings"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/skeg-operator/skeg/test/controlplane"
	"github.com/skeg-operator/skeg/test/harness"
)

const everyVerb = "create delete get list patch update watch"

func allow(verbs, group, resources string) rbacv1.PolicyRule {
	return rbacv1.PolicyRule{Verbs: strings.Fields(verbs), APIGroups: []string{group}, Resources: strings.Fields(resources)}
}

// scaffoldedRole is what operator-sdk writes for a chart of ConfigMaps, Services and workloads.
func scaffoldedRole(watches ...watch) []rbacv1.PolicyRule {
	rules := []rbacv1.PolicyRule{
		allow("get", "", "namespaces"), allow("*", "", "secrets"), allow("create", "", "events"),
		allow("*", "", "configmaps services"), allow("*", "apps", "deployments statefulsets daemonsets"),
	}
	for _, w := range watches {
		plural := strings.ToLower(w.kind) + "s"
		rules = append(rules, allow(everyVerb, harness.Group, plural+" "+plural+"/status "+plural+"/finalizers"))
	}
	return rules
}

func TestTheRoleThatOperatorSDKScaffoldsIsEnough(t *testing.T) {
	t.Parallel()
	watches := watchPerStrategy(t)
	operator := cluster.StartOperator(t, harness.OperatorOptions{
		Watches: watchesFile(watches...), User: cluster.User(t, scaffoldedRole(watches...)...), Args: []string{withoutTimer},
	})
	// For up to ten seconds, admission refuses owner references to a kind that is new.
	for _, w := range watches {
		w.release(t).install("")
	}
	mark := len(operator.Requests(t))
	for i, w := range watches {
		t.Run(harness.Strategies[i], func(t *testing.T) {
			t.Parallel()
			r := w.release(t).install("", queue, note("page"), login, door)
			for range 2 {
				r.scribble("page")
				r.Expect("cm/page", repaired)
			}
			r.ExpectEvent("DriftCorrected", "page")

			// The role cannot list autoscalers, so one is known by what it writes.
			r.Create(autoscaler("StatefulSet", "queue", 3))
			r.Expect("sts/queue", fields{"/spec/replicas": 3})
			r.Patch("hpa/scaler", "{spec: {minReplicas: 1}}")
			r.set("version: v2")
			r.Expect("sts/queue", fields{server + "/image": "app:v2"})
			r.Edit("sts/queue", serverPatch("image: intruder"))
			r.Expect("sts/queue", fields{server + "/image": "app:v2", "/spec/replicas": 3})
			r.wantDrifted("False", "InSync")

			r.Delete(r.cr)
			r.ExpectGone(r.cr)
			r.ExpectGone("svc/door")
			if refused := filter(operator.Requests(t)[mark:], func(q controlplane.Request) bool { return q.Code == 403 && q.IsWrite() }); len(refused) > 0 {
				t.Errorf("writes that the role forbids: %v", refused)
			}
		})
	}
}

func TestAMissingPermissionIsNamedAndNeverTakenForAbsence(t *testing.T) {
	t.Parallel()
	w := newWatch(t, "valuesFrom: [{kind: ConfigMap, name: base, optional: true}]")
	plural := strings.ToLower(w.kind) + "s"
	user := cluster.User(t, allow(everyVerb, "", "secrets"), allow("create", "", "events"), allow(everyVerb, harness.Group, plural+" "+plural+"/status "+plural+"/finalizers"))
	cluster.StartOperator(t, harness.OperatorOptions{Watches: w.String(), User: user, Args: []string{quickTimer}})
	grant := func(r *release, rule rbacv1.PolicyRule) {
		harness.Must(r.t, cluster.Grant(r.t.Context(), user, r.Name, rule))
		r.annotate("skeg.dev/reconcile-now: " + cluster.Unique("granted"))
	}
	// readable is a namespace where the source can be read but not watched.
	readable := func(t *testing.T) *release {
		t.Parallel()
		r := w.release(t)
		harness.Must(t, cluster.Grant(t.Context(), user, r.Name, allow("get", "", "configmaps")))
		return r
	}

	t.Run("to read an optional source, which is then polled", func(t *testing.T) {
		t.Parallel()
		r := w.release(t)
		r.Create(object("ConfigMap", "base", `data: {values.yaml: "password: from-the-source"}`))
		r.create("", login).wantComplaint("base", "forbidden")
		r.ExpectGone("secret/login")
		grant(r, allow("get", "", "configmaps"))
		r.Expect("secret/login", fields{"/data/password": []byte("from-the-source")})
		r.Patch("cm/base", `{data: {values.yaml: "password: changed-since"}}`)
		r.Expect("secret/login", fields{"/data/password": []byte("changed-since")})
	})
	t.Run("to look something up", func(t *testing.T) {
		r := readable(t).create("", login, `# {{ lookup "v1" "Service" .Release.Namespace "upstream" | len }}`)
		r.wantComplaint("services", "forbidden")
	})
	t.Run("to create an object", func(t *testing.T) {
		r := readable(t).create("", budget)
		r.wantComplaint("poddisruptionbudgets", "forbidden")
		r.Delete(r.cr)
		r.ExpectGone(r.cr)
	})
	t.Run("to repair an object, and then to delete it", func(t *testing.T) {
		r := readable(t)
		harness.Must(t, cluster.Grant(t.Context(), user, "", allow("get list watch create", "networking.k8s.io", "ingresses")))
		r.install("", gate, login)
		r.Patch("ingress/gate", "{spec: {defaultBackend: {service: {name: decoy}}}}")
		r.Expect(r.cr, fields{"/status/conditions/[type=Drifted]/message": harness.Containing("ingresses", "forbidden")})
		grant(r, allow("update patch", "networking.k8s.io", "ingresses"))
		r.Expect("ingress/gate", fields{"/spec/defaultBackend/service/name": "door"})

		r.Delete(r.cr)
		stuck := r.ExpectCondition(r.cr, "ReleaseFailed", "True", "UninstallError", "gate", "forbidden")
		if !slices.Contains(stuck.GetFinalizers(), finalizer) {
			t.Fatal("the finalizer went before the objects")
		}
		grant(r, allow("delete", "networking.k8s.io", "ingresses"))
		r.ExpectGone(r.cr)
		r.ExpectGone("ingress/gate")
	})
}
