package helm

import (
	"strconv"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"helm.sh/helm/v3/pkg/chart"
	helmrelease "helm.sh/helm/v3/pkg/release"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/recipe"
	"github.com/skeg-operator/skeg/internal/release"
)

const (
	deployed   = helmrelease.StatusDeployed
	superseded = helmrelease.StatusSuperseded
	failed     = helmrelease.StatusFailed
)

type statuses = []helmrelease.Status

func newStore() *Store {
	name := types.NamespacedName{Namespace: "ns", Name: "app"}
	return &Store{
		Owner: object.Owner{
			Release:  name,
			Resource: name,
			Kind:     schema.GroupVersionKind{Group: "example.com", Version: "v1", Kind: "App"},
			UID:      "uid",
		},
		Recipe:     recipe.New(chartNamed("app"), "app", recipe.Settings{}),
		Key:        []byte("key"),
		FleetKey:   []byte("key"),
		MaxHistory: 3,
	}
}

func chartNamed(name string) *chart.Chart {
	return &chart.Chart{Metadata: &chart.Metadata{Name: name}}
}

// recordsWith returns the operator's own records, numbered from 1.
func recordsWith(all ...helmrelease.Status) []*Record {
	var records []*Record
	for i, status := range all {
		records = append(records, &Record{
			Revision: release.Revision{Number: i + 1, Sealed: true, Named: true, Inputs: &release.Inputs{Data: &release.Data{}}},
			secret:   &corev1.Secret{},
			stored:   &helmrelease.Release{Info: &helmrelease.Info{Status: status}, Chart: chartNamed("app")},
		})
	}
	return records
}

func numbersOf(records ...*Record) []int {
	var numbers []int
	for _, record := range records {
		if record != nil {
			numbers = append(numbers, record.Revision.Number)
		}
	}
	return numbers
}

func expect[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestWhichRecordsAreDeployedAndCurrent(t *testing.T) {
	tests := []struct {
		name     string
		statuses statuses
		index    int
		current  []int
	}{
		{"none", nil, -1, nil},
		{"a failed install", statuses{failed}, -1, []int{1}},
		{"a finished upgrade", statuses{superseded, deployed}, 1, []int{2}},
		{"an upgrade that is not pruned yet", statuses{superseded, deployed, deployed}, 2, []int{2, 3}},
		{"a failed upgrade", statuses{failed, deployed, failed}, 1, []int{2, 3}},
		{"the Helm CLI between two writes", statuses{superseded, superseded, helmrelease.StatusPendingUpgrade}, 1, []int{2, 3}},
		{"deployed outranks a later superseded", statuses{deployed, superseded}, 0, []int{1, 2}},
		{"an uninstall under way", statuses{superseded, helmrelease.StatusUninstalling}, -1, []int{1, 2}},
		{"an install after --keep-history", statuses{helmrelease.StatusUninstalled, deployed}, 1, []int{2}},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			all := recordsWith(test.statuses...)
			expect(t, deployedIndex(all), test.index)
			expect(t, numbersOf(newStore().arrange(all).Current()...), test.current)
		})
	}
}

func TestOtherHolder(t *testing.T) {
	tests := []struct {
		name       string
		revision   release.Revision
		controller string
		chart      string
		want       string
	}{
		{"the resource's own", release.Revision{Named: true}, "App", "renamed", ""},
		{"another resource's", release.Revision{}, "Database", "app", "the Database app"},
		{"the Helm CLI's, of this chart", release.Revision{}, "", "app", ""},
		{"the Helm CLI's, of another chart", release.Revision{}, "", "other", "a release of the chart other"},
		{"sealed, from before the chart was renamed", release.Revision{Sealed: true}, "", "other", ""},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			all := recordsWith(deployed)
			all[0].Revision = test.revision
			all[0].stored.Chart = chartNamed(test.chart)
			if test.controller != "" {
				all[0].secret.OwnerReferences = []metav1.OwnerReference{{Kind: test.controller, Name: "app", Controller: new(true)}}
			}
			expect(t, newStore().otherHolder(all, all), test.want)
		})
	}
}

func TestOrphaned(t *testing.T) {
	inputs := &release.Inputs{}
	tests := []struct {
		name   string
		status helmrelease.Status
		first  release.Revision
		want   bool
	}{
		{"it has its owner", deployed, release.Revision{Sealed: true, Inputs: inputs, Named: true}, false},
		{"it has lost only its owner", deployed, release.Revision{Sealed: true, Inputs: inputs}, true},
		{"helm test has written it", deployed, release.Revision{Sealed: true}, false},
		{"it has no seal", deployed, release.Revision{Inputs: inputs}, false},
		{"it is retired", superseded, release.Revision{Sealed: true, Inputs: inputs}, false},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			all := recordsWith(test.status, deployed)
			all[0].Revision = test.first
			expect(t, newStore().arrange(all).Orphaned(), test.want)
		})
	}
}

func TestHistory(t *testing.T) {
	type summary struct {
		Deployed, Fallback, Unfinished int
		NeedsPruning, Unprotected      bool
	}
	atGate := func(r *Record) { r.Revision.AtGateSince = time.Unix(1, 0) }
	noInputs := func(r *Record) { r.Revision.Inputs = nil }
	unreadable := func(r *Record) { r.stored = nil }
	type changes = map[int]func(*Record)
	tests := []struct {
		name     string
		statuses statuses
		// changes are by the revision's number.
		changes changes
		want    summary
	}{
		{"at rest", statuses{superseded, superseded, deployed}, nil, summary{Deployed: 3}},
		{"a failed upgrade", statuses{deployed, failed}, nil, summary{Deployed: 1, Unfinished: 1}},
		{"past maxHistory", statuses{superseded, superseded, superseded, deployed}, nil, summary{Deployed: 4, NeedsPruning: true}},
		{"not retired", statuses{deployed, deployed}, nil, summary{Deployed: 2, NeedsPruning: true}},
		{"unreadable", statuses{superseded, deployed}, changes{1: unreadable}, summary{Deployed: 2, NeedsPruning: true}},
		{"at the health gate", statuses{deployed, deployed}, changes{2: atGate}, summary{Deployed: 2, Fallback: 1}},
		{"twice at the health gate", statuses{deployed, deployed, deployed}, changes{2: atGate, 3: atGate}, summary{Deployed: 3, Fallback: 1}},
		{"a retired record is no fallback", statuses{superseded, deployed}, changes{2: atGate}, summary{Deployed: 2}},
		{"another program's record", statuses{deployed}, changes{1: noInputs}, summary{Deployed: 1, Unprotected: true}},
		{"such a record, retired", statuses{superseded, deployed}, changes{1: noInputs}, summary{Deployed: 2}},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			all := recordsWith(test.statuses...)
			for number, change := range test.changes {
				change(all[number-1])
			}
			store := newStore()
			history := store.History(store.arrange(all))
			got := summary{
				Deployed:     history.Deployed.Number,
				Unfinished:   len(history.Unfinished),
				NeedsPruning: history.NeedsPruning,
				Unprotected:  history.Unprotected,
			}
			if history.Fallback != nil {
				got.Fallback = history.Fallback.Number
			}
			expect(t, got, test.want)
		})
	}
}

func TestExcess(t *testing.T) {
	older := recordsWith(superseded, superseded, superseded)
	for maxHistory, want := range map[int][]int{1: {1, 2, 3}, 3: {1}, 4: nil, 10: nil} {
		t.Run(strconv.Itoa(maxHistory), func(t *testing.T) {
			store := &Store{MaxHistory: maxHistory}
			expect(t, numbersOf(store.excess(older)...), want)
		})
	}
}
