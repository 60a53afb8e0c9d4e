package ship

import (
	"crypto/tls"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/skeg-operator/skeg/test/harness"
	"github.com/skeg-operator/skeg/test/ship/node"
	"github.com/skeg-operator/skeg/test/ship/sample"
)

func TestKustomizeDeploysTheImage(t *testing.T) {
	kubelet := node.Start(t, cluster, image)
	system := cluster.In(t, "skeg-system")
	system.Kubectl("apply", "--server-side", "--kustomize", filepath.Join(harness.Root(t), "config", "default"))
	operator := kubelet.Running(t, image)

	ns := cluster.Namespace(t)
	sample.Install(t, ns)
	ns.Kubectl("wait", "--for=condition=Ready", sample.Website)
	columns := strings.Fields(ns.Kubectl("get", sample.Website))
	want := strings.Fields("NAME READY DRIFTED REVISION CHART UP-TO-DATE AGE hello True False 1 0.1.0 True")
	if diff := cmp.Diff(want, columns[:len(columns)-1]); diff != "" {
		t.Errorf("kubectl get (-want +got):\n%s", diff)
	}
	system.Expect("lease/skeg", harness.Fields{"/spec/holderIdentity": harness.Containing(operator.Pod.Name)})
	system.Expect("secret/skeg-hash-key", nil)
	sample.Repair(t, ns)

	t.Run("metrics need a reader's token", func(t *testing.T) {
		reader, err := cluster.ServiceAccount(t.Context(), ns.Name, "reader")
		harness.Must(t, err)
		stranger, err := cluster.ServiceAccount(t.Context(), ns.Name, "stranger")
		harness.Must(t, err)
		system.Kubectl("create", "clusterrolebinding", "reader", "--clusterrole=skeg-metrics-reader", "--user="+reader.Name)
		scrape(t, operator, "", http.StatusUnauthorized)
		scrape(t, operator, stranger.Config.BearerToken, http.StatusForbidden)
		metrics := harness.ParseMetrics(t, scrape(t, operator, reader.Config.BearerToken, http.StatusOK))
		// A series that only a fault brings about is in the manual, like all others.
		known := sample.Read(t, "docs/operating.md") + scrape(t, operator, reader.Config.BearerToken, http.StatusOK)
		used := regexp.MustCompile(`skeg_\w+`).FindAllString(sample.Read(t, "config/grafana/skeg.json")+sample.Read(t, "config/prometheus/rules.yaml"), -1)
		for _, name := range used {
			if !regexp.MustCompile(`\b` + name + `\b`).MatchString(known) {
				t.Errorf("the dashboard or an alert uses the unknown metric %s", name)
			}
		}
		for _, strategy := range harness.Strategies {
			if metrics.Sum("skeg_drift_corrections_total", "result=corrected", "strategy="+strategy) == 0 {
				t.Errorf("no correction is counted for %s", strategy)
			}
		}
	})

	// Any page is text, whatever it looks like to YAML.
	const page = "a: b\n---\nkind: Secret\n\t\"{{ .Values }}\" é\\"
	ns.Patch(sample.Website, harness.JSON(map[string]any{"spec": map[string]any{"pages": map[string]string{"true": page}}}))
	ns.Expect("configmap/hello-pages", harness.Fields{"/data/true": page})
	ns.Expect(sample.Website, harness.Fields{"/status/deployedRelease/revision": 2})

	sample.Uninstall(ns)
	sample.ExpectNothingForbidden(t, cluster, operator)
	system.Delete("deployment/skeg-controller-manager")
	kubelet.ExpectIdle(t)
}

func scrape(t *testing.T, operator *node.Container, token string, status int) string {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, "https://"+operator.Address("metrics")+"/metrics", nil)
	harness.Must(t, err)
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	// The operator signs its own certificate.
	client := http.Client{Transport: &http.Transport{DisableKeepAlives: true, TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}}
	response, err := client.Do(request)
	harness.Must(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	harness.Must(t, err)
	if response.StatusCode != status {
		t.Fatalf("got %s, want %d: %.200s", response.Status, status, body)
	}
	return string(body)
}

func TestCSVForAllNamespaces(t *testing.T) {
	system := cluster.Namespace(t)
	useCSV(t, system, "", cluster.Namespace(t))
}

func TestCSVForItsOwnNamespace(t *testing.T) {
	system, other := cluster.Namespace(t), cluster.Namespace(t)
	sample.Create(t, other)
	operator := useCSV(t, system, system.Name, system)

	harness.Must(t, other.Check(sample.Website, harness.Fields{"/status": harness.YAML("{observedGeneration: -1}"), "/metadata/finalizers": nil}))
	other.Delete(sample.Website)
	canI := cluster.Command(t.Context(), cluster.Programs.Kubectl, "auth", "can-i", "get", "secrets", "--namespace="+other.Name, "--as="+operator.User.Name)
	if answer, _ := canI.Output(); strings.TrimSpace(string(answer)) != "no" {
		t.Errorf("may the operator read another namespace's Secrets? %q", answer)
	}
}

// deployCSV deploys the bundle as OLM does for an OperatorGroup with the target namespace, which is
// empty for all. It returns the Deployment's reference.
func deployCSV(t *testing.T, system *harness.Namespace, target string) string {
	t.Helper()
	type permissions []struct {
		ServiceAccountName string
		Rules              []rbacv1.PolicyRule
	}
	var csv struct {
		Spec struct {
			Install struct {
				Spec struct {
					Permissions, ClusterPermissions permissions
					Deployments                     []struct {
						Name string
						Spec map[string]any
					}
				}
			}
		}
	}
	harness.Must(t, yaml.Unmarshal([]byte(sample.Read(t, "bundle/manifests/skeg.clusterserviceversion.yaml")), &csv))
	install := csv.Spec.Install.Spec

	grant := func(namespace string, all permissions) {
		for _, p := range all {
			account, err := cluster.ServiceAccount(t.Context(), system.Name, p.ServiceAccountName)
			harness.Must(t, err)
			harness.Must(t, cluster.Grant(t.Context(), account, namespace, p.Rules...))
		}
	}
	grant("", install.ClusterPermissions)
	grant(target, install.Permissions)
	deployment := install.Deployments[0]
	harness.Must(t, unstructured.SetNestedField(deployment.Spec, target, "template", "metadata", "annotations", "olm.targetNamespaces"))
	system.Create(fmt.Sprintf(`{apiVersion: apps/v1, kind: Deployment, metadata: {name: %s}, spec: %s}`, deployment.Name, harness.JSON(deployment.Spec)))
	return "deployment/" + deployment.Name
}

// useCSV deploys the bundle, takes a Website through its life in ns, and stops the operator.
func useCSV(t *testing.T, system *harness.Namespace, target string, ns *harness.Namespace) *node.Container {
	t.Helper()
	deployment := deployCSV(t, system, target)
	kubelet := node.Start(t, cluster, image)
	operator := kubelet.Running(t, image)
	sample.Install(t, ns)
	sample.Repair(t, ns)
	sample.Uninstall(ns)
	sample.ExpectNothingForbidden(t, cluster, operator, "horizontalpodautoscalers")
	system.Delete(deployment)
	kubelet.ExpectIdle(t)
	return operator
}
