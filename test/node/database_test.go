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

// hosting is the PostgreSQL sample's operator, with one database.
type hosting struct {
	*postgres.Database
	t       *testing.T
	project *project
	system  *harness.Namespace
}

const postgresManager = "deployment/postgres-operator-controller-manager"

func TestADatabaseKeepsEveryRow(t *testing.T) {
	t.Parallel()
	postgres.PushImages(t, cluster)
	h := &hosting{Database: postgres.NewDatabase(t, cluster), t: t, project: &project{t: t, name: "postgres-operator", dir: postgres.CopySample(t)}}
	h.system = h.project.ship()
	h.CreateResource("version: 1.x, storage: 1Gi")
	h.ExpectVersion("1.0.0")
	h.AddTitle()
	h.KeepWriting()
	h.ExpectEveryRow("the install")

	h.makeTypos()
	h.ExpectEveryRow("typos in the spec")
	h.deleteAndCreate()
	h.ExpectEveryRow("a deletion of the resource")
	h.renameTheClaim()
	h.ExpectEveryRow("a chart that renames its claim")
	h.shipACrashingImage()
	h.ExpectEveryRow("an image that crashes")
	h.killAmidTheMigration()
	h.ExpectEveryRow("a kill on the way from version 1 to 3")
	h.ExpectHeading()
}

func (h *hosting) makeTypos() {
	h.Patch(postgres.Resource, "{spec: {version: 1.y}}")
	h.ExpectCondition(postgres.Resource, "Irreconcilable", "True", "", "1.y")
	h.Patch(postgres.Resource, "{spec: {version: 1.x, storage: 1Mi}}")
	h.ExpectCondition(postgres.Resource, "ReleaseFailed", "True", "UpgradeError")
	h.Patch(postgres.Resource, "{spec: {storage: 1Gi}}")
	h.ExpectVersion("1.0.0")
}

func (h *hosting) deleteAndCreate() {
	h.Delete(postgres.Resource)
	h.ExpectGone(postgres.Resource)
	h.ExpectGone(postgres.Server)
	h.CreateResource("version: 1.x, storage: 1Gi")
	h.ExpectVersion("1.0.0")
}

// renameTheClaim ships a fix to version 1 that would give the server an empty disk, and then one that does not.
func (h *hosting) renameTheClaim() {
	const chart = "helm-charts/postgres-1.0.0/"
	h.project.replace(chart+"Chart.yaml", "1.0.0", "1.0.1")
	h.project.replace(chart+"templates/server.yaml", "{name: data", "{name: store")
	h.project.ship()
	h.ExpectCondition(postgres.Resource, "ReleaseFailed", "True", "UpgradeError", "StatefulSet")
	h.ExpectEveryRow("the refusal of that chart")

	h.project.replace(chart+"Chart.yaml", "1.0.1", "1.0.2")
	h.project.replace(chart+"templates/server.yaml", "{name: store", "{name: data")
	h.project.ship()
	h.ExpectVersion("1.0.2")
}

func (h *hosting) shipACrashingImage() {
	setImage := func(image string) {
		h.system.Kubectl("set", "env", postgresManager, "RELATED_IMAGE_POSTGRES_POSTGRES="+image)
		sample.ExpectOperator(h.t, h.system, 1, harness.Fields{"/spec/containers/0/env/[name=RELATED_IMAGE_POSTGRES_POSTGRES]/value": image})
	}
	setPolicy := func(upgrade string) {
		h.system.Apply(`{apiVersion: v1, kind: ConfigMap, metadata: {name: postgres-operator-policy},
			data: {policy.yaml: "[{group: db.example.com, kind: Postgres, upgrade: {` + upgrade + `}}]"}}`)
	}
	serverImage := func(image string) harness.Fields { return harness.Fields{"/spec/containers/0/image": image} }

	// The migration waits for the server, unless it has been quick enough to get the old one.
	setPolicy("hookTimeout: 20s, healthTimeout: 20s, retries: 0")
	setImage(postgres.Crashing)
	h.Expect(postgres.Server, serverImage(postgres.Crashing))
	h.ExpectEvent("RollbackSuccessful")
	h.Expect(postgres.Server, serverImage(postgres.Image))
	h.ExpectEveryRow("the rollback")
	setImage(postgres.Image)
	setPolicy("retries: 0")
	h.ExpectVersion("1.0.2")
}

func (h *hosting) killAmidTheMigration() {
	const sessions = "SELECT count(*) FROM pg_stat_activity WHERE "
	// The migration's last statement has to wait for this lock.
	go func() { _, _ = h.Query(h.t.Context(), "BEGIN; LOCK TABLE migrations; SELECT pg_sleep(3600)") }()
	h.ExpectRows(sessions+"wait_event = 'PgSleep'", "1")
	h.Patch(postgres.Resource, "{spec: {version: 3.x}}")
	h.ExpectRows(sessions+"wait_event_type = 'Lock' AND query LIKE '%2.0.0%'", "1")
	job := h.Get("job/orders-migrate").GetUID()

	const lease, holder = "lease/postgres-operator", "/spec/holderIdentity"
	killed := harness.Field(h.system.Get(lease), holder)
	killProcessWith(h.t, "--leader-election-id=postgres-operator")
	h.system.Expect(lease, harness.Fields{holder: harness.Matcher{Description: "a new process", Accepts: func(id any) bool { return id != killed }}})
	// Nothing shows that the new process has only waited, so it gets time to do otherwise.
	harness.Sleep(h.t, 5*time.Second)
	harness.Must(h.t, h.Check("job/orders-migrate", harness.Fields{"/metadata/uid": string(job), "/status/active": 1}))

	h.ExpectRows("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE wait_event = 'PgSleep'", "t")
	h.ExpectVersion("3.0.0")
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
