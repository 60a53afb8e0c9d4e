package refusal

import (
	"errors"
	"reflect"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	"github.com/skeg-operator/skeg/internal/inventory"
	"github.com/skeg-operator/skeg/internal/object"
)

func answer(reason metav1.StatusReason, message string) error {
	return &apierrors.StatusError{ErrStatus: metav1.Status{Reason: reason, Message: message}}
}

func stub(kind, name string) inventory.Object {
	resource := object.Resource{GroupVersionKind: schema.ParseGroupKind(kind).WithVersion("v1")}
	ref := object.Ref{Resource: resource, Namespace: "shop", Name: name}
	return inventory.Object{Ref: ref, Body: ref.Stub()}
}

var (
	errInvalid     = answer(metav1.StatusReasonInvalid, "spec: bad")
	errDenied      = answer(metav1.StatusReasonForbidden, "a webhook denied the request")
	errTaken       = answer(metav1.StatusReasonForbidden, "the webhook other denied the request: the host is taken by shop/old.")
	errNoRoom      = answer(metav1.StatusReasonForbidden, "exceeded quota")
	errForbidden   = answer(metav1.StatusReasonForbidden, `serviceaccount "runner" not found`)
	errAbsent      = answer(metav1.StatusReasonNotFound, `namespaces "shop" not found`)
	errWebhookDown = answer(metav1.StatusReasonInternalError, "failed calling webhook")

	service = stub("Service", "web")
	webhook = stub("ValidatingWebhookConfiguration.admissionregistration.k8s.io", "w")
	role    = stub("Role.rbac.authorization.k8s.io", "r")
	quota   = stub("ResourceQuota", "q")
)

func TestMayEndByWrite(t *testing.T) {
	crdOf := func(kind string) inventory.Object {
		crd := stub(object.CRDs.GroupKind().String(), "crd")
		crd.Body.Object["spec"] = map[string]any{"names": map[string]any{"kind": kind}}
		return crd
	}
	for _, c := range []struct {
		name   string
		other  inventory.Object
		extent Extent
		err    error
		want   bool
	}{
		{"the release's own webhook, even if unchanged", webhook, Nothing, errWebhookDown, true},
		{"a role mends no webhook", role, Create, errWebhookDown, false},
		{"no refusal", webhook, Create, errors.New("timeout"), false},
		{"its namespace", stub("Namespace", "shop"), Create, errAbsent, true},
		{"its namespace's labels", stub("Namespace", "shop"), Relabel, errDenied, true},
		{"its namespace, unchanged", stub("Namespace", "shop"), Nothing, errDenied, false},
		{"its namespace mends nothing invalid", stub("Namespace", "shop"), Create, errInvalid, false},
		{"another namespace", stub("Namespace", "other"), Create, errAbsent, false},
		{"its CRD", crdOf("Service"), Update, errInvalid, true},
		{"its CRD's labels", crdOf("Service"), Relabel, errInvalid, false},
		{"another CRD", crdOf("Other"), Update, errInvalid, false},
		{"an object that a denial names", stub("Service", "old"), Update, errTaken, true},
		{"that object, unchanged", stub("Service", "old"), Nothing, errTaken, false},
		{"a quota", quota, Update, errNoRoom, true},
		{"a sibling may give up its share", stub("Service", "old"), Update, errNoRoom, true},
		{"a new sibling frees nothing", stub("Service", "new"), Create, errNoRoom, false},
		{"a role", role, Update, errForbidden, true},
		{"an admission rule", webhook, Update, errDenied, true},
		{"an admission rule grants nothing", webhook, Update, errForbidden, false},
		{"an admission rule mends nothing invalid", webhook, Update, errInvalid, false},
		{"the object that the message names", stub("ServiceAccount", "runner"), Create, errForbidden, true},
		{"that object, if it exists already", stub("ServiceAccount", "runner"), Update, errForbidden, false},
		{"another of that kind", stub("ServiceAccount", "builder"), Create, errForbidden, false},
	} {
		if got := MayEndByWrite(c.other, c.extent, service, c.err); got != c.want {
			t.Errorf("%s: got %t", c.name, got)
		}
	}
}

func TestMayEndByHooks(t *testing.T) {
	job := []inventory.Object{stub("Job.batch", "migrate")}
	for _, c := range []struct {
		name  string
		err   error
		hooks []inventory.Object
		want  bool
	}{
		{"no hooks", errAbsent, nil, false},
		{"a Job may make what is absent", errAbsent, job, true},
		{"a Job may make room", errNoRoom, job, true},
		{"a Job may delete what is immutable", &BlockedError{Err: errInvalid}, job, true},
		{"a Job mends nothing invalid", errInvalid, job, false},
		{"a Job grants nothing", errForbidden, job, false},
		{"a role does", errForbidden, []inventory.Object{role}, true},
	} {
		if got := MayEndByHooks(service, c.err, c.hooks); got != c.want {
			t.Errorf("%s: got %t", c.name, got)
		}
	}
}

