package chaos

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/prometheus/procfs"

	"github.com/skeg-operator/skeg/test/harness"
)

// holdings are what an idle operator has open. With as many releases as before, it needs no more of them.
type holdings struct{ processes, sockets, descriptors, goroutines, watches int }

func (w *world) measure(t *testing.T) holdings {
	w.operator.AwaitIdle(t)
	metrics := w.operator.Metrics(t)
	return holdings{
		processes: len(w.operator.Children(t)), sockets: len(sockets(w.operator)), watches: int(w.proxy.watches.Load()),
		descriptors: int(metrics.Sum("process_open_fds")), goroutines: int(metrics.Sum("go_goroutines")),
	}
}

func (w *world) expectNoLeak(t *testing.T, normal holdings) {
	// Idle connections come and go, each with a descriptor and a few goroutines.
	const spareDescriptors, spareGoroutines = 5, 20
	var now holdings
	harness.Eventually(t, func() error {
		now = w.measure(t)
		if now.processes > normal.processes || now.sockets > normal.sockets || now.watches > normal.watches ||
			now.descriptors > normal.descriptors+spareDescriptors || now.goroutines > normal.goroutines+spareGoroutines {
			return fmt.Errorf("the operator holds %+v, and before any fault %+v", now, normal)
		}
		return nil
	})
	t.Logf("the operator holds %+v, and before any fault %+v", now, normal)
}

// expectNothingLeft waits until an operator that has ended has no process left, and no socket file, bar
// that of a strategy which was starting just then. Such a file is reported, and the next start must remove it.
func expectNothingLeft(t *testing.T, operator *harness.Operator, children []procfs.Proc) {
	t.Helper()
	harness.Eventually(t, func() error {
		for _, child := range children {
			if stat, err := child.Stat(); err == nil && stat.State != "Z" {
				return fmt.Errorf("%s (%d) has outlived the operator", stat.Comm, child.PID)
			}
		}
		return nil
	})
	for _, socket := range sockets(operator) {
		if operator.ExitCode() >= 0 {
			t.Fatalf("an orderly exit left %s", socket)
		}
		t.Logf("the kill left %s", socket)
		// Only old ones are removed, so that operators can share a directory.
		harness.Must(t, os.Chtimes(filepath.Dir(socket), time.Time{}, time.Now().Add(-time.Hour)))
	}
}

func sockets(operator *harness.Operator) (paths []string) {
	// A directory that goes during the walk holds no socket.
	_ = filepath.WalkDir(operator.TempDir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type()&fs.ModeSocket != 0 {
			paths = append(paths, path)
		}
		return nil
	})
	return paths
}
