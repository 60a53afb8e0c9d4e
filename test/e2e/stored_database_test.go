package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/skeg-operator/skeg/test/harness"
)

const storedDatabases = "testdata/stored/database/"

// storedDatabaseKeys are part of what is stored, and so are never edited. No hook and no hold runs out within a century.
var storedDatabaseKeys = []string{
	"helm: 4", "versionFrom: spec.version", `values: {owner: "${spec.customer}"}`, "health: [{healthy: 'true'}]",
	"upgrade: {from: '>=1', hookTimeout: 876000h}", "drift: {maxHold: 876000h}",
}

// storedDatabase has a release for each thing that came with format 3. The chart 1.0.0 exists only as a kept recipe.
type storedDatabase struct {
	*harness.Namespace
	operator *harness.Operator
	// Migrating is amid its second hook, on its way to 2.0.0. Held has an edit under a hold, and another in its history. Deleted has left its data.
	migrating, held, deleted *release
}

func newStoredDatabase(t *testing.T, version string) *storedDatabase {
	w := watch{kind: "Coffer", chart: "chart", keys: storedDatabaseKeys}
	s := &storedDatabase{Namespace: storedNamespace(t, "database-"+version)}
	s.operator = operatorWithin(t, s.Namespace, w)
	s.operator.Dir, s.operator.Args = storedDatabases, append(s.operator.Args, "--render-memory=256Mi")
	named := func(name string) *release { return w.releaseIn(t, s.Namespace, name) }
	s.migrating, s.held, s.deleted = named("migrating"), named("held"), named("deleted")
	return s
}

// TestDatabasesThatAnEarlierReleaseStoredAreOpened is [TestWhatEarlierReleasesStoredIsOpened] for all that came with v0.3.0.
func TestDatabasesThatAnEarlierReleaseStoredAreOpened(t *testing.T) {
	t.Parallel()
	cluster.DefineKind(t, harness.Kind{Name: "Coffer"})
	if *capture != "" {
		captureDatabase(t, *capture)
		return
	}
	eachStoredFile(t, storedDatabases, func(t *testing.T, version, file string) {
		s := newStoredDatabase(t, version)
		s.Expect("sa/default", nil)
		restore(t, s.Namespace, file)
		s.redateHistories(t)
		s.migrating.keep("cm/migrating-backup", uid)
		s.migrating.keep("pod/migrating-migrate", uid)
		s.deleted.keep("secret/deleted", "/data")
		s.operator.Start(t)

		s.migrating.finishHooks(s.migrating.cr, runs("2.0.0"))
		s.migrating.verify()

		s.operator.AwaitReconciles(t, 4)
		harness.Must(t, s.Check("cm/held", fields{"/data/owner": "hot-fix"}))
		if listed := s.Run(filepath.Join(harness.Bin(t), "skeg"), "history", s.held.cr, "--operator-namespace", s.Name); !strings.Contains(listed, "undone-edit") {
			t.Errorf("the history has lost its entry:\n%s", listed)
		}

		s.deleted.create("version: 1.x, customer: back")
		s.Expect("cm/deleted", fields{"/data/version": "1.0.0", "/data/owner": "back"})
		s.Expect("pvc/deleted", fields{"/metadata/labels/skeg.dev~1retained": nil})
		s.deleted.verify()
	})
}

// redateHistories moves their entries to yesterday, since those expire.
func (s *storedDatabase) redateHistories(t *testing.T) {
	day := regexp.MustCompile(`\d{4}-\d\d-\d\dT`)
	for _, history := range s.List("cm", "skeg.dev/history-of-namespace") {
		data := day.ReplaceAllString(harness.JSON(history.Object["data"]), time.Now().AddDate(0, 0, -1).Format(time.DateOnly)+"T")
		if data == "null" {
			t.Fatalf("%s has no data", history.GetName())
		}
		s.Patch("cm/"+history.GetName(), `{"data": `+data+`}`)
	}
}

func captureDatabase(t *testing.T, version string) {
	s := newStoredDatabase(t, version)
	s.operator.Dir = cluster.TempDir(t)
	chart := filepath.Join(s.operator.Dir, "chart")
	harness.Must(t, os.CopyFS(chart, os.DirFS(storedDatabases+"chart")))
	harness.WriteFiles(t, chart, map[string]string{"Chart.yaml": "{apiVersion: v2, name: coffer, version: 1.0.0}"})
	s.operator.Start(t)
	for _, r := range []*release{s.migrating, s.held, s.deleted} {
		r.create("version: 1.x, customer: first").Expect(r.cr, runs("1.0.0"))
	}
	s.Patch("cm/held", "{data: {owner: undone-edit}}")
	s.Expect("cm/held", fields{"/data/owner": "first"})
	s.Patch("cm/held", `{metadata: {annotations: {skeg.dev/hold-until: "2099-01-01T00:00:00Z"}}, data: {owner: hot-fix}}`)
	s.Expect(s.held.cr, fields{"/status/held/0/name": "held"})
	s.Delete(s.deleted.cr)
	s.ExpectGone(s.deleted.cr)
	s.operator.Stop(t)

	s.operator.Dir = storedDatabases
	s.operator.Start(t)
	s.migrating.set("version: 2.x")
	s.Expect("pod/migrating-migrate", nil)
	s.operator.Stop(t)
	storeNamespace(t, storedDatabases, version, s.Namespace, "coffer", "secret", "cm", "pvc", "pod")
}
