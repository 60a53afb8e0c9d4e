// Package sample builds the sample operator with the Makefile, and plays an admin's steps against
// it, however it was deployed.
package sample

import (
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"

	"github.com/skeg-operator/skeg/test/harness"
)

// The sample's custom resource, and the Deployment that it gets.
const (
	Website    = "website/hello"
	Deployment = "deployment/hello-web"
)

// Make runs make in the checkout, writing to dist.
func Make(t harness.T, dist string, args ...string) {
	t.Helper()
	MakeIn(t, harness.Root(t), append(args, "DIST="+dist)...)
}

// MakeIn runs make for this machine, with the compiled packages of an ordinary build.
func MakeIn(t harness.T, dir string, args ...string) {
	t.Helper()
	harness.Exec(t, dir, "make", append(args, "ARCHES="+runtime.GOARCH, "RELEASE_FLAGS=-buildvcs=false")...)
}

// Read returns a file of the checkout.
func Read(t harness.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(harness.Root(t), path))
	harness.Must(t, err)
	return string(content)
}

// Push copies archives that the Makefile has written to a repository.
func Push(t harness.T, dist, repository, version string, names ...string) {
	t.Helper()
	MakeIn(t, harness.Root(t), "push", "DIST="+dist, "REPOSITORY="+repository, "VERSION="+version, "IMAGES="+strings.Join(names, " "))
}

// Manual returns the commands in one section of a page of the manual.
func Manual(t harness.T, page, heading string) string {
	t.Helper()
	_, section, _ := strings.Cut(Read(t, page), "\n## "+heading+"\n")
	section, _, _ = strings.Cut(section, "\n## ")
	var script string
	for _, block := range regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllStringSubmatch(section, -1) {
		script += block[1]
	}
	if script == "" {
		t.Fatalf("%s has no commands under %q", page, heading)
	}
	return script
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

// ExpectAutoscalerHasItsWay checks the outcome of the policy in docs/olm.md: the autoscaler's request
// stays through the repair of another edit.
func ExpectAutoscalerHasItsWay(ns *harness.Namespace) {
	const web = "/spec/template/spec/containers/[name=web]"
	declared := harness.Field(ns.Get(Deployment), web+"/image")
	ns.Edit(Deployment, `{spec: {template: {spec: {containers: [{name: web, image: edited}]}}}}`)
	ns.Expect(Deployment, harness.Fields{web + "/image": declared, web + "/resources/requests/memory": "30Mi"})
}

// ExpectStrictService checks that a strategy reverts an edit of the Service that the sample's own would leave.
func ExpectStrictService(ns *harness.Namespace, strategy string) {
	ns.Patch("service/hello-web", "{spec: {sessionAffinity: ClientIP}}")
	ns.Expect("service/hello-web", harness.Fields{"/spec/sessionAffinity": "None"})
	ns.ExpectEvent("DriftCorrected", strategy)
}
