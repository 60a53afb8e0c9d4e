package helm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"

	helmrelease "helm.sh/helm/v3/pkg/release"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/skeg-operator/skeg/internal/kube"
	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/release"
	"github.com/skeg-operator/skeg/internal/render"
	"github.com/skeg-operator/skeg/internal/values"
)

// ErrTooLarge is in the error for a release whose record does not fit into a Secret.
var ErrTooLarge = errors.New("the release is too large for a Secret")

// put writes a record: over the Secret that an earlier version of it is in, or else as a new one.
// The metadata is taken from marks. It returns the Secret as stored.
func (s *Store) put(ctx context.Context, stored *helmrelease.Release, marks metav1.ObjectMeta, attached attachments) (*corev1.Secret, error) {
	secret, err := secretOf(stored)
	if err != nil {
		return nil, err
	}
	attached.addTo(secret.Data)
	if size := len(secret.Data[recordKey]) + len(attached.wayBack); size > corev1.MaxSecretSize {
		return nil, fmt.Errorf("%w: its record has %d bytes, and the limit is %d (1 MiB); leave files out of the chart with .helmignore, or split it",
			ErrTooLarge, size, corev1.MaxSecretSize)
	}
	labels := map[string]string{}
	maps.Copy(labels, marks.Labels)
	maps.Copy(labels, secret.Labels)
	secret.APIVersion, secret.Kind = object.Secrets.ToAPIVersionAndKind()
	secret.ObjectMeta = metav1.ObjectMeta{
		Namespace:       s.Owner.Release.Namespace,
		Name:            secret.Name,
		UID:             marks.UID,
		ResourceVersion: marks.ResourceVersion,
		Labels:          labels,
		Annotations:     marks.Annotations,
		OwnerReferences: marks.OwnerReferences,
		Finalizers:      marks.Finalizers,
	}
	write := s.Client.Update
	if marks.UID == "" {
		write = s.Client.Create
	}
	written, err := write(ctx, refOf(secret), secret, kube.Store)
	if err != nil {
		return nil, fmt.Errorf("writing the record of revision %d: %w", stored.Version, err)
	}
	secret.UID, secret.ResourceVersion = written.UID, written.ResourceVersion
	return secret, nil
}

// update gives just this version of a record other metadata and attachments.
func (s *Store) update(ctx context.Context, record *Record, marks metav1.ObjectMeta, attached attachments) error {
	secret, err := s.put(ctx, record.stored, marks, attached)
	if err == nil {
		record.secret = secret
	}
	return err
}

// maxOverwrites is how often [Store.overwrite] tries.
const maxOverwrites = 5

// overwrite writes a record over whichever version the Secret has by now. It keeps that version's owners:
// an orphaning deletion takes them off, and putting one back would hide that the release is to stay.
func (s *Store) overwrite(ctx context.Context, record *Record, stored *helmrelease.Release, marks metav1.ObjectMeta, attached attachments) error {
	for try := 1; ; try++ {
		secret, conflict := s.put(ctx, stored, marks, attached)
		if conflict == nil {
			record.secret = secret
			record.stored = stored
		}
		if !apierrors.IsConflict(conflict) || try == maxOverwrites {
			return conflict
		}
		live, err := s.Client.Get(ctx, refOf(record.secret))
		if live == nil || live.UID != marks.UID {
			return cmp.Or(err, conflict)
		}
		liveMarks, err := live.Marks()
		if err != nil {
			return err
		}
		marks.ResourceVersion = live.ResourceVersion
		marks.OwnerReferences = liveMarks.GetOwnerReferences()
	}
}

func (s *Store) patch(ctx context.Context, record *Record, change kube.Metadata) error {
	change.ResourceVersion = record.secret.ResourceVersion
	_, err := s.Client.PatchMetadata(ctx, refOf(record.secret), change)
	return err
}

func refOf(secret *corev1.Secret) object.Ref {
	return object.Ref{Resource: object.Secrets, Namespace: secret.Namespace, Name: secret.Name}
}

// sealed returns the metadata of a record that the operator has written or verified.
func (s *Store) sealed(stored *helmrelease.Release, inputs *release.Inputs, over metav1.ObjectMeta) metav1.ObjectMeta {
	marks := *over.DeepCopy()
	metav1.SetMetaDataLabel(&marks, recipeLabel, s.Recipe.ID)
	metav1.SetMetaDataLabel(&marks, sealLabel, s.seal(stored, s.Recipe.ID))
	metav1.SetMetaDataAnnotation(&marks, inputsAnnotation, s.inputsText(stored, inputs))
	marks.OwnerReferences, _ = s.Owner.References(&marks, true)
	return marks
}

// Seal seals a record whose manifest has been verified against the recipe. Its hooks, which
// cannot be checked, are replaced by those of a fresh render. The values may differ from its own only where those are rounded.
func (s *Store) Seal(ctx context.Context, record *Record, exactValues map[string]any, hooks []render.Hook, inputs *release.Inputs) error {
	stored := *record.stored
	stored.Config = exactValues
	stored.Hooks = render.HelmHooks(hooks)
	marks := s.sealed(&stored, inputs, record.secret.ObjectMeta)
	// It was made for another seal.
	delete(marks.Annotations, verifiedAnnotation)
	if since := s.markedSince(record); !since.IsZero() {
		// The hash key is new, and the revision is still at the health gate.
		marks.Labels[gateLabel] = s.gateMark(marks.Labels[sealLabel], since)
	}
	attached, err := s.finalAttachments(record, marks.Labels[sealLabel])
	if err == nil {
		_, err = s.put(ctx, &stored, marks, attached)
	}
	return err
}

