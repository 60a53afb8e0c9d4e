//go:build node && linux

package node_test

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/skeg-operator/skeg/test/harness"
	"github.com/skeg-operator/skeg/test/node/postgres"
	"github.com/skeg-operator/skeg/test/ship/sample"
)

// databaseOperator is the PostgreSQL sample's operator, with one database.
type databaseOperator struct {
	*postgres.Database
	t       *testing.T
	project *project
	system  *harness.Namespace
}

const postgresManager = "deployment/postgres-operator-controller-manager"

func TestADatabaseKeepsEveryRow(t *testing.T) {
	t.Parallel()
	postgres.PushImages(t, cluster)
	d := &databaseOperator{Database: postgres.NewDatabase(t, cluster), t: t, project: &project{t: t, name: "postgres-operator", dir: postgres.CopySample(t)}}
	d.system = d.project.ship()
	d.CreateResource("version: 1.x, storage: 1Gi")
	d.ExpectVersion("1.0.0")
	d.AddVersion1Row()
	d.KeepWriting()
	d.ExpectEveryRow("the install")

	d.makeTypos()
	d.ExpectEveryRow("typos in the spec")
	d.deleteAndCreate()
	d.ExpectEveryRow("a deletion of the resource")
	d.renameTheClaim()
	d.ExpectEveryRow("a chart that renames its claim")
	d.shipACrashingImage()
	d.ExpectEveryRow("an image that crashes")
	d.killAmidTheMigration()
	d.ExpectEveryRow("a kill on the way from version 1 to 3")
	d.ExpectMigratedOnce()
}

func (d *databaseOperator) makeTypos() {
	d.Patch(postgres.Resource, "{spec: {version: 1.y}}")
	d.ExpectCondition(postgres.Resource, "Irreconcilable", "True", "", "1.y")
	d.Patch(postgres.Resource, "{spec: {version: 1.x, storage: 1Mi}}")
	d.ExpectCondition(postgres.Resource, "ReleaseFailed", "True", "UpgradeError")
	d.Patch(postgres.Resource, "{spec: {storage: 1Gi}}")
	d.ExpectVersion("1.0.0")
}

func (d *databaseOperator) deleteAndCreate() {
	d.Delete(postgres.Resource)
	d.ExpectGone(postgres.Resource)
	d.ExpectGone(postgres.Server)
	d.CreateResource("version: 1.x, storage: 1Gi")
	d.ExpectVersion("1.0.0")
}

// shipFix ships the next version of the first chart, with some texts of its server replaced.
func (d *databaseOperator) shipFix(from, to string, replacements map[string]string) {
	const chart = "helm-charts/postgres-1.0.0/"
	d.project.replace(chart+"Chart.yaml", from, to)
	for old, replacement := range replacements {
		d.project.replace(chart+"templates/server.yaml", old, replacement)
	}
	d.project.ship()
}

// renameTheClaim does so by the claim template's name, which the server refuses, and by the set's, which it takes.
func (d *databaseOperator) renameTheClaim() {
	const set, renamedSet = "kind: StatefulSet\nmetadata: {name: {{ $name }} }", "kind: StatefulSet\nmetadata: {name: renamed}"
	d.shipFix("1.0.0", "1.0.1", map[string]string{"{name: data": "{name: store"})
	d.ExpectCondition(postgres.Resource, "ReleaseFailed", "True", "UpgradeError", "StatefulSet")
	d.ExpectEveryRow("the refusal of a new claim template")

	// Rows that the new server took would be on another disk.
	resume := d.PauseWriting()
	defer resume()
	d.shipFix("1.0.1", "1.0.2", map[string]string{"{name: store": "{name: data", set: renamedSet, "{postgres:": "{server:"})
	d.ExpectVersion("1.0.2")
	d.ExpectRows("SELECT count(*) FROM notes", "0")
	d.Expect("pvc/data-orders-0", harness.Fields{"/metadata/labels/skeg.dev~1retained": "true"})
	d.shipFix("1.0.2", "1.0.3", map[string]string{renamedSet: set, "{server:": "{postgres:"})
	d.ExpectVersion("1.0.3")
}

func (d *databaseOperator) shipACrashingImage() {
	setImage := func(image string) {
		d.system.Kubectl("set", "env", postgresManager, "RELATED_IMAGE_POSTGRES_POSTGRES="+image)
		sample.ExpectOperator(d.t, d.system, 1, harness.Fields{"/spec/containers/0/env/[name=RELATED_IMAGE_POSTGRES_POSTGRES]/value": image})
	}
	setPolicy := func(upgrade string) {
		d.system.Apply(`{apiVersion: v1, kind: ConfigMap, metadata: {name: postgres-operator-policy},
			data: {policy.yaml: "[{group: db.example.com, kind: Postgres, upgrade: {` + upgrade + `}}]"}}`)
	}
	serverImage := func(image string) harness.Fields { return harness.Fields{"/spec/containers/0/image": image} }

	// The migration waits for the server, unless it has been quick enough to get the old one.
	setPolicy("hookTimeout: 20s, healthTimeout: 20s, retries: 0")
	setImage(postgres.Crashing)
	d.Expect(postgres.Server, serverImage(postgres.Crashing))
	d.ExpectEvent("RollbackSuccessful")
	d.Expect(postgres.Server, serverImage(postgres.Image))
	d.ExpectEveryRow("the rollback")
	setImage(postgres.Image)
	setPolicy("retries: 0")
	d.ExpectVersion("1.0.3")
}

func (d *databaseOperator) killAmidTheMigration() {
	const sessions = "SELECT count(*) FROM pg_stat_activity WHERE "
	// The migration's last statement has to wait for this lock.
	go func() { _, _ = d.Query(d.t.Context(), "BEGIN; LOCK TABLE migrations; SELECT pg_sleep(3600)") }()
	d.ExpectRows(sessions+"wait_event = 'PgSleep'", "1")
	d.Patch(postgres.Resource, "{spec: {version: 3.x}}")
	d.ExpectRows(sessions+"wait_event_type = 'Lock' AND query LIKE '%2.0.0%'", "1")
	job := d.Get("job/orders-migrate").GetUID()

	const lease, holder = "lease/postgres-operator", "/spec/holderIdentity"
	killed := harness.Field(d.system.Get(lease), holder)
	killProcessWith(d.t, "--leader-election-id=postgres-operator")
	d.system.Expect(lease, harness.Fields{holder: harness.Matcher{Description: "a new process", Accepts: func(id any) bool { return id != killed }}})
	// Nothing shows that the new process has only waited, so it gets time to do otherwise.
	harness.Sleep(d.t, 5*time.Second)
	harness.Must(d.t, d.Check("job/orders-migrate", harness.Fields{"/metadata/uid": string(job), "/status/active": 1}))

	d.ExpectRows("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE wait_event = 'PgSleep'", "t")
	d.ExpectVersion("3.0.0")
}

// killProcessWith kills the one process on the node that has an argument. A deletion of its pod would let it stop in good order.
func killProcessWith(t *testing.T, argument string) {
	files, err := filepath.Glob("/proc/[0-9]*/cmdline")
	harness.Must(t, err)
	for _, file := range files {
		// A process may have ended meanwhile.
		line, _ := os.ReadFile(file)
		if slices.Contains(strings.Split(string(line), "\x00"), argument) {
			pid, err := strconv.Atoi(filepath.Base(filepath.Dir(file)))
			harness.Must(t, err)
			harness.Must(t, syscall.Kill(pid, syscall.SIGKILL))
			return
		}
	}
	t.Fatalf("no process has the argument %s", argument)
}
