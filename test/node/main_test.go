//go:build node && linux

package node_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/skeg-operator/skeg/internal/version"
	"github.com/skeg-operator/skeg/test/harness"
	"github.com/skeg-operator/skeg/test/node"
	"github.com/skeg-operator/skeg/test/node/postgres"
	"github.com/skeg-operator/skeg/test/ship/sample"
)

// repository is where the manifests' and the scaffolds' images are found, since the registry mirrors docker.io.
const repository = node.Registry + "/skeg-operator"

var (
	cluster *node.Node
	// sampleImage is the one that `make image` writes.
	sampleImage = repository + "/skeg-sample:" + version.Version()
)

// A test whose operator watches every Website runs alone. The others run together.
func TestMain(m *testing.M) {
	node.Main(m, prepare, func(t harness.T, n *node.Node) {
		cluster = n
		cluster.In(t, "").Apply(sample.Read(t, "config/crd/bases/demo.skeg.dev_websites.yaml"))
		sample.Push(t, node.Built, repository, version.Version(), "skeg", "skeg-sample")
	})
}

func prepare(t harness.T, built string) {
	root, bin := harness.Root(t), filepath.Join(built, "bin")
	harness.Exec(t, root, "go", "mod", "download")
	sample.Make(t, built, "image")
	harness.Must(t, os.RemoveAll(filepath.Join(built, "work")))
	postgres.Prepare(t, built)
	harness.Must(t, os.CopyFS(bin, os.DirFS(harness.Build(t, "./cmd/skeg", "./cmd/skeg-sdk", "./cmd/skeg-strategy-dry-run-hash", "./test/node/webhook"))))
	for _, tool := range []string{"helm-operator", "operator-sdk", "kustomize"} {
		harness.Exec(t, bin, "cp", harness.Tool(t, tool), ".")
	}
}
