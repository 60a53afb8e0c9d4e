package chaos

import (
	"fmt"
	"os"
	"slices"
	"testing"

	"github.com/skeg-operator/skeg/test/harness"
)

// The vaults are a second fleet, of databases. They have the default settings for data, versions that cannot be skipped,
// claims that grow, long hooks, holds and pins. vaultusers_test.go has their users, and vaultjudge_test.go what the witness wants of them.
const bank = "bank"

var vault = harness.Kind{Name: "Vault"}

const (
	canaryVault = "gold"
	// pinnedVault stays at firstVersion.
	pinnedVault  = "lead"
	firstVersion = "3.0.1"

	vaultsAtOnce  = 2
	vaultFailures = 2
)

var (
	// followers change only by rollouts, after the canary.
	followers      = []string{"iron", "tin", "zinc"}
	restlessVaults = []string{"jade", "opal"}
	allVaults      = slices.Concat([]string{canaryVault, pinnedVault}, followers, restlessVaults)
)

// vaultWatch writes three versions of the vaults' chart. The last has the number and the flaw of the ledgers' chart.
func (c chart) vaultWatch(t *testing.T, cluster *harness.Cluster) string {
	write := func(version string, crashes bool) string {
		dir := cluster.TempDir(t)
		harness.Must(t, os.CopyFS(dir, os.DirFS("testdata/vault")))
		return harness.WriteFiles(t, dir, map[string]string{
			"Chart.yaml": "{apiVersion: v2, name: vault, version: " + version + "}", "values.yaml": fmt.Sprint("crashes: ", crashes),
		})
	}
	return fmt.Sprintf(`
- group: %s
  version: v1
  kind: Vault
  chart: %q
  versionFrom: spec.version
  values: {entry: "${spec.entry}", size: "${spec.size}"}
  olderCharts: [{chart: %q, upgrade: {from: 1.x}}, {chart: %q, upgrade: {from: "1.x || 2.x"}}]
  upgrade: {from: "2.x || 3.x", healthTimeout: 1h, hookTimeout: 1h, onUnhealthy: rollback}
  rollout: {first: {tier: canary}, maxConcurrent: %d, maxFailures: %d}
  drift: {maxHold: 2h}
  health:
    - {healthy: "true"}
    - {match: {kind: ConfigMap}, healthy: "object.data.crashes == 'false'", failed: "object.data.crashes == 'true'"}
`, harness.Group, write(vaultVersion(c.number), c.flaw != ""), write("1.0.0", false), write("2.0.0", false), vaultsAtOnce, vaultFailures)
}

func vaultVersion(chart int) string { return fmt.Sprint("3.0.", chart) }
