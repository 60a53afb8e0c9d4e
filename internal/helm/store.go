// Package helm reads and writes release records, which are ordinary Helm Secrets. It also reads the Helm options that a resource's annotations set.
package helm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"helm.sh/helm/v3/pkg/chartutil"
	helmrelease "helm.sh/helm/v3/pkg/release"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/skeg-operator/skeg/internal/kube"
	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/recipe"
	"github.com/skeg-operator/skeg/internal/release"
)

// Store is the records of one release. It goes by nothing that it remembers.
type Store struct {
	// Client is the operator's own: records are never a tenant's to read or write.
	Client *kube.Client
	Owner  object.Owner
	Recipe *recipe.Recipe
	// Key and FleetKey are the operator's: see package hashkey.
	Key, FleetKey []byte
	MaxHistory    int
	// AcceptsAnySeal takes any seal for a true one. It is for a command that has no key, and writes nothing.
	AcceptsAnySeal bool
}

// Records are a release's records as they were read, each list oldest first.
type Records struct {
	// ResourceVersions changes with any of them. It is what the watch of [Store.Selection] gives once it has caught up.
	ResourceVersions string
	// Foreign says why the release's name cannot be this resource's. The rest is then empty.
	Foreign string
	// Deployed is the record that the objects should match, or nil. Older come before it, and Unfinished after.
	Deployed          *Record
	Older, Unfinished []*Record
	// Unreadable have nothing but their Secrets.
	Unreadable []*Record
}

// All returns every record.
func (r *Records) All() []*Record {
	all := slices.Concat(r.Unreadable, r.Older, r.Unfinished)
	if r.Deployed != nil {
		all = append(all, r.Deployed)
	}
	return all
}

// Unretired returns the older records that may list objects which are still to be pruned.
func (r *Records) Unretired() []*Record {
	return slices.DeleteFunc(slices.Clone(r.Older), func(old *Record) bool { return !old.IsUnretired() })
}

// Current returns the records whose objects may be in the cluster, oldest first.
func (r *Records) Current() []*Record {
	current := r.Unretired()
	if r.Deployed != nil {
		current = append(current, r.Deployed)
	}
	return append(current, r.Unfinished...)
}

// Halfway reports whether objects may lie between two revisions.
func (r *Records) Halfway() bool {
	history := r.revisions()
	return history.Halfway()
}

// revisions returns a history that has nothing but the deployed and the unfinished revisions.
func (r *Records) revisions() release.History {
	var history release.History
	if r.Deployed != nil {
		history.Deployed = new(r.Deployed.Revision)
	}
	for _, record := range r.Unfinished {
		history.Unfinished = append(history.Unfinished, record.Revision)
	}
	return history
}

// Orphaned reports whether a record has lost its owner and nothing else, as it does at an orphaning deletion.
// The Helm CLI drops the owner too, but it drops the inputs with it.
func (r *Records) Orphaned() bool {
	return slices.ContainsFunc(r.Current(), func(record *Record) bool {
		return record.Revision.Sealed && record.Revision.Inputs != nil && !record.Revision.Named
	})
}

const recordPrefix = "sh.helm.release.v1."

// recordView files the Secrets named sh.helm.release.v1.NAME.vN under their release. It only tells which versions are the latest.
var recordView = &kube.View{MetadataOnly: true, Guarded: true, Group: func(namespace, secret string) string {
	return namespace + "/" + secret[:max(strings.LastIndex(secret, ".v"), 0)]
}}

func recordName(release string, revision int) string {
	return fmt.Sprintf("%s%s.v%d", recordPrefix, release, revision)
}

// Selection returns the subscription to the release's records.
func (s *Store) Selection(cache *kube.Cache) kube.Selection {
	name := s.Owner.Release
	scope := &kube.Scope{Ref: cache.Collection(object.Secrets, name.Namespace), Labels: "owner=helm", View: recordView}
	return scope.In(name.Namespace, recordName(name.Name, 0))
}

