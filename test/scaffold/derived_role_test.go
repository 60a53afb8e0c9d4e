package scaffold_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/skeg-operator/skeg/test/controlplane"
	"github.com/skeg-operator/skeg/test/harness"
)

// depotChart has hooks at every event. Its Jobs need no pod: they succeed at once, unless the theme is "broken".
var depotChart = map[string]string{
	"Chart.yaml":  "{apiVersion: v2, name: depot, version: 1.0.0}",
	"values.yaml": "theme: plain",
	"templates/settings.yaml": `apiVersion: v1
kind: ConfigMap
metadata: {name: settings}
data: {theme: "{{ .Values.theme }}"}
`,
	"templates/budget.yaml": `apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: budget}
spec: {minAvailable: 1, selector: {matchLabels: {run: depot}}}
`,
	"templates/class.yaml": `apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata: {name: "{{ .Release.Namespace }}", annotations: {helm.sh/hook: "pre-install,pre-upgrade", helm.sh/hook-weight: "-1"}}
value: 10
`,
	"templates/jobs.yaml": `{{ range list "pre-install" "post-install" "pre-upgrade" "post-upgrade" "pre-rollback" "post-rollback" "pre-delete" "post-delete" }}
---
apiVersion: batch/v1
kind: Job
metadata: {name: {{ . }}, annotations: {helm.sh/hook: {{ . }}, helm.sh/hook-delete-policy: "before-hook-creation,hook-succeeded"}}
spec:
  {{ if and (eq . "post-upgrade") (eq $.Values.theme "broken") }}activeDeadlineSeconds: 1{{ else }}completions: 0{{ end }}
  template: {spec: {restartPolicy: Never, containers: [{name: chore, image: "chore:1"}]}}
{{ end }}`,
}

// prebuiltSDK is the skeg-sdk in SKEG_BIN, or else a fresh build.
func prebuiltSDK(t *testing.T) string {
	program := filepath.Join(harness.Bin(t), "skeg-sdk")
	if _, err := os.Stat(program); err != nil {
		return skegSDK(t)
	}
	return program
}

func TestTheDerivedRoleServesAWholeLife(t *testing.T) {
	t.Parallel()
	const depot = "depot/main"
	p, sdk := newProject(t, "depot-operator"), prebuiltSDK(t)
	p.run(sdk, "init", "--domain", "life.example.com", "--helm-chart", harness.WriteFiles(t, filepath.Join(t.TempDir(), "depot"), depotChart))
	p.replace("watches.yaml", "soak: 30s", "soak: 1s")
	// A retry would run the hooks of the failed upgrade again.
	p.replace("watches.yaml", "retries: 3", "retries: 0")
	p.make("deploy")
	ns := cluster.Namespace(t)
	operator := p.start("")
	// expectHooks checks the Jobs that the operator has created since it was last called.
	seen := 0
	expectHooks := func(want ...string) {
		t.Helper()
		harness.Eventually(t, func() error {
			if got := createdJobs(operator.Requests(t))[seen:]; !slices.Equal(got, want) {
				return fmt.Errorf("the hooks %q have run, want %q; the resource: %s", got, want, harness.JSON(harness.Field(ns.Get(depot), "/status")))
			}
			return nil
		})
		seen += len(want)
	}

	ns.Create("{apiVersion: charts.life.example.com/v1alpha1, kind: Depot, metadata: {name: main}, spec: {}}")
	ns.ExpectCondition(depot, "Deployed", "True", "InstallSuccessful")
	expectHooks("pre-install", "post-install")
	harness.Must(t, ns.Check("priorityclass/"+ns.Name, nil))

	ns.Patch("configmap/settings", "{data: {theme: loud}}")
	ns.Delete("pdb/budget")
	ns.Expect("configmap/settings", harness.Fields{"/data/theme": "plain"})
	ns.Expect("pdb/budget", nil)
	ns.ExpectCondition(depot, "Drifted", "False", "InSync")
	neverForbidden(t, operator)

	// The second version drops a kind, and its role the permission.
	operator.Stop(t)
	harness.Must(t, os.Remove(filepath.Join(p.dir, "helm-charts/depot/templates/budget.yaml")))
	p.replace("helm-charts/depot/Chart.yaml", "1.0.0", "2.0.0")
	p.run(sdk, "edit", "--rbac")
	p.make("deploy")
	harness.Eventually(t, func() error {
		answer, _ := p.try(cluster.Programs.Kubectl, "auth", "can-i", "get", "poddisruptionbudgets", "--namespace="+ns.Name, "--as="+operator.User.Name)
		if strings.TrimSpace(answer) != "no" {
			return fmt.Errorf("may the operator still read the dropped kind? %s", answer)
		}
		return nil
	})
	operator.Start(t)
	ns.Expect(depot, harness.Fields{"/status/deployedRelease/chartVersion": "2.0.0", "/status/conditions/[type=ReleaseFailed]": nil})
	ns.ExpectCondition(depot, "Ready", "True", "")
	ns.ExpectEvent("ObjectLeft", "budget", "forbidden")
	harness.Must(t, ns.Check("pdb/budget", nil))
	expectHooks("pre-upgrade", "post-upgrade")

	ns.Patch(depot, "{spec: {theme: broken}}")
	ns.ExpectCondition(depot, "ReleaseFailed", "True", "UpgradeError", "post-upgrade")
	ns.Expect("configmap/settings", harness.Fields{"/data/theme": "plain"})
	expectHooks("pre-upgrade", "post-upgrade", "pre-rollback", "post-rollback")
	ns.Patch(depot, "{spec: {theme: null}}")
	ns.Expect(depot, harness.Fields{"/status/conditions/[type=ReleaseFailed]": nil, "/status/deployedRelease/revision": 2})

	ns.Delete(depot)
	for _, ref := range []string{depot, "configmap/settings", "priorityclass/" + ns.Name} {
		ns.ExpectGone(ref)
	}
	expectHooks("pre-delete", "post-delete")
	for _, request := range operator.Requests(t) {
		if request.Code == http.StatusForbidden && request.Resource != "poddisruptionbudgets" {
			t.Errorf("the derived role does not allow %s", request)
		}
	}
}

func createdJobs(requests []controlplane.Request) (names []string) {
	for _, q := range requests {
		if q.Resource == "jobs" && q.Verb == "create" && q.IsWrite() && q.Code == http.StatusCreated {
			names = append(names, q.Name)
		}
	}
	return names
}
