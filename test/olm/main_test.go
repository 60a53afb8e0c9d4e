//go:build olm && linux

package olm

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/skeg-operator/skeg/test/controlplane"
	"github.com/skeg-operator/skeg/test/harness"
	"github.com/skeg-operator/skeg/test/ship/sample"
)

// isolated marks the second run of this program.
const isolated = "SKEG_OLM_ISOLATED"

var olmDir = os.Getenv("OLM_DIR")

// OLM's programs and opm listen on every interface. So TestMain fetches what has to be downloaded,
// and then starts again in a network namespace that has nothing but loopback.
func TestMain(m *testing.M) {
	harness.Main(m, func(t harness.T) {
		for _, name := range []string{"bin/olm", "bin/catalog", "crds"} {
			if _, err := os.Stat(filepath.Join(olmDir, name)); olmDir == "" || err != nil {
				t.Fatalf("OLM_DIR is %q, which has no %s: see docs/contributing.md", olmDir, name)
			}
		}
		if os.Getenv(isolated) == "" {
			fetch(t)
			bwrap := harness.Tool(t, "bwrap")
			argv := append([]string{bwrap, "--dev-bind", "/", "/", "--unshare-net", "--"}, os.Args...)
			harness.Must(t, syscall.Exec(bwrap, argv, append(os.Environ(), isolated+"=1")))
		}
		interfaces, err := net.Interfaces()
		harness.Must(t, err)
		for _, i := range interfaces {
			if i.Flags&net.FlagUp != 0 && i.Flags&net.FlagLoopback == 0 {
				t.Fatalf("refusing to start OLM where %s is up: unset %s", i.Name, isolated)
			}
		}
	})
}

func fetch(t harness.T) {
	_, err := controlplane.Find(t.Context())
	harness.Must(t, err)
	sample.Run(t, harness.Root(t), "tools/get", "kustomize", "operator-sdk", "opm")
	sample.Run(t, harness.Root(t), "go", "list", "-deps", "./cmd/...")
	sample.Run(t, harness.Root(t), "go", "-C", "tools", "list", "-deps", "./pack")
}

// spawn runs a program as the cluster's admin until t ends.
func spawn(t *testing.T, cluster *harness.Cluster, program string, args ...string) {
	t.Helper()
	cmd := exec.Command(program, args...)
	cmd.Env = []string{"HOME=" + cluster.Dir, "TMPDIR=" + cluster.Dir, "KUBECONFIG=" + cluster.Admin.Kubeconfig}
	log := filepath.Join(cluster.Dir, cluster.Unique(filepath.Base(program))+".log")
	process, err := controlplane.Spawn(cmd, log)
	harness.Must(t, err)
	t.Cleanup(func() {
		process.Kill()
		if t.Failed() {
			t.Logf("the end of %s:\n%s", log, process.Tail())
		}
	})
}

func startOLM(t *testing.T, cluster *harness.Cluster) {
	t.Helper()
	admin := cluster.In(t, "")
	admin.Kubectl("apply", "--server-side", "--filename", filepath.Join(olmDir, "crds"))
	admin.Kubectl("wait", "--for=condition=Established", "--timeout=2m", "crd", "--all")
	admin.Create(`{apiVersion: v1, kind: Namespace, metadata: {name: olm}}`)
	admin.Create(`{apiVersion: operators.coreos.com/v1, kind: OLMConfig, metadata: {name: cluster}}`)
	for _, program := range []string{"olm", "catalog"} {
		spawn(t, cluster, filepath.Join(olmDir, "bin", program), "--namespace=olm", "--writeStatusName=")
	}
}

// serve serves a catalog as it is now, and returns the address.
func serve(t *testing.T, cluster *harness.Cluster, catalog string) string {
	t.Helper()
	address, err := controlplane.FreeAddress()
	harness.Must(t, err)
	_, port, err := net.SplitHostPort(address)
	harness.Must(t, err)
	spawn(t, cluster, harness.Tool(t, "opm"), "serve", catalog, "--port="+port, "--pprof-addr=", "--termination-log="+filepath.Join(t.TempDir(), "log"))
	harness.Eventually(t, func() error {
		connection, err := net.DialTimeout("tcp", address, time.Second)
		if err != nil {
			return fmt.Errorf("opm does not serve: %w", err)
		}
		return connection.Close()
	})
	return address
}
