package scaffold_test

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/skeg-operator/skeg/internal/version"
	"github.com/skeg-operator/skeg/test/harness"
)

func TestConvertAStockProject(t *testing.T) {
	t.Parallel()
	p := newProject(t, "stock")
	p.run(harness.Tool(t, "operator-sdk"), "init", "--plugins=helm", "--domain=stock.example.com", "--group=web", "--version=v1", "--kind=Site")
	p.replace("Dockerfile", "ENV HOME", "LABEL mine=true\nENV HOME")
	p.replace("Makefile", "$(HELM_OPERATOR) run", "$(HELM_OPERATOR) run --zap-devel")
	p.replace("watches.yaml", "  chart: helm-charts/site\n", "  chart: helm-charts/site # mine\n  overrideValues:\n    image.tag: mine\n")
	p.refuses("run `skeg-sdk edit`", "create", "api", "--kind", "Wiki")

	before := p.files()
	p.sdk("edit")
	after := p.files()
	lost := map[string][]string{}
	for name, content := range before {
		for line := range strings.Lines(content) {
			if !strings.Contains(after[name], line) {
				lost[name] = append(lost[name], strings.Fields(line)[0])
			}
		}
	}
	if diff := cmp.Diff(map[string][]string{"Dockerfile": {"FROM"}, "Makefile": {"run:", "$(HELM_OPERATOR)"}}, lost); diff != "" {
		t.Errorf("other lines were changed than expected:\n%s", diff)
	}
	p.has("Dockerfile", "FROM "+version.Image()+"\n")
	p.has("watches.yaml", "image.tag: mine\n  # upgrade:\n", "\n  # rollout:", "\n  # drift:\n")
	if got := p.make("--dry-run", "--no-print-directory", "run"); got != "skeg run --zap-devel\n" {
		t.Errorf("make run would do %q", got)
	}
	contains(t, p.sdk("edit"), "Nothing to change")
	p.unchangedSince(after)

	p.sdk("create", "api", "--kind", "Outlet", "--helm-chart", testdata(t, "shop"))
	p.sdk("edit", "--rbac")
	kustomize := "KUSTOMIZE=" + harness.Tool(t, "kustomize")
	p.env = []string{"PATH=" + filepath.Dir(cluster.Programs.Kubectl) + ":" + os.Getenv("PATH")}
	p.make("deploy", kustomize)
	ns := cluster.Namespace(t)
	p.applySamples(ns)
	p.start("")
	ns.ExpectCondition("site/site-sample", "Drifted", "False", "InSync")
	contains(t, ns.Kubectl("get", "site"), "DRIFTED")
	installsAndRepairs(ns, "outlet", "outlet-sample")
	// The stock Makefile would ask questions the first time.
	p.run(harness.Tool(t, "operator-sdk"), "generate", "kustomize", "manifests", "--interactive=false")
	contains(t, p.bundle("bundle", kustomize), "kind: Outlet", "kind: Site")
}

func TestConvertKeepsABaseImageThatIsNeeded(t *testing.T) {
	t.Parallel()
	p := newProject(t, "stock")
	p.write("PROJECT", "{version: '3', layout: [helm.sdk.operatorframework.io/v1]}")
	p.write("watches.yaml", "[]")
	const dockerfile = "FROM example.com/helm-operator:v1\r\nRUN microdnf update\r\n"
	p.write("Dockerfile", dockerfile)
	contains(t, p.sdk("edit"), "Warning: `make run` does not start Skeg", "keeps its base image")
	p.has("Dockerfile", dockerfile, "COPY --from="+version.Image()+" /usr/local/bin/ /usr/local/bin/\r\n")
}

func TestConvertTheOldHybridLayout(t *testing.T) {
	t.Parallel()
	p := newProject(t, "old")
	p.write("PROJECT", "{version: '3', repo: example.com/old, layout: [hybrid.helm.sdk.operatorframework.io/v1-alpha], plugins: {manifests.sdk.operatorframework.io/v2: {}}}")
	p.write("watches.yaml", "[]")
	p.write("Dockerfile", "FROM ubi\n")
	p.write("config/rbac/role.yaml", "rules: []\n")
	p.write("main.go", "package main\n")
	p.refuses("skeg.AddToManager(mgr", "edit")
	p.write("main.go", "package main\nimport \"github.com/skeg-operator/skeg\"\n")
	p.sdk("edit")
	p.has("PROJECT", "layout:\n- helm.sdk.operatorframework.io/v1\n", "hybrid: true")
	p.has("Dockerfile", "skeg-strategy-*")
	p.has("config/rbac/role.yaml", "[secrets]")
}

func TestAsAnExternalPluginOfKubebuilder(t *testing.T) {
	t.Parallel()
	kubebuilder := filepath.Join(harness.Build(t, "sigs.k8s.io/kubebuilder/v4"), "kubebuilder")
	plugins := t.TempDir()
	harness.Must(t, os.MkdirAll(filepath.Join(plugins, "skeg.dev", "v1"), 0o755))
	harness.Must(t, os.Symlink(skegSDK(t), filepath.Join(plugins, "skeg.dev", "v1", "skeg.dev")))
	external, direct := newProject(t, "shop"), newProject(t, "shop")
	external.env = []string{"EXTERNAL_PLUGINS_PATH=" + plugins}

	contains(t, external.run(kubebuilder, "init", "--plugins", "skeg.dev/v1", "--help"), "--helm-chart-repo", "Write an operator project")
	output, _ := external.try(kubebuilder, "init", "--plugins", "skeg.dev/v1", "--helm-chart", "./missing")
	contains(t, output, "no such file")
	if files := slices.Collect(maps.Keys(external.files())); len(files) != 1 {
		t.Errorf("the failure left %q", files)
	}

	first := []string{"init", "--plugins", "skeg.dev/v1", "--domain", "example.com", "--helm-chart", testdata(t, "shop"), "--values", testdata(t, "ingress.yaml")}
	second := []string{"create", "api", "--group", "web", "--version", "v1", "--kind", "Blog"}
	for _, args := range [][]string{first, second, {"edit", "--rbac"}} {
		external.run(kubebuilder, args...)
		direct.sdk(args...)
	}
	external.sdk("edit")
	external.unchangedSince(direct.files())
	direct.has("PROJECT", "layout:\n- helm.sdk.operatorframework.io/v1\n")
}
