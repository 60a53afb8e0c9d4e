package scaffold_test

import (
	"io"
	"log"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/crane"
	"github.com/google/go-containerregistry/pkg/registry"

	"github.com/skeg-operator/skeg/test/harness"
)

func TestBundleAndCatalogOfAHelmProject(t *testing.T) {
	t.Parallel()
	p := newProject(t, "bundled")
	p.sdk("init", "--plugins", "helm", "--domain", "example.com", "--helm-chart", testdata(t, "shop"), "--base-image", "example.com/ubi:9")
	p.has("Dockerfile", "FROM example.com/ubi:9\n", `vendor="example.com"`)
	p.bundle("catalog", "VERSION=0.9.0")
	csv := p.bundle("catalog", "VERSION=0.10.0", "CHANNELS=stable,fast", "KUSTOMIZE="+harness.Tool(t, "kustomize"))
	contains(t, csv, "containerImage: example.com/bundled:v0.10.0", `"name": "shop-sample"`, "- shops/finalizers", "- leases", "Shop is a release of the shop chart.",
		"relatedImages:\n  - image: shop:1\n", "features.operators.openshift.io/disconnected")
	p.has("bundle/tests/scorecard/config.yaml", "basic-check-spec")

	// Secrets are granted only where the operator watches, and what has no namespace is granted cluster-wide.
	install := harness.Decode(t, csv)[0]
	for field, want := range map[string]map[string]bool{
		"permissions":        {"secrets": true, "deployments": true, "shops": true, "clusterrolebindings": false},
		"clusterPermissions": {"secrets": false, "deployments": false, "shops": false, "clusterrolebindings": true, "namespaces": true, "customresourcedefinitions": true},
	} {
		rules := harness.JSON(harness.Field(install, "/spec/install/spec/"+field))
		for resource, granted := range want {
			if strings.Contains(rules, `"`+resource+`"`) != granted {
				t.Errorf("are %s in %s? It should be %t:\n%s", resource, field, granted, rules)
			}
		}
	}

	p.bundle("catalog", "VERSION=0.11.0", "CHANNEL=candidate")
	p.has("catalog/bundled/package.yaml", "defaultChannel: stable", "- name: bundled.v0.10.0\n  replaces: bundled.v0.9.0\n  skipRange: <0.10.0\nname: stable\n",
		"name: fast", "entries:\n- name: bundled.v0.11.0\n  skipRange: <0.11.0\nname: candidate")
	p.bundle("catalog", "VERSION=0.11.0", "CHANNELS=fast,4.10", "DEFAULT_CHANNEL=fast")
	p.has("catalog/bundled/package.yaml", "defaultChannel: fast", `name: "4.10"`)
	p.has("catalog/bundled/v0.10.0.yaml", "image: example.com/bundled-bundle:v0.10.0")
	p.has("catalog.Dockerfile", "catalog")
}

func TestABundleNamesItsImagesByDigest(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	defer server.Close()
	host, pinned := server.Listener.Addr().String(), []string{}
	for _, name := range []string{"operator", "web"} {
		image, err := crane.Image(map[string][]byte{name: nil})
		harness.Must(t, err)
		harness.Must(t, crane.Push(image, host+"/"+name+":1"))
		digest, err := image.Digest()
		harness.Must(t, err)
		pinned = append(pinned, host+"/"+name+"@"+digest.String())
	}
	p := newProject(t, "pinned")
	p.sdk("init", "--helm-chart", writeChart(t, "web", map[string]string{
		"templates/pod.yaml": "{apiVersion: v1, kind: Pod, metadata: {name: web}, spec: {containers: [{name: web, image: '" + host + "/web:1'}]}}",
	}))
	contains(t, p.bundle("bundle", "IMG="+host+"/operator:1", "USE_IMAGE_DIGESTS=true"), "- image: "+pinned[0], "- image: "+pinned[1], "value: "+pinned[1])
}