// Relabel has a sealed record name the recipe, if it names another that came to the same chart and values.
func (s *Store) Relabel(ctx context.Context, record *Record) error {
	if !s.isMislabelled(record) {
		return nil
	}
	return s.Reseal(ctx, record, nil)
}

// Reseal has a sealed record name the recipe, which must render just what the record has. Unless inputs is nil, it also notes those.
func (s *Store) Reseal(ctx context.Context, record *Record, inputs *release.Inputs) error {
	marks := *record.secret.ObjectMeta.DeepCopy()
	marks.Labels[recipeLabel] = s.Recipe.ID
	marks.Labels[sealLabel] = s.seal(record.stored, s.Recipe.ID)
	if inputs != nil {
		metav1.SetMetaDataAnnotation(&marks, inputsAnnotation, s.inputsText(record.stored, inputs))
	}
	attached, err := s.finalAttachments(record, marks.Labels[sealLabel])
	if err == nil {
		_, err = s.put(ctx, record.stored, marks, attached)
	}
	if err != nil {
		return fmt.Errorf("noting the release's recipe: %w", err)
	}
	return nil
}

func (s *Store) isMislabelled(record *Record) bool {
	revision := record.Revision
	return revision.Sealed && revision.SameChart && revision.Recipe != s.Recipe.ID && revision.AtGateSince.IsZero() && values.Follows(s.Recipe, record.Values)
}

// Note makes the resource the owner of a record and, unless inputs is nil, notes what it was rendered from.
func (s *Store) Note(ctx context.Context, record *Record, inputs *release.Inputs) error {
	owners, _ := s.Owner.References(record.secret, true)
	change := kube.Metadata{OwnerReferences: &owners}
	if inputs != nil {
		change.Annotations = kube.Entries{inputsAnnotation: new(s.inputsText(record.stored, inputs))}
	}
	if err := s.patch(ctx, record, change); err != nil {
		return fmt.Errorf("noting the release's inputs: %w", err)
	}
	return nil
}

// Disown takes the resource's owner reference off records, so that they outlive it.
func (s *Store) Disown(ctx context.Context, records ...*Record) error {
	for _, record := range records {
		owners, changed := s.Owner.References(record.secret, false)
		if !changed {
			continue
		}
		err := s.patch(ctx, record, kube.Metadata{OwnerReferences: &owners})
		if err != nil && !apierrors.IsNotFound(err) {
			return fmt.Errorf("taking the owner off the record %s: %w", record.secret.Name, err)
		}
	}
	return nil
}

// withStatus returns a copy of the record's revision that has another status.
func (r *Record) withStatus(status helmrelease.Status) *helmrelease.Release {
	stored := *r.stored
	info := *stored.Info
	info.Status = status
	stored.Info = &info
	return &stored
}

// setStatus changes nothing else of a record. One that has gone needs no status.
func (s *Store) setStatus(ctx context.Context, record *Record, status helmrelease.Status) error {
	err := s.overwrite(ctx, record, record.withStatus(status), record.secret.ObjectMeta, record.attachments())
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}

// MarkRemoving notes that an uninstall's pre-delete hooks have run. They may need what is deleted
// next, so an uninstall that is cut short does not run them again.
func (s *Store) MarkRemoving(ctx context.Context, record *Record) error {
	return s.setStatus(ctx, record, helmrelease.StatusUninstalling)
}

// Reinstate marks as deployed a record that was left superseded with none after it.
func (s *Store) Reinstate(ctx context.Context, record *Record) error {
	return s.setStatus(ctx, record, helmrelease.StatusDeployed)
}

// Delete deletes records, each by its UID.
func (s *Store) Delete(ctx context.Context, records ...*Record) error {
	for _, record := range records {
		if err := s.delete(ctx, record, metav1.Preconditions{UID: &record.secret.UID}); err != nil {
			return err
		}
	}
	return nil
}

func (s *Store) delete(ctx context.Context, record *Record, preconditions metav1.Preconditions) error {
	if err := s.Client.Delete(ctx, refOf(record.secret), preconditions, ""); err != nil {
		return fmt.Errorf("deleting the record %s: %w", record.secret.Name, err)
	}
	return nil
}

// Retire deals with the records before the deployed one: it deletes those past maxHistory, and marks the rest superseded.
// It stops at a record that has changed since it was read, as that may be the only sign that [Records.Orphaned] has.
func (s *Store) Retire(ctx context.Context, older []*Record) error {
	excess := s.excess(older)
	for _, record := range excess {
		asRead := metav1.Preconditions{UID: &record.secret.UID, ResourceVersion: &record.secret.ResourceVersion}
		if err := s.delete(ctx, record, asRead); err != nil {
			return err
		}
	}
	for _, record := range older[len(excess):] {
		if !record.IsUnretired() {
			continue
		}
		_, err := s.put(ctx, record.withStatus(helmrelease.StatusSuperseded), record.secret.ObjectMeta, record.attachments().retired())
		if err != nil && !apierrors.IsNotFound(err) {
			return err
		}
	}
	return nil
}
