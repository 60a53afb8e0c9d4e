//go:build linux

package postgres

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/dynamic"

	"github.com/skeg-operator/skeg/test/harness"
	"github.com/skeg-operator/skeg/test/node"
)

// The resource, and the pod of its server.
const (
	Resource = "postgres/orders"
	Server   = "pod/orders-0"

	name = "orders"
)

// Database is one release of the sample, as its users see it.
type Database struct {
	*harness.Namespace
	t                 *testing.T
	secrets, services dynamic.ResourceInterface

	// turn is held for each insert, and while the client pauses.
	turn sync.Mutex

	mu sync.Mutex
	// acknowledged are the numbers of the rows that the server has said it has stored.
	acknowledged []string
}

// NewDatabase makes a namespace with a spare volume beside the one that is needed, so that a wrong claim would get an empty disk.
func NewDatabase(t *testing.T, n *node.Node) *Database {
	ns := n.Namespace(t)
	for i := range 2 {
		disk := fmt.Sprintf("/var/lib/disks/%s-%d", ns.Name, i)
		harness.Must(t, errors.Join(os.MkdirAll(disk, 0o755), os.Chown(disk, 999, 999)))
		ns.Create(fmt.Sprintf(`{apiVersion: v1, kind: PersistentVolume, metadata: {name: %s},
			spec: {accessModes: [ReadWriteOnce], capacity: {storage: 1Gi}, hostPath: {path: %s}}}`, filepath.Base(disk), disk))
	}
	return &Database{Namespace: ns, t: t, secrets: ns.Resource("secret"), services: ns.Resource("service")}
}

// CreateResource takes the fields of the spec, in flow style.
func (d *Database) CreateResource(spec string) {
	d.t.Helper()
	d.Create("{apiVersion: db.example.com/v1alpha1, kind: Postgres, metadata: {name: " + name + "}, spec: {" + spec + "}}")
}

// ExpectVersion waits until the release is ready and up to date with a version.
func (d *Database) ExpectVersion(version string) {
	d.t.Helper()
	d.Expect(Resource, harness.Fields{
		"/status/observedGeneration":                d.Get(Resource).GetGeneration(),
		"/status/versions/running":                  version,
		"/status/conditions/[type=UpToDate]/status": "True",
		"/status/conditions/[type=Ready]/status":    "True",
	})
}

// Query runs SQL with the address and the password that the release has now, and returns the rows.
func (d *Database) Query(ctx context.Context, sql string) (string, error) {
	secret, noSecret := d.secrets.Get(ctx, name, metav1.GetOptions{})
	service, noService := d.services.Get(ctx, name, metav1.GetOptions{})
	if err := errors.Join(noSecret, noService); err != nil {
		return "", err
	}
	password, err := base64.StdEncoding.DecodeString(fmt.Sprint(harness.Field(secret, "/data/password")))
	if err != nil {
		return "", err
	}
	psql := exec.CommandContext(ctx, prefix+"/bin/psql", "--no-align", "--tuples-only", "--quiet", "--command="+sql)
	psql.Env = []string{
		fmt.Sprint("PGHOST=", harness.Field(service, "/spec/clusterIP")), "PGUSER=postgres", "PGDATABASE=app",
		"PGPASSWORD=" + string(password), "PGCONNECT_TIMEOUT=2",
	}
	output, err := psql.CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("%s: %w: %s", sql, err, output)
	}
	return strings.TrimSpace(string(output)), nil
}

// ExpectRows waits until a query gives some text.
func (d *Database) ExpectRows(sql, want string) {
	d.t.Helper()
	harness.Eventually(d.t, func() error {
		got, err := d.Query(d.t.Context(), sql)
		if err == nil && got != want {
			return fmt.Errorf("%s gives %q, want %q", sql, got, want)
		}
		return err
	})
}

// KeepWriting inserts numbered rows until the test ends. A row that is not acknowledged is not tried again.
func (d *Database) KeepWriting() {
	number := 0
	go wait.UntilWithContext(d.t.Context(), func(ctx context.Context) {
		d.turn.Lock()
		defer d.turn.Unlock()
		number++
		ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
		defer cancel()
		if _, err := d.Query(ctx, fmt.Sprintf("INSERT INTO notes (id) VALUES (%d)", number)); err == nil {
			d.mu.Lock()
			defer d.mu.Unlock()
			d.acknowledged = append(d.acknowledged, strconv.Itoa(number))
		}
	}, 300*time.Millisecond)
}

// PauseWriting keeps the client from writing until resume is called.
func (d *Database) PauseWriting() (resume func()) {
	d.turn.Lock()
	return d.turn.Unlock
}

func (d *Database) acknowledgedRows() []string {
	d.mu.Lock()
	defer d.mu.Unlock()
	return slices.Clone(d.acknowledged)
}

// ExpectEveryRow waits until the server takes rows again, and then reads all that it has ever acknowledged.
func (d *Database) ExpectEveryRow(after string) {
	d.t.Helper()
	before := len(d.acknowledgedRows())
	var want []string
	var stored string
	harness.Eventually(d.t, func() (err error) {
		if want = d.acknowledgedRows(); len(want) < before+3 {
			return fmt.Errorf("after %s, the server takes no rows", after)
		}
		stored, err = d.Query(d.t.Context(), "SELECT id FROM notes")
		return err
	})
	have := strings.Fields(stored)
	if lost := slices.DeleteFunc(slices.Clone(want), func(row string) bool { return slices.Contains(have, row) }); len(lost) > 0 {
		d.t.Fatalf("after %s, these rows are lost: %v", after, lost)
	}
	d.t.Logf("after %s, all %d acknowledged rows are there", after, len(want))
}

// AddVersion1Row stores a row in the form of version 1, which [Database.ExpectMigratedOnce] finds only if version 2 has migrated it.
func (d *Database) AddVersion1Row() {
	d.t.Helper()
	d.ExpectRows("INSERT INTO notes VALUES (0, 'first') ON CONFLICT DO NOTHING", "")
}

// ExpectMigratedOnce also checks that the migrations of the versions 2 and 3 have each run once.
func (d *Database) ExpectMigratedOnce() {
	d.t.Helper()
	d.ExpectRows("SELECT heading FROM notes WHERE id = 0", "first")
	d.ExpectRows("SELECT string_agg(version, ' ' ORDER BY version) FROM migrations WHERE version >= '2'", "2.0.0 3.0.0")
}