func TestMayEndByDeletion(t *testing.T) {
	claim := stub("PersistentVolumeClaim", "data")
	for _, c := range []struct {
		name             string
		dropped, refused inventory.Object
		err              error
		want             bool
	}{
		{"a renamed Service", stub("Service", "old"), service, errNoRoom, true},
		{"a quota", quota, service, errNoRoom, true},
		{"another kind", role, service, errNoRoom, false},
		{"data never makes way", claim, claim, errNoRoom, false},
		{"a webhook that denies", webhook, service, errDenied, true},
		{"a webhook that is down", webhook, service, errWebhookDown, true},
		{"an object that a denial names", stub("Service", "old"), service, errTaken, true},
		{"a part of a word is no name", stub("Service", "take"), service, errTaken, false},
		{"nor is the webhook's name", stub("Service", "other"), service, errTaken, false},
		{"data that a denial names", stub("PersistentVolumeClaim", "old"), service, errTaken, false},
		{"a role denies nothing", role, service, errDenied, false},
		{"an invalid object", webhook, service, errInvalid, false},
	} {
		if got := MayEndByDeletion(c.dropped, c.refused, c.err); got != c.want {
			t.Errorf("%s: got %t", c.name, got)
		}
	}
}

func parse(t *testing.T, text string) (content map[string]any) {
	t.Helper()
	if err := yaml.Unmarshal([]byte(text), &content); err != nil {
		t.Fatal(err)
	}
	return content
}

func TestExtentOf(t *testing.T) {
	live := parse(t, "{metadata: {name: a}, data: one}")
	for version, want := range map[string]Extent{
		"{metadata: {name: a, labels: {a: b}}, data: one}": Relabel,
		"{metadata: {name: a}, data: two}":                 Update,
		"{metadata: {name: a}}":                            Update,
	} {
		if got := ExtentOf(parse(t, version), live); got != want {
			t.Errorf("%s: got %d, want %d", version, got, want)
		}
	}
}

func TestWithoutAllocations(t *testing.T) {
	for _, c := range []struct{ kind, live, replacement, want string }{
		{"Service", "{clusterIP: 127.0.0.9}", "{clusterIP: 127.0.0.9}", "{}"},
		{"Service", "{clusterIP: 127.0.0.9}", "{clusterIP: 127.0.0.8}", "{clusterIP: 127.0.0.8}"},
		{"Service", "{clusterIP: None}", "{clusterIP: None}", "{clusterIP: None}"},
		{"Service", "{healthCheckNodePort: 30001}", "{ports: [{nodePort: 30001}, {nodePort: 30002}]}", "{ports: [{}, {nodePort: 30002}]}"},
		{"Other", "{clusterIP: 127.0.0.9}", "{clusterIP: 127.0.0.9}", "{clusterIP: 127.0.0.9}"},
	} {
		whole := func(spec string) map[string]any {
			return parse(t, "{apiVersion: v1, kind: "+c.kind+", spec: "+spec+"}")
		}
		replacement := whole(c.replacement)
		if got := WithoutAllocations(replacement, whole(c.live)); !reflect.DeepEqual(got, whole(c.want)) {
			t.Errorf("%+v: got %v", c, got)
		}
		if !reflect.DeepEqual(replacement, whole(c.replacement)) {
			t.Errorf("%+v: the replacement was changed", c)
		}
	}
}

func TestIsMove(t *testing.T) {
	edit := func(before, after string) Edit {
		return Edit{parse(t, "spec: {hosts: "+before+"}"), parse(t, "spec: {hosts: "+after+"}")}
	}
	for name, c := range map[string]struct {
		from, to Edit
		want     bool
	}{
		"to a new object":      {edit("[a, b]", "[a]"), Edit{After: parse(t, "spec: {host: b}")}, true},
		"to an existing one":   {edit("[a, b]", "[a]"), edit("[c]", "[b, c]"), true},
		"it is not given up":   {edit("[a, b]", "[a, b]"), edit("[]", "[b]"), false},
		"the other had it":     {edit("[a, b]", "[a]"), edit("[b]", "[b, c]"), false},
		"both get a new image": {edit("[v1]", "[v2]"), edit("[v1]", "[v2]"), false},
	} {
		if got := IsMove(c.from, c.to); got != c.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}
