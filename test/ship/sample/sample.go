// Package sample builds the sample operator with the Makefile, and plays an admin's steps against
// it, however it was deployed.
package sample

import (
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/skeg-operator/skeg/test/harness"
	"github.com/skeg-operator/skeg/test/ship/node"
)

// The sample's custom resource, and the Deployment that it gets.
const (
	Website    = "website/hello"
	Deployment = "deployment/hello-web"
)

// Run runs a program in a directory, and returns its output. A calling make's variables and
// flags do not reach it.
func Run(t harness.T, dir, program string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir = dir
	cmd.Env = slices.DeleteFunc(cmd.Environ(), func(variable string) bool { return strings.HasPrefix(variable, "MAKEFLAGS=") })
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, output)
	}
	return string(output)
}

// Make runs make for this machine, writing to dist, with the compiled packages of an ordinary build.
func Make(t harness.T, dist string, args ...string) {
	t.Helper()
	Run(t, harness.Root(t), "make", append([]string{"DIST=" + dist, "ARCHES=" + runtime.GOARCH, "RELEASE_FLAGS=-buildvcs=false"}, args...)...)
}

// Read returns a file of the checkout.
func Read(t harness.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(harness.Root(t), path))
	harness.Must(t, err)
	return string(content)
}

// Create creates the sample's Website.
func Create(t harness.T, ns *harness.Namespace) {
	t.Helper()
	ns.Create(Read(t, "config/samples/demo_v1alpha1_website.yaml"))
}

// Install creates the Website under the restricted Pod Security profile, and waits until it is
// Ready. That needs a node.
func Install(t harness.T, ns *harness.Namespace) {
	t.Helper()
	ns.Patch("namespace/"+ns.Name, `{metadata: {labels: {pod-security.kubernetes.io/enforce: restricted}}}`)
	Create(t, ns)
	ns.ExpectCondition(Website, "Ready", "True", "")
	ns.ExpectCondition(Website, "Drifted", "False", "InSync")
}

// Repair edits an object under each strategy, and waits for what that strategy does about it.
func Repair(t harness.T, ns *harness.Namespace) {
	t.Helper()
	const image = "/spec/template/spec/containers/[name=web]/image"
	declared := harness.Field(ns.Expect(Deployment, nil), image)
	ns.Edit(Deployment, `{spec: {replicas: 3, template: {spec: {containers: [{name: web, image: edited}]}}}}`)
	ns.Patch("service/hello-web", `{spec: {sessionAffinity: ClientIP, selector: {app.kubernetes.io/name: edited}}}`)
	ns.Patch("configmap/hello-pages", `{data: {added.html: edited}}`)
	ns.Delete("networkpolicy/hello-web")

	ns.Expect(Deployment, harness.Fields{image: declared, "/spec/replicas": 3})
	ns.Expect("service/hello-web", harness.Fields{"/spec/selector/app.kubernetes.io~1name": "website", "/spec/sessionAffinity": "ClientIP"})
	ns.Expect("configmap/hello-pages", harness.Fields{"/data/added.html": nil, "/data/index.html": harness.Containing("Hello")})
	ns.Expect("networkpolicy/hello-web", nil)
	ns.ExpectEvent("DriftCorrected", "hello-web")
	ns.ExpectCondition(Website, "Drifted", "False", "InSync")
}

// Uninstall deletes the Website, and waits until its objects and its release are gone.
func Uninstall(ns *harness.Namespace) {
	ns.Delete(Website)
	for _, ref := range []string{
		Website, Deployment, "service/hello-web", "serviceaccount/hello-web", "configmap/hello-pages",
		"networkpolicy/hello-web", "secret/sh.helm.release.v1.hello.v1",
	} {
		ns.ExpectGone(ref)
	}
}

// ExpectNothingForbidden checks that the operator's roles have been enough for every request that
// it has made, bar those on the optional resources.
func ExpectNothingForbidden(t *testing.T, cluster *harness.Cluster, operator *node.Container, optional ...string) {
	t.Helper()
	requests, err := cluster.Requests(operator.User)
	harness.Must(t, err)
	made := 0
	for _, request := range requests {
		if request.Time.Before(operator.Started) {
			continue
		}
		made++
		if request.Code == http.StatusForbidden && !slices.Contains(optional, request.Resource) {
			t.Errorf("the operator's roles forbid %s", request)
		}
	}
	if made == 0 {
		t.Errorf("%s made no request", operator.User.Name)
	}
}
