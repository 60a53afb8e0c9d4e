//go:build linux

package postgres

import (
	_ "embed"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/skeg-operator/skeg/test/controlplane"
	"github.com/skeg-operator/skeg/test/harness"
	"github.com/skeg-operator/skeg/test/node"
)

// The sample's image, and one whose server exits at once.
const (
	Image    = "docker.io/library/postgres:18.1"
	Crashing = "docker.io/library/postgres:crashing"
)

// condaPackage is what both are made of.
const condaPackage = "postgresql=18"

const prefix = node.Built + "/postgres"

//go:embed entrypoint.sh
var entrypoint string

// Prepare copies the server and its client to the directory that the node gets.
func Prepare(t harness.T, built string) {
	installed, err := controlplane.FromConda(t.Context(), "postgresql-18", condaPackage)
	harness.Must(t, err)
	target := filepath.Join(built, "postgres")
	harness.WriteFiles(t, target, map[string]string{"entrypoint.sh": entrypoint, "passwd": "postgres:x:999:999::/tmp:/bin/sh\n", "installed": installed})
	files := []string{"lib/plpgsql.so", "lib/dict_snowball.so", "share/timezonesets", "share/tsearch_data", "share/extension", "share/zoneinfo/UTC"}
	for _, pattern := range []string{"share/*.sql", "share/*.sample", "share/*.bki", "share/*.txt"} {
		matches, err := fs.Glob(os.DirFS(installed), pattern)
		harness.Must(t, err)
		files = append(files, matches...)
	}
	for _, program := range []string{"bin/postgres", "bin/initdb", "bin/psql", "bin/pg_isready"} {
		files = append(files, program)
		for _, library := range node.Libraries(filepath.Join(installed, program)) {
			if name, isOwn := strings.CutPrefix(filepath.Clean(library), installed+"/"); isOwn {
				files = append(files, name)
			}
		}
	}
	files = slices.Compact(slices.Sorted(slices.Values(files)))
	harness.Exec(t, installed, "cp", append([]string{"--recursive", "--dereference", "--parents", "--target-directory=" + target}, files...)...)
}

// PushImages makes [Image] and [Crashing] of what [Prepare] has copied.
func PushImages(t harness.T, n *node.Node) {
	image := node.Image{Prefix: prefix, Files: map[string]string{"/etc/passwd": prefix + "/passwd"}}
	// The programs look for their files where conda has installed them.
	installed, err := os.ReadFile(prefix + "/installed")
	harness.Must(t, err)
	image.Links = map[string]string{string(installed): "/usr/local"}
	image.Config = v1.Config{Entrypoint: []string{"sh", "/usr/local/entrypoint.sh"}, StopSignal: "SIGINT"}
	n.Push(t, Image, image)
	image.Config.Entrypoint = []string{"false"}
	n.Push(t, Crashing, image)
}

// CopySample returns a copy of the sample's project.
func CopySample(t *testing.T) string {
	dir := filepath.Join(t.TempDir(), "postgres-operator")
	harness.Must(t, os.CopyFS(dir, os.DirFS(filepath.Join(harness.Root(t), "samples", "postgres-operator"))))
	return dir
}
