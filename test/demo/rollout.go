package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/skeg-operator/skeg/test/harness"
)

const policyName = "skeg-policy"

// impatience is the policy that spares the audience the sample's ten minutes.
func impatience(healthTimeout string) string {
	return "- {group: demo.skeg.dev, kind: Website, upgrade: {healthTimeout: " + healthTimeout + "}, rollout: {soak: 1s}}"
}

const fleet = `
{apiVersion: demo.skeg.dev/v1alpha1, kind: Website, metadata: {name: preview, labels: {tier: canary}}}
---
{apiVersion: demo.skeg.dev/v1alpha1, kind: Website, metadata: {name: shop}}`

// rollOut gives the operator a bad chart, and then a good one, as two upgrades of its image would.
func (s terminal) rollOut(cluster *harness.Cluster, operator *harness.Operator) {
	heading("A fleet of three, with one canary, and a policy that shortens the waits")
	s.kubectl("create", "configmap", policyName, "--from-literal=policy.yaml="+impatience("8s"))
	s.Create(fleet)
	for _, name := range []string{"preview", "shop"} {
		s.ExpectCondition("website/"+name, "Ready", "True", "")
	}
	s.kubectl("get", "websites")

	heading("A new chart names an image that does not exist: it stops at the canary, which is rolled back")
	operator.Stop(s.t)
	s.upgradeOperator(operator, s.nextVersion(cluster, "0.2.0", "{{ .Values.image | quote }}", harness.Unpullable+"web:2"))
	s.ExpectCondition("website/preview", "UpToDate", "False", "RolledBack")
	s.ExpectCondition("website/shop", "UpToDate", "False", "Halted")
	s.ExpectCondition(website, "UpToDate", "False", "Halted")
	s.ExpectEvent("RollbackSuccessful")
	s.skeg(operator, 1, "rollout", "status")

	heading("The next chart is sound, and goes through")
	operator.Stop(s.t)
	// On a busy machine, even a sound chart may need more than a few seconds.
	s.Patch("configmap/"+policyName, "{data: {policy.yaml: "+harness.JSON(impatience("10m"))+"}}")
	s.upgradeOperator(operator, s.nextVersion(cluster, "0.2.1", "{{ .Values.image | quote }}", "{{ .Values.image | quote }}\n          workingDir: /tmp"))
	for _, name := range []string{"preview", "shop", "hello"} {
		s.Expect("website/"+name, harness.Fields{"/status/deployedRelease/chartVersion": "0.2.1", "/status/conditions/[type=UpToDate]/status": "True"})
	}
	s.skeg(operator, 0, "rollout", "status")
}

// nextVersion copies the sample with one change to its Deployment, and returns the copy's watches file.
func (s terminal) nextVersion(cluster *harness.Cluster, version, old, changed string) string {
	dir := cluster.TempDir(s.t)
	harness.Must(s.t, os.CopyFS(filepath.Join(dir, "helm-charts"), os.DirFS("helm-charts")))
	files := map[string]string{}
	for name, replacer := range map[string]*strings.Replacer{
		"watches.yaml":                                  strings.NewReplacer(),
		"helm-charts/website/Chart.yaml":                strings.NewReplacer("\nversion: 0.1.0", "\nversion: "+version),
		"helm-charts/website/templates/deployment.yaml": strings.NewReplacer(old, changed),
	} {
		text, err := os.ReadFile(name)
		harness.Must(s.t, err)
		files[name] = replacer.Replace(string(text))
	}
	return filepath.Join(harness.WriteFiles(s.t, dir, files), "watches.yaml")
}

func (s terminal) upgradeOperator(operator *harness.Operator, watchesFile string) {
	operator.WatchesFile = watchesFile
	s.skeg(operator, 1, "plan", "-A")
	fmt.Println("$ skeg run &")
	operator.Start(s.t)
}
