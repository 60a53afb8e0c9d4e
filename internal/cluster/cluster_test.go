package cluster

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"pgregory.net/rapid"

	"github.com/skeg-operator/skeg/test/property"
)

func TestPathsParseBack(t *testing.T) {
	word := func(t *rapid.T, label string, choices ...string) string {
		return rapid.SampledFrom(choices).Draw(t, label)
	}
	property.Check(t, func(t *rapid.T) {
		ref := Ref{
			Resource:  Resource{GroupVersionKind: schema.GroupVersionKind{Group: word(t, "group", "", "a.io"), Version: "v1"}, Plural: word(t, "plural", "pods", "namespaces")},
			Namespace: word(t, "namespace", "", "shop", "namespaces"), Name: word(t, "name", "", "web", "namespaces"),
		}
		ref.Namespaced = ref.Namespace != ""
		if got, ok := ParsePath(ref.Path()); !ok || got != ref {
			t.Fatalf("%s parsed as %+v, %v", ref.Path(), got, ok)
		}
	})
	for _, path := range []string{"/version", "/api/v1", "/apis/apps/v1", "/api/v1/namespaces/a/pods/b/log"} {
		if ref, ok := ParsePath(path); ok {
			t.Errorf("%s parsed as %+v", path, ref)
		}
	}
}

func TestDigestFollowsContentAndOwnershipOnly(t *testing.T) {
	const object = `{"kind":"Secret","metadata":{"name":"a","uid":"u","resourceVersion":"1","labels":{"l":"x"},"managedFields":[` +
		`{"manager":"me","time":"noon","fieldsV1":{"f:spec":{}}},{"manager":"kcm","subresource":"status","fieldsV1":{"f:status":{}}}]},` +
		`"spec":{"n":1},"status":{"ready":false}}`
	digest := func(text string) uint64 {
		snapshot, err := parseSnapshot(Secrets, []byte(text))
		if err != nil {
			t.Fatal(err)
		}
		return snapshot.Digest
	}
	for edit, counts := range map[[2]string]bool{
		{`"1"`, `"2"`}: false, {"false", "true"}: false, {"noon", "night"}: false, {"kcm", "other"}: false, {`"kind":"Secret",`, ""}: false,
		{`"n":1`, `"n":2`}: true, {`"x"`, `"y"`}: true, {`"u"`, `"v"`}: true, {`"me"`, `"you"`}: true, {"f:spec", "f:data"}: true,
	} {
		if changed := digest(object) != digest(strings.Replace(object, edit[0], edit[1], 1)); changed != counts {
			t.Errorf("replacing %s with %s changed the digest: %v", edit[0], edit[1], changed)
		}
	}
}

func TestFeedNeverGoesBackInTime(t *testing.T) {
	notified := 0
	f := &feed{
		scope: Scope{View: &View{}}, working: true, groups: map[string][]*Snapshot{}, deleted: map[string]string{},
		subscribers: map[string][]*Subscription{"ns/a": {{notify: func() { notified++ }}}},
	}
	at := func(version string, digest uint64) *Snapshot {
		return &Snapshot{Namespace: "ns", Name: "a", ResourceVersion: version, Digest: digest}
	}
	for _, step := range []struct {
		name     string
		do       func()
		holds    string
		notified int
	}{
		{"an event", func() { _ = f.Add(at("9", 1)) }, "9", 1},
		{"an event that changes only the status", func() { _ = f.Update(at("10", 1)) }, "10", 1},
		{"the response to a write", func() { f.store(at("12", 2)) }, "12", 1},
		{"an event from before that write", func() { _ = f.Update(at("11", 3)) }, "12", 1},
		{"the event of that write", func() { _ = f.Update(at("12", 2)) }, "12", 1},
		{"a deletion", func() { _ = f.Delete(at("14", 2)) }, "", 2},
		{"a response from before the deletion", func() { f.store(at("13", 2)) }, "", 2},
		{"the response to creating it again", func() { f.store(at("16", 4)) }, "16", 2},
		{"a deletion from before that", func() { _ = f.Delete(at("15", 2)) }, "16", 2},
	} {
		step.do()
		holds := ""
		if cached, _ := f.get("ns/a"); len(cached) > 0 {
			holds = cached[0].ResourceVersion
		}
		if holds != step.holds || notified != step.notified {
			t.Fatalf("after %s: holds %q after %d notices, want %q after %d", step.name, holds, notified, step.holds, step.notified)
		}
	}
}
