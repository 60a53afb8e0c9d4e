package ship

import (
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/crane"
	"github.com/google/go-containerregistry/pkg/registry"

	"github.com/skeg-operator/skeg/test/harness"
	"github.com/skeg-operator/skeg/test/ship/node"
	"github.com/skeg-operator/skeg/test/ship/sample"
)

// pushStrategy serves an image with a copy of dry-run-hash, called strict, from a registry that wants a password.
func pushStrategy(t *testing.T) (host, reference string) {
	t.Helper()
	store := registry.New(registry.Logger(log.New(io.Discard, "", 0)))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if user, password, _ := r.BasicAuth(); user != "puller" || password != "open-sesame" {
			w.Header().Set("WWW-Authenticate", `Basic realm="strategies"`)
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		store.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	program, err := os.ReadFile(filepath.Join(image.Root, "usr/local/bin/skeg-strategy-dry-run-hash"))
	harness.Must(t, err)
	content, err := crane.Image(map[string][]byte{"opt/skeg-strategy-strict": program})
	harness.Must(t, err)
	digest, err := content.Digest()
	harness.Must(t, err)
	host = server.Listener.Addr().String()
	harness.Must(t, crane.Push(content, host+"/strict:1", crane.WithAuth(&authn.Basic{Username: "puller", Password: "open-sesame"})))
	return host, host + "/strict@" + digest.String()
}

// An admin adds a strategy and a policy to the vendor's image, which runs on a read-only root.
func TestAStrategyFromAnImage(t *testing.T) {
	host, reference := pushStrategy(t)
	wrongDigest := host + "/strict@sha256:" + strings.Repeat("0", 64)
	system := cluster.Namespace(t)
	login := fmt.Sprintf(`{"auths": {%q: {"username": "puller", "password": "open-sesame"}}}`, host)
	system.Create("{apiVersion: v1, kind: Secret, metadata: {name: login}, type: kubernetes.io/dockerconfigjson, stringData: {.dockerconfigjson: '" + login + "'}}")
	deployment := deployCSV(t, system, system.Name)
	system.Patch("serviceaccount/skeg-controller-manager", "{imagePullSecrets: [{name: login}]}")
	system.Kubectl("set", "env", deployment, "SKEG_STRATEGY_IMAGES="+wrongDigest+","+reference)
	system.Kubectl("patch", deployment, "--patch", `{"spec": {"strategy": {"type": "Recreate", "rollingUpdate": null}}}`)
	harness.Eventually(t, func() error {
		if pods := system.List("pod", ""); len(pods) != 1 || !strings.Contains(harness.JSON(pods[0].Object), reference) {
			return fmt.Errorf("%d pods wait, want only the one with the images", len(pods))
		}
		return nil
	})
	kubelet := node.Start(t, cluster, image)
	kubelet.Running(t, image)
	sample.Install(t, system)

	system.Create(`{apiVersion: v1, kind: ConfigMap, metadata: {name: skeg-policy}, data: {policy.yaml: "[{group: demo.skeg.dev, kind: Website,
  drift: {rules: [{match: {kind: Service}, strategy: strict}, {match: {kind: NetworkPolicy}, strategy: unpulled}]}}]"}}`)
	system.ExpectCondition(sample.Website, "Drifted", "Unknown", "StrategyUnavailable", "unpulled", wrongDigest)
	system.Patch("service/hello-web", "{spec: {sessionAffinity: ClientIP}}")
	system.Expect("service/hello-web", harness.Fields{"/spec/sessionAffinity": "None"})
	system.ExpectEvent("DriftCorrected", "strict")

	sample.Uninstall(system)
	system.Delete(deployment)
	kubelet.ExpectIdle(t)
}
