package kube

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/types"

	"github.com/skeg-operator/skeg/internal/object"
)

func TestDigestFollowsContentAndOwnershipOnly(t *testing.T) {
	const secret = `{"kind":"Secret","metadata":{"name":"a","uid":"u","resourceVersion":"1","labels":{"l":"x"},"managedFields":[` +
		`{"manager":"me","time":"noon","fieldsV1":{"f:spec":{}}},{"manager":"kcm","subresource":"status","fieldsV1":{"f:status":{}}}]},` +
		`"spec":{"n":1},"status":{"ready":false}}`
	digest := func(text string) uint64 {
		snapshot, err := parseSnapshot(object.Secrets, []byte(text))
		if err != nil {
			t.Fatal(err)
		}
		return snapshot.Digest
	}
	for edit, counts := range map[[2]string]bool{
		{`"1"`, `"2"`}: false, {"false", "true"}: false, {"noon", "night"}: false, {"kcm", "other"}: false, {`"kind":"Secret",`, ""}: false,
		{`"n":1`, `"n":2`}: true, {`"x"`, `"y"`}: true, {`"u"`, `"v"`}: true, {`"me"`, `"you"`}: true, {"f:spec", "f:data"}: true,
	} {
		if changed := digest(secret) != digest(strings.Replace(secret, edit[0], edit[1], 1)); changed != counts {
			t.Errorf("replacing %s with %s changed the digest: %v", edit[0], edit[1], changed)
		}
	}
}

func TestOnlyAListTakesAWatchCacheBackInTime(t *testing.T) {
	notified := 0
	f := newWatchCache(Scope{View: &View{}}, nil)
	f.subscribe("ns/a", &Subscription{notify: func() { notified++ }})
	f.settle(working)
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
		{"a list after a restore of etcd", func() { _ = f.Replace([]any{at("5", 1)}, "6") }, "5", 3},
		{"an event after that list", func() { _ = f.Update(at("7", 2)) }, "7", 4},
		{"a list from before the object was made", func() { _ = f.Replace(nil, "3") }, "", 5},
		{"the response to creating it once more", func() { f.store(at("4", 1)) }, "4", 5},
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

func TestAnEditThatNobodyHasSubscribedToNamesItsRelease(t *testing.T) {
	var edited []string
	objects := NewObjects(nil, []string{"chart"}, func(release types.NamespacedName) bool { return release.Name != "foreign" },
		func(release types.NamespacedName) { edited = append(edited, release.Name) })
	version := func(name, version, managers string) *Snapshot {
		text := fmt.Sprintf(`{"metadata":{"name":%[1]q,"resourceVersion":%q,"annotations":{%q:%[1]q},"managedFields":[{"manager":"helm-operator"}%[4]s]}}`,
			name, version, object.ReleaseNameAnnotation, managers)
		snapshot, err := parseSnapshot(object.Secrets, []byte(text))
		if err != nil {
			t.Fatal(err)
		}
		return snapshot
	}
	const person, controller = `,{"manager":"person"}`, `,{"manager":"controller","subresource":"status"}`
	f := newWatchCache(*objects.Selection(object.Ref{Resource: object.Secrets}).Scope, nil)
	f.subscribe("/followed", &Subscription{notify: func() {}})

	_ = f.Replace([]any{
		version("listed", "1", person), version("followed", "1", person), version("foreign", "1", person), version("running", "1", controller), version("later", "1", ""),
	}, "1")
	_ = f.Update(version("later", "2", person))
	_ = f.Update(version("later", "3", person+controller))
	if want := []string{"listed", "later"}; !slices.Equal(edited, want) {
		t.Errorf("heard of %v, want %v", edited, want)
	}
}
