package rbac

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chart/loader"
	"helm.sh/helm/v3/pkg/chartutil"
	rbacv1 "k8s.io/api/rbac/v1"
	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"

	"github.com/skeg-operator/skeg/internal/recipe"
	"github.com/skeg-operator/skeg/test/property"
)

const (
	manage = " create,delete,get,list,patch,update,watch"
	roles  = "rbac.authorization.k8s.io"
)

func doc(apiVersion, kind, rest string) string {
	return fmt.Sprintf("\n---\napiVersion: %s\nkind: %s\nmetadata:\n  name: {{ .Release.Name }}\n%s\n", apiVersion, kind, rest)
}

func when(condition, text string) string { return "{{ if " + condition + " }}" + text + "{{ end }}" }

func chartOf(t *testing.T, template string, more map[string]string) *chart.Chart {
	t.Helper()
	contents := map[string]string{"Chart.yaml": "{apiVersion: v2, name: c, version: 1.0.0}", "templates/all.yaml": template}
	maps.Copy(contents, more)
	var files []*loader.BufferedFile
	for name, content := range contents {
		files = append(files, &loader.BufferedFile{Name: name, Data: []byte(content)})
	}
	c, err := loader.LoadFiles(files)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func valuesOf(t *testing.T, texts ...string) (files []Values) {
	t.Helper()
	for i, text := range texts {
		content, err := chartutil.ReadValues([]byte(text))
		if err != nil {
			t.Fatal(err)
		}
		files = append(files, Values{Name: fmt.Sprint("file", i), Content: content})
	}
	return files
}

// summary has a line for each resource: "group/resource[name] verbs".
func summary(result Result) (lines []string) {
	for _, section := range result.Sections {
		for _, r := range section.Rules {
			for _, target := range slices.Concat(r.Resources, r.NonResourceURLs) {
				if len(r.APIGroups) > 0 {
					target = r.APIGroups[0] + "/" + target
				}
				if len(r.ResourceNames) > 0 {
					target += fmt.Sprint(r.ResourceNames)
				}
				lines = append(lines, target+" "+strings.Join(r.Verbs, ","))
			}
		}
	}
	return lines
}

func TestDerive(t *testing.T) {
	const crd = "# Geese.\n{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: x}, spec: {group: a.io, names: {kind: Goose, plural: flock}}}"
	for name, c := range map[string]struct {
		template    string
		files       map[string]string
		values      []string
		overrides   map[string]any
		apiVersions []string
		want        []string
		warning     string
	}{
		"built-in kinds": {
			template: doc("v1", "Endpoints", "") + doc("networking.k8s.io/v1", "NetworkPolicy", "") + doc("storage.k8s.io/v1", "StorageClass", ""),
			want:     []string{"/endpoints" + manage, "networking.k8s.io/networkpolicies" + manage, "storage.k8s.io/storageclasses" + manage},
		},
		"a current Kubernetes": {
			template: when(`semverCompare ">=1.30" .Capabilities.KubeVersion.Version`, doc("v1", "Service", "")),
			want:     []string{"/services" + manage},
		},
		"a kind from crds/": {
			template: doc("a.io/v1", "Goose", ""), files: map[string]string{"crds/goose.yaml": crd},
			want: []string{"a.io/flock" + manage, "apiextensions.k8s.io/customresourcedefinitions create,get,list,watch"},
		},
		"an unknown kind behind a capability": {
			template: when(`.Capabilities.APIVersions.Has "b.io/v1"`, doc("b.io/v1", "Gateway", "")), apiVersions: []string{"b.io/v1"},
			want: []string{"b.io/gateways" + manage}, warning: "Gateway.b.io is not built into",
		},
		"hooks, but not tests": {
			template: doc("batch/v1", "Job", "  annotations: {helm.sh/hook: pre-delete}") + doc("v1", "Pod", "  annotations: {helm.sh/hook: test}"),
			want:     []string{"batch/jobs create,delete,get,list,watch"},
		},
		"values files, alone and together": {
			template: when(".Values.a", when(".Values.b", doc("v1", "Service", ""))+when("not .Values.b", doc("v1", "Pod", ""))) + when("not .Values.a", doc("v1", "LimitRange", "")),
			values:   []string{"a: true", "b: true"},
			want:     []string{"/limitranges" + manage, "/pods" + manage, "/services" + manage},
		},
		"overrides beat values": {
			template: when(".Values.a", doc("v1", "Service", "")), values: []string{"a: true"}, overrides: map[string]any{"a": ""},
			warning: "only renders with other values: Service;",
		},
		"a subchart": {
			files: map[string]string{"charts/s/Chart.yaml": "{apiVersion: v2, name: s, version: 1.0.0}", "charts/s/templates/a.yaml": doc("v1", "Service", "")},
			want:  []string{"/services" + manage},
		},
		"lookups, wherever they are": {
			template: `{{ define "x" }}{{ if false }}{{ else }}{{ (lookup "apps/v1" "DaemonSet" "" "").items }}{{ end }}{{ end }}` +
				`{{/* lookup "v1" "Pod" "" "" */}}{{ range lookup "v1" "Node" "" "" }}{{ end }}`,
			want: []string{"/nodes get,list,watch", "apps/daemonsets get,list,watch"},
		},
		"a computed lookup": {template: `{{ $_ := lookup "v1" .Release.Name "" "" }}`, warning: "c/templates/all.yaml looks up a kind that it computes"},
		"what a role grants, by name only where the name is fixed": {
			template: doc(roles+"/v1", "ClusterRole", `rules:
- {apiGroups: [""], resources: [configmaps], resourceNames: [fixed], verbs: [get]}
- {apiGroups: [""], resources: [pods], resourceNames: [{{ .Release.Namespace | sha256sum }}x], verbs: [get]}
- {nonResourceURLs: [/metrics], verbs: [get]}`) + doc(roles+"/v1", "RoleBinding", "roleRef: {kind: ClusterRole, name: {{ .Release.Name }} }"),
			want: []string{roles + "/clusterroles" + manage, roles + "/rolebindings" + manage, "/configmaps[fixed] get", "/pods get", "/metrics get"},
		},
		"a binding to a role from elsewhere": {
			template: doc(roles+"/v1", "RoleBinding", "roleRef: {kind: ClusterRole, name: view}"),
			want:     []string{roles + "/rolebindings" + manage, roles + "/clusterroles[view] bind"}, warning: "binds the role view",
		},
		"an aggregated role": {
			template: doc(roles+"/v1", "ClusterRole", "aggregationRule: {clusterRoleSelectors: []}"),
			want:     []string{roles + "/clusterroles" + manage, roles + "/clusterroles escalate"}, warning: "any permission",
		},
		"a wildcard": {
			template: doc(roles+"/v1", "Role", `rules: [{apiGroups: [a.io], resources: [geese], verbs: ["*"]}]`),
			want:     []string{roles + "/roles" + manage, "a.io/geese *"}, warning: "wildcard",
		},
	} {
		t.Run(name, func(t *testing.T) {
			result, err := Derive(Input{Chart: chartOf(t, c.template, c.files), Values: valuesOf(t, c.values...), Settings: recipe.Settings{Fixed: c.overrides}, APIVersions: c.apiVersions})
			if err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(c.want, summary(result)); diff != "" {
				t.Error(diff)
			}
			if warnings := strings.Join(result.Warnings, "\n"); (warnings == "") != (c.warning == "") || !strings.Contains(warnings, c.warning) {
				t.Errorf("got the warnings %q, want %q", warnings, c.warning)
			}
		})
	}
}

func TestRequiredValues(t *testing.T) {
	c := chartOf(t, `{{ $_ := required "set a" .Values.a }}{{ if .Values.bad }}{{ fail "bad is set" }}{{ end }}`, nil)
	for _, test := range []struct {
		values            []string
		failure, required string
	}{
		{failure: "--values: execution error at (c/templates/all.yaml:1:9): set a"},
		{values: []string{"b: 1"}, failure: "with file0"},
		{values: []string{"a: 1", "bad: true"}, failure: "with file1"},
		{values: []string{"a: 1", "b: 1"}, required: "file0"},
		{values: []string{"b: 1", "a: 1"}, required: "file1"},
	} {
		result, err := Derive(Input{Chart: c, Values: valuesOf(t, test.values...)})
		if test.failure != "" && (err == nil || !strings.Contains(err.Error(), test.failure)) ||
			test.failure == "" && (err != nil || result.Required.Name != test.required) {
			t.Errorf("with %q: got %+v, %v", test.values, result.Required, err)
		}
	}
}

func TestWrittenRulesAllowExactlyWhatWasAskedFor(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		word := rapid.OneOf(rapid.SampledFrom([]string{"a", "b", "*", "no", "1e3", "a, b", "x\n- y", "#"}), rapid.StringN(1, 4, -1))
		words := func(minimum int) []string { return rapid.SliceOfN(word, minimum, 2).Draw(t, "words") }
		want := permissions{}
		for range rapid.IntRange(0, 4).Draw(t, "rules") {
			want.add(rbacv1.PolicyRule{APIGroups: words(0), Resources: words(0), ResourceNames: words(0), NonResourceURLs: words(0), Verbs: words(1)})
		}
		var parsed []rbacv1.PolicyRule
		if err := yaml.UnmarshalStrict([]byte(Format(Section{"Why.", want.rules()})), &parsed); err != nil {
			t.Fatal(err)
		}
		got := permissions{}
		for _, r := range parsed {
			got.add(r)
		}
		if !maps.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}

func TestAStatefulSetNeedsItsPodsClaimsAndStorageClasses(t *testing.T) {
	result, err := Derive(Input{Chart: chartOf(t, doc("apps/v1", "StatefulSet", "spec: {volumeClaimTemplates: [{metadata: {name: data}}]}"), nil)})
	result.Sections = append(result.Sections, result.Storage)
	for _, want := range []string{"/pods delete,list,watch", "/persistentvolumeclaims get,list,patch,watch", "storage.k8s.io/storageclasses get,list,watch"} {
		if err != nil || !slices.Contains(summary(result), want) {
			t.Errorf("%q is not in %q (%v)", want, summary(result), err)
		}
	}
}

func TestReach(t *testing.T) {
	in := func(namespace string) string { return doc("v1", "ConfigMap", "  namespace: "+namespace) }
	for template, want := range map[string]Reach{
		in("{{ .Release.Namespace }}"):                         {},
		in("kube-system"):                                      {LeavesNamespace: true},
		in("{{ .Values.other | default .Release.Namespace }}"): {LeavesNamespace: true, Named: []string{"monitoring"}},
	} {
		result, err := Derive(Input{Chart: chartOf(t, template, nil), Values: valuesOf(t, "other: monitoring")})
		if err != nil || result.Reach.LeavesNamespace != want.LeavesNamespace || !slices.Equal(result.Reach.Named, want.Named) {
			t.Errorf("%s: got %+v (%v), want %+v", template, result.Reach, err, want)
		}
	}
}
