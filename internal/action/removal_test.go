package action

import (
	"errors"
	"testing"

	"github.com/skeg-operator/skeg/internal/apply"
	"github.com/skeg-operator/skeg/internal/config"
	"github.com/skeg-operator/skeg/internal/fate"
	"github.com/skeg-operator/skeg/internal/inventory"
	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/release"
)

func TestUnwantedObjects(t *testing.T) {
	type entry struct {
		Name      string
		Origin    fate.Origin
		NamedOnly bool
	}
	a, b, data := configMap("a"), configMap("b"), claim("data")
	retained := []object.Ref{data.Ref}
	tests := []struct {
		name    string
		removal removal
		hooks   []inventory.Object
		request Request
		want    []entry
	}{
		{name: "last first", removal: removal{recorded: []inventory.Object{a, b}}, want: []entry{{"b", fate.Revision, false}, {"a", fate.Revision, false}}},
		{name: "a record outranks the status", removal: removal{recorded: []inventory.Object{a}, reported: []inventory.Object{a}}, want: []entry{{"a", fate.Revision, false}}},
		{name: "data that only the status lists", removal: removal{reported: []inventory.Object{a, data}}, want: []entry{{"data", fate.Adopted, true}, {"a", fate.Revision, true}}},
		{name: "such data of a deployed release", removal: removal{reported: []inventory.Object{data}}, request: Request{WasDeployed: true}, want: []entry{{"data", fate.Revision, true}}},
		{name: "what a replaced attempt has adopted", removal: removal{toPrune: inventory.Formers{{Object: a}}}, want: []entry{{"a", fate.Adopted, false}}},
		{name: "or made", removal: removal{toPrune: inventory.Formers{{Object: a, Origin: fate.Attempt}}}, want: []entry{{"a", fate.Attempt, false}}},
		{name: "of hooks only their data", hooks: []inventory.Object{a, data}, want: []entry{{"data", fate.EarlierHook, false}}},
		{name: "retained data stays", request: Request{Retained: retained}},
		{name: "unless the watch deletes data", request: Request{Retained: retained, Data: config.Data{DeleteWhenDeleted: true}}, want: []entry{{"data", fate.Revision, true}}},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			var got []entry
			for _, u := range test.removal.unwantedObjects(test.hooks, &test.request) {
				got = append(got, entry{u.Object.Ref.Name, u.Origin, u.NamedOnly})
			}
			expect(t, got, test.want)
		})
	}
}

func TestMayStay(t *testing.T) {
	recorded := apply.Unwanted{Object: configMap("a"), Origin: fate.Revision}
	hook := apply.UnwantedHook(configMap("a"))
	hookData := apply.UnwantedHook(claim("a"))
	going := removal{namespaceGoing: true}
	tests := []struct {
		name         string
		removal      removal
		unwanted     apply.Unwanted
		err          error
		impersonates bool
		stays, warn  bool
	}{
		{name: "an object of the release", unwanted: recorded, err: errForbidden, impersonates: true},
		{name: "the account goes with its namespace", removal: going, unwanted: recorded, err: errForbidden, impersonates: true, stays: true, warn: true},
		{name: "the operator's own role does not", removal: going, unwanted: recorded, err: errForbidden},
		{name: "another error", removal: going, unwanted: hook, err: errors.New("down"), impersonates: true},
		{name: "a hook's object", unwanted: hook, err: errForbidden, stays: true},
		{name: "a hook's data", unwanted: hookData, err: errForbidden, stays: true},
		{name: "a hook's data that may have an owner", removal: removal{data: release.Data{Unknown: true}}, unwanted: hookData, err: errForbidden},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			stays, warn := test.removal.mayStay(test.unwanted, test.err, test.impersonates)
			if stays != test.stays || warn != test.warn {
				t.Errorf("got %t, %t, want %t, %t", stays, warn, test.stays, test.warn)
			}
		})
	}
}