// list reads the records of the release of this name in a namespace, or in all.
func (s *Store) list(ctx context.Context, namespace string) ([]*Record, error) {
	name := s.Owner.Release.Name
	text, err := s.Client.List(ctx, object.Ref{Resource: object.Secrets, Namespace: namespace}, "owner=helm,name="+name)
	var secrets corev1.SecretList
	if err == nil {
		err = json.Unmarshal(text, &secrets, helmsJSON)
	}
	if err != nil {
		return nil, fmt.Errorf("reading the release's records: %w", err)
	}
	return s.openAll(slices.DeleteFunc(secrets.Items, func(secret corev1.Secret) bool { return !strings.HasPrefix(secret.Name, recordPrefix+name+".v") })), nil
}

// maxUnsealedSize bounds the JSON of all of a release's records that have no seal. Anyone who may create Secrets can add such records.
const maxUnsealedSize = 64 << 20

// openAll returns the records in some Secrets, oldest first. Past maxUnsealedSize, the older ones with no seal count as unreadable.
func (s *Store) openAll(secrets []corev1.Secret) []*Record {
	// Their names differ only in the revision.
	slices.SortFunc(secrets, func(a, b corev1.Secret) int { return cmp.Or(len(a.Name)-len(b.Name), strings.Compare(a.Name, b.Name)) })
	records := make([]*Record, len(secrets))
	var unsealedSize int64
	for i := range slices.Backward(secrets) {
		record := s.open(&secrets[i])
		if !record.Revision.Sealed {
			unsealedSize += record.size
		}
		if !record.Revision.Sealed && unsealedSize > maxUnsealedSize {
			record = s.unopened(&secrets[i])
		}
		records[i] = record
	}
	return records
}

// CheckName returns an error if no release can have a resource's name.
func CheckName(name string) error {
	if chartutil.ValidateReleaseName(name) != nil {
		return errors.New("a Helm release's name is a DNS name of at most 53 characters; give this resource another name")
	}
	return nil
}

// Read reads the release's records from the API server.
func (s *Store) Read(ctx context.Context) (*Records, error) {
	if unusable := CheckName(s.Owner.Release.Name); unusable != nil {
		// No record can have such a name, and past 63 characters none can even be asked for.
		return &Records{Foreign: unusable.Error()}, nil //nolint:nilerr // the records are known: there are none
	}
	all, err := s.list(ctx, s.Owner.Release.Namespace)
	if err != nil {
		return nil, err
	}
	return s.arrange(all), nil
}

// arrange sorts records, given oldest first, into the deployed one and those around it.
func (s *Store) arrange(all []*Record) *Records {
	records := &Records{}
	var versions []string
	var readable []*Record
	for _, record := range all {
		versions = append(versions, record.secret.ResourceVersion)
		if record.stored == nil {
			records.Unreadable = append(records.Unreadable, record)
		} else {
			readable = append(readable, record)
		}
	}
	records.ResourceVersions = kube.JoinVersions(versions)
	if holder := s.otherHolder(all, readable); holder != "" {
		foreign := fmt.Sprintf("the release name %s in the namespace %s is already in use by %s; give this resource another name",
			s.Owner.Release.Name, s.Owner.Release.Namespace, holder)
		return &Records{ResourceVersions: records.ResourceVersions, Foreign: foreign}
	}
	at := deployedIndex(readable)
	records.Unfinished = readable[at+1:]
	if at >= 0 {
		records.Older = readable[:at]
		records.Deployed = readable[at]
	}
	return records
}

// deployedIndex finds the revision that is running, or returns -1.
func deployedIndex(records []*Record) int {
	last := func(statuses ...helmrelease.Status) int {
		for i, record := range slices.Backward(records) {
			if slices.Contains(statuses, record.stored.Info.Status) {
				return i
			}
		}
		return -1
	}
	at := last(helmrelease.StatusDeployed)
	if at < 0 {
		// Helm marks the old revision superseded before it marks the new one deployed.
		at = last(helmrelease.StatusSuperseded)
	}
	if last(helmrelease.StatusUninstalling, helmrelease.StatusUninstalled) > at {
		return -1
	}
	return at
}

