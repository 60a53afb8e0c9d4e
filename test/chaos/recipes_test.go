package chaos

import (
	"encoding/json"
	"fmt"
	"os"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/skeg-operator/skeg/test/harness"
)

// A chart is one version of testdata/chart. Its flaw is as a spec's.
type chart struct {
	number int
	flaw   string
}

// watches writes the chart, and returns a watches.yaml for it in which each strategy has some objects to judge.
func (c chart) watches(t *testing.T, cluster *harness.Cluster) string {
	dir := cluster.TempDir(t)
	harness.Must(t, os.CopyFS(dir, os.DirFS("testdata/chart")))
	harness.WriteFiles(t, dir, map[string]string{
		"Chart.yaml":  fmt.Sprintf("{apiVersion: v2, name: ledger, version: %d.0.0}", c.number),
		"values.yaml": fmt.Sprintf("chartFlaw: %q", c.flaw),
	})
	return fmt.Sprintf(`
- {group: %[1]s, version: v1, kind: Twin, chart: %[2]q}
- group: %[1]s
  version: v1
  kind: Ledger
  chart: %[2]q
  drift: {rules: [{match: {kind: Deployment}, strategy: spec-hash}, {match: {kind: ConfigMap}, strategy: dry-run-hash}]}
  data: {whenDropped: delete, whenDeleted: delete}
  upgrade: {healthTimeout: 1h, onUnhealthy: rollback}
  health:
    - {match: {kind: PersistentVolumeClaim}, healthy: "true"}
    - match: {kind: Receipt}
      healthy: object.status.observedGeneration == object.metadata.generation && !object.status.crashed
      failed: object.status.observedGeneration == object.metadata.generation && object.status.crashed
`, harness.Group, dir)
}

const policyName = "policy"

// A policy is the admin's. It is noted in an annotation of its ConfigMap, for the test to read back.
type policy struct {
	// Places is maxConcurrent, and Patch the number that is patched into the objects.
	Places, Patch int
	// Strategy judges the Deployments. Crashes is set if the patch breaks the releases.
	Strategy                  string
	Crashes, Paused, Unusable bool
}

// holdsUp reports whether no rollout can finish under the policy.
func (p policy) holdsUp() bool { return p.Crashes || p.Paused || p.Unusable }

func (p policy) text() string {
	if p.Unusable {
		return "- {kind: Ledger, rollout: whenever}"
	}
	crashes := ""
	if p.Crashes {
		crashes = ", crashes: true"
	}
	return fmt.Sprintf(`
- group: %s
  kind: Ledger
  rollout: {maxConcurrent: %d, paused: %t}
  drift: {rules: [{match: {kind: Deployment}, strategy: %s}]}
  patches:
    - {match: {kind: Deployment}, patch: {spec: {template: {metadata: {annotations: {patch: "%[5]d"}}}}}}
    - {match: {kind: ConfigMap}, patch: {data: {patch: "%[5]d"}}}
    - {match: {kind: Receipt}, patch: {spec: {patch: "%[5]d"%s}}}
`, harness.Group, p.Places, p.Paused, p.Strategy, p.Patch, crashes)
}

func policyIn(t *testing.T, configMap *unstructured.Unstructured) (p policy) {
	harness.Must(t, json.Unmarshal([]byte(configMap.GetAnnotations()["policy"]), &p))
	return p
}

func (f *fleet) policy(t *testing.T) policy {
	return policyIn(t, f.cluster.In(t, "default").Get("cm/"+policyName))
}

func (f *fleet) setPolicy(t *testing.T, p policy) {
	f.cluster.In(t, "default").Apply(fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: %s, annotations: {policy: %q}}, data: {policy.yaml: %q}}",
		policyName, harness.JSON(p), p.text()))
	f.tally["policies set"]++
}

// mended returns a policy that holds nothing up.
func (f *fleet) mended(p policy) policy {
	if p.Crashes {
		p.Patch = f.next()
	}
	p.Crashes, p.Paused, p.Unusable = false, false, false
	return p
}

func (f *fleet) changePolicy(t *testing.T) {
	p := f.mended(f.policy(t))
	switch f.random.IntN(8) {
	case 0, 1:
		p.Places = 1 + f.random.IntN(3)
	case 2, 3:
		p.Strategy = pick(f.random, harness.Strategies)
	case 4:
		p.Places, p.Patch = 1+f.random.IntN(3), f.next()
	case 5:
		p.Patch, p.Crashes = f.next(), true
	case 6:
		p.Paused = true
	case 7:
		p.Unusable = true
	}
	f.setPolicy(t, p)
}

// changePatch begins a rollout, with no restart.
func (f *fleet) changePatch(t *testing.T) {
	p := f.policy(t)
	p.Patch = f.next()
	f.setPolicy(t, p)
}
