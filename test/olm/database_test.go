//go:build node && linux

package olm

import (
	"strings"
	"testing"

	"github.com/skeg-operator/skeg/test/harness"
	"github.com/skeg-operator/skeg/test/node"
	"github.com/skeg-operator/skeg/test/node/postgres"
	"github.com/skeg-operator/skeg/test/ship/sample"
)

// The operator goes from a version that has only the chart 1.0.0 to the sample's, which takes the database through 2.0.0 to 3.0.0.
func TestADatabaseKeepsEveryRowThroughAnUpgradeOfItsOperator(t *testing.T) {
	needOLM(t)
	postgres.PushImages(t, cluster)
	const images = node.Registry + "/postgres-operator"
	dir := postgres.CopySample(t)
	publish := func(version, watches string) {
		harness.WriteFiles(t, dir, map[string]string{"watches.yaml": watches})
		harness.Exec(t, dir, "make", "IMAGE_TAG_BASE="+images, "VERSION="+version,
			"docker-build", "docker-push", "catalog", "bundle-build", "bundle-push", "catalog-build", "catalog-push")
	}
	last := sample.Read(t, "samples/postgres-operator/watches.yaml")
	first, _, _ := strings.Cut(last, "  olderCharts:")
	publish("0.1.0", strings.NewReplacer("helm-charts/postgres", "helm-charts/postgres-1.0.0", "2.x || 3.x", "1.x").Replace(first))
	publish("0.3.0", last)

	db := postgres.NewDatabase(t, cluster)
	system := cluster.Namespace(t)
	system.Create(`{apiVersion: operators.coreos.com/v1alpha1, kind: CatalogSource, metadata: {name: postgres},
  spec: {sourceType: grpc, image: "` + images + `-catalog:v0.1.0"}}`)
	system.Create(`{apiVersion: operators.coreos.com/v1, kind: OperatorGroup, metadata: {name: postgres}, spec: {targetNamespaces: [` + db.Name + `]}}`)
	system.Create(`{apiVersion: operators.coreos.com/v1alpha1, kind: Subscription, metadata: {name: postgres},
  spec: {name: postgres-operator, source: postgres, sourceNamespace: ` + system.Name + `}}`)
	system.Expect("csv/postgres-operator.v0.1.0", harness.Fields{"/status/phase": "Succeeded"})
	db.CreateResource("storage: 1Gi")
	db.ExpectVersion("1.0.0")
	db.AddVersion1Row()
	db.KeepWriting()
	db.ExpectEveryRow("the install")
	server := db.Get(postgres.Server).GetUID()

	system.Patch("catalogsource/postgres", `{spec: {image: "`+images+`-catalog:v0.3.0"}}`)
	system.Expect("csv/postgres-operator.v0.3.0", harness.Fields{"/status/phase": "Succeeded"})
	db.ExpectVersion("3.0.0")
	db.ExpectEveryRow("an upgrade of the operator under OLM")
	db.ExpectMigratedOnce()
	harness.Must(t, db.Check(postgres.Server, harness.Fields{"/metadata/uid": string(server)}))
}