// otherHolder names the other resource or chart that the records belong to, if there is one.
func (s *Store) otherHolder(all, readable []*Record) string {
	var other string
	for _, record := range all {
		if record.Revision.Named {
			return ""
		}
		if owner := metav1.GetControllerOfNoCopy(record.secret); owner != nil {
			other = fmt.Sprintf("the %s %s", owner.Kind, owner.Name)
		}
	}
	if other != "" || len(readable) == 0 {
		return other
	}
	if last := readable[len(readable)-1]; last.stored.Chart.Name() != s.Recipe.Name && !last.Revision.Sealed {
		return "a release of the chart " + last.stored.Chart.Name()
	}
	return ""
}

// History returns what planning needs of the records.
func (s *Store) History(records *Records) release.History {
	history := records.revisions()
	history.Foreign = records.Foreign
	history.Unprotected = slices.ContainsFunc(records.Current(), func(record *Record) bool { return !record.Revision.Inputs.IsComplete() })
	if records.Deployed != nil {
		hasSpareRecords := len(records.Unreadable) > 0 || len(s.excess(records.Older)) > 0
		needsPruning := hasSpareRecords || s.HasLeftovers(records)
		history.NeedsPruning = needsPruning && history.Deployed.AtGateSince.IsZero() || s.isMislabelled(records.Deployed)
	}
	if fallback := records.Fallback(); fallback != nil {
		history.Fallback = new(fallback.Revision)
	}
	return history
}

// HasLeftovers reports whether there may be objects to prune from before the deployed revision.
func (s *Store) HasLeftovers(records *Records) bool {
	return slices.ContainsFunc(records.Older, (*Record).IsUnretired) || records.Deployed != nil && s.WayBackOf(records.Deployed).ToPrune != ""
}

// excess returns the older records that are past maxHistory.
func (s *Store) excess(older []*Record) []*Record {
	return older[:max(len(older)-(s.MaxHistory-1), 0)]
}

// Locate finds the namespace of a cluster-scoped resource's release, which stays where it was first
// made. Any tenant could put a record into its own namespace, so one without a seal counts only in
// the likely namespaces. With no record at all, the first of those is the place for a new release.
func (s *Store) Locate(ctx context.Context, watched, likely []string) (string, error) {
	if CheckName(s.Owner.Release.Name) != nil {
		return likely[0], nil
	}
	named := map[string]bool{}
	for _, namespace := range slices.Concat(watched, slices.DeleteFunc(slices.Clone(likely), func(namespace string) bool {
		return slices.Contains(watched, "") || slices.Contains(watched, namespace)
	})) {
		records, err := s.list(ctx, namespace)
		if err != nil && !apierrors.IsForbidden(err) {
			return "", err
		}
		for _, record := range records {
			if record.Revision.Sealed {
				return record.secret.Namespace, nil
			}
			named[record.secret.Namespace] = named[record.secret.Namespace] || record.Revision.Named
		}
	}
	return likely[max(slices.IndexFunc(likely, func(namespace string) bool { return named[namespace] }), 0)], nil
}

// Lists reports whether any revision of a release in another namespace has an object in its manifest.
func (s *Store) Lists(ctx context.Context, other types.NamespacedName, key object.Key) (bool, error) {
	records, err := s.list(ctx, other.Namespace)
	for _, record := range records {
		// A manifest that cannot be parsed lists nothing.
		objects, _ := object.Parse(record.Output.Manifest)
		for _, listed := range objects {
			if listed.GroupVersionKind().GroupKind() == key.GroupKind && listed.GetName() == key.Name && listed.GetNamespace() == key.Namespace {
				return true, nil
			}
		}
	}
	return false, err
}
