package plugins

import (
	"errors"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/skeg-operator/skeg/test/harness"
)

func TestTheHybridExample(t *testing.T) {
	t.Parallel()
	program := filepath.Join(harness.Build(t, "./plugins/examples/hybrid"), "hybrid")
	ns := cluster.Namespace(t)
	ns.Kubectl("apply", "-f", filepath.Join(harness.Root(t), "plugins/examples/hybrid/crd.yaml"))
	ns.ExpectCondition("crd/wikis.example.skeg.dev", "Established", "True", "")
	operator := cluster.NewOperator(t, harness.OperatorOptions{Program: program, Env: []string{"SKEG_STRATEGY_DIR=" + harness.Bin(t)}})
	operator.Launch(t)
	const wiki, settings = "wiki/notes", "cm/notes-settings"
	expectRevision := func(revision int) {
		t.Helper()
		ns.Expect(wiki, harness.Fields{"/status/deployedRelease/revision": revision, "/status/conditions/[type=Ready]/status": "True"})
	}
	expectCommand := func(status int, want string, args ...string) {
		t.Helper()
		command := cluster.Command(t.Context(), program, append(args, "-n", ns.Name, "--strategy-dir", harness.Bin(t))...)
		output, err := command.CombinedOutput()
		if !errors.As(err, new(*exec.ExitError)) {
			harness.Must(t, err)
		}
		if command.ProcessState.ExitCode() != status || !strings.Contains(string(output), want) || args[0] == "diff" && strings.Contains(string(output), "upgrade") {
			t.Errorf("%q gave %v, want the status %d and %q:\n%s", args, err, status, want, output)
		}
	}

	// An extension that fails holds the install back, and is tried again with no change to the resource.
	ns.Create("{apiVersion: v1, kind: ResourceQuota, metadata: {name: none}, spec: {hard: {secrets: '0'}}}")
	ns.Patch("resourcequota/none", "{status: {hard: {secrets: '0'}, used: {secrets: '0'}}}", "status")
	harness.Eventually(t, func() error {
		if cluster.Command(t.Context(), cluster.Programs.Kubectl, "-n", ns.Name, "create", "secret", "generic", "probe", "--dry-run=server").Run() == nil {
			return errors.New("the quota is not enforced yet")
		}
		return nil
	})
	ns.Create("{apiVersion: example.skeg.dev/v1, kind: Wiki, metadata: {name: notes}, spec: {title: Notes, team: red}}")
	ns.ExpectCondition(wiki, "ExtensionFailed", "True", "Before", "exceeded quota")
	ns.ExpectEvent("ExtensionFailed", "exceeded quota")
	ns.ExpectCondition(wiki, "Ready", "False", "ReconcileError")
	ns.ExpectGone(settings)
	ns.Delete("resourcequota/none")
	ns.Expect(settings, harness.Fields{"/data/title": "Notes", "/data/language": "en", "/metadata/labels/team": "red"})
	resource := ns.ExpectCondition(wiki, "Published", "True", "", "Notes")
	password := "secret/" + harness.Field(resource, "/status/passwordSecret").(string)
	ns.Expect(password, nil)
	expectRevision(1)
	ns.Expect(wiki, harness.Fields{"/status/conditions/[type=ExtensionFailed]": nil})
	if manifest := harness.Field(resource, "/status/deployedRelease/manifest").(string); !strings.Contains(manifest, "notes-settings") || strings.Contains(manifest, "title") {
		t.Errorf("the status is not brief:\n%s", manifest)
	}

	// What only the post-renderer reads makes an upgrade, and is repaired. What it does not read makes none.
	ns.Patch(wiki, "{metadata: {labels: {hold: legal}}}")
	ns.Patch(settings, "{metadata: {labels: {team: other}}}")
	ns.Expect(settings, harness.Fields{"/metadata/labels/team": "red"})
	ns.Patch(wiki, "{spec: {team: blue}}")
	ns.Expect(settings, harness.Fields{"/metadata/labels/team": "blue"})
	expectRevision(2)
	ns.Patch("namespace/"+ns.Name, "{metadata: {labels: {language: fi}}}")
	ns.Expect(settings, harness.Fields{"/data/language": "fi"})
	expectRevision(3)
	expectCommand(0, "0 drifted", "diff")
	expectCommand(0, "0 would change", "plan")

	ns.Patch(wiki, "{metadata: {annotations: {example.skeg.dev/paused: 'true'}}, spec: {team: green}}")
	ns.ExpectCondition(wiki, "Paused", "True", "", "example.skeg.dev/paused")
	expectCommand(1, "team: green", "plan")

	ns.Delete(wiki)
	ns.ExpectCondition(wiki, "ExtensionFailed", "True", "BeforeUninstall", "hold")
	harness.Must(t, ns.Check(settings, nil))
	ns.Patch(wiki, "{metadata: {labels: {hold: null}}}")
	for _, ref := range []string{wiki, settings, password} {
		ns.ExpectGone(ref)
	}
}
