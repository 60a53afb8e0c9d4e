package helm

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	helmrelease "helm.sh/helm/v3/pkg/release"
	helmtime "helm.sh/helm/v3/pkg/time"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/skeg-operator/skeg/internal/hook"
	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/release"
	"github.com/skeg-operator/skeg/internal/render"
)

// This file makes a new revision's record, and ends it as deployed or failed.

// Deployment is a finished render, to be made a revision.
type Deployment struct {
	Values map[string]any
	Output render.Output
	Inputs *release.Inputs
	// Labels are a hybrid operator's own, for the record.
	Labels map[string]string
	// Creates are the objects that did not exist before, which a rollback may delete.
	Creates []object.Key
	// Verified are the trusted objects of a deployed record that has no seal.
	Verified []object.Key
	WayBack  WayBack
	// Masked are the values of Secrets that the output shows. They have to stay masked after those Secrets have changed.
	Masked []string
	// Progress is what the attempt starts from.
	Progress release.Progress
	// Expectations are empty unless the revision has to pass the health gate.
	Expectations release.Expectations
}

// Begin writes the record of a new revision, as pending. It follows the deployed one, and takes the place of any unfinished one
// of its number. The deployed record is left as it is, for [Store.Retire]: there is never a moment at which no record says that it is deployed.
func (s *Store) Begin(ctx context.Context, records *Records, d Deployment) (*Record, error) {
	stored, err := s.pending(records.Deployed, d)
	if err != nil {
		return nil, err
	}
	marks := s.sealed(stored, d.Inputs, s.placeOf(records, stored.Version))
	record := &Record{
		Revision: release.Revision{Number: stored.Version, Sealed: true},
		Content:  marks.Labels[sealLabel],
		Output:   d.Output,
		Progress: d.Progress,
		stored:   stored,
	}
	marks.Annotations[createsAnnotation] = s.listings("creates", record.Content, d.Creates)
	marks.Annotations[progressAnnotation] = s.progressMark(record)
	if len(d.Expectations) > 0 {
		// Text can always be written.
		text, _ := json.Marshal(d.Expectations)
		marks.Annotations[expectationsAnnotation] = string(text)
	}
	if len(d.Verified) > 0 {
		marks.Annotations[verifiedAnnotation] = s.listings(verifiedPurpose, records.Deployed.Content, d.Verified)
	}
	wayBack, err := s.packWayBack(record.Content, d.WayBack)
	if err != nil {
		return nil, err
	}
	masked, err := packMasked(d.Masked)
	if err != nil {
		return nil, err
	}
	record.secret, err = s.put(ctx, stored, marks, attachments{wayBack: wayBack, masked: masked})
	if err != nil {
		return nil, err
	}
	return record, nil
}

// pending returns a revision as Helm's own install or upgrade first stores it. Deployed is nil for an install.
func (s *Store) pending(deployed *Record, d Deployment) (*helmrelease.Release, error) {
	storedChart, err := s.Recipe.ChartFor(d.Values)
	now := helmtime.Now()
	stored := &helmrelease.Release{
		Name:      s.Owner.Release.Name,
		Namespace: s.Owner.Release.Namespace,
		Version:   1,
		Chart:     storedChart,
		Config:    d.Values,
		Manifest:  d.Output.Manifest,
		Hooks:     render.HelmHooks(d.Output.Hooks),
		Labels:    map[string]string{},
		Info:      &helmrelease.Info{FirstDeployed: now, LastDeployed: now, Notes: d.Output.Notes},
	}
	stored.SetStatus(helmrelease.StatusPendingInstall, "Initial install underway")
	if deployed != nil {
		stored.SetStatus(helmrelease.StatusPendingUpgrade, "Preparing upgrade")
		stored.Version = deployed.Revision.Number + 1
		stored.Info.FirstDeployed = deployed.stored.Info.FirstDeployed
		maps.Copy(stored.Labels, deployed.secret.Labels)
	}
	maps.Copy(stored.Labels, d.Labels)
	for _, label := range append(slices.Clip(helmsLabels), sealLabel, recipeLabel, gateLabel) {
		delete(stored.Labels, label)
	}
	return stored, err
}

// placeOf returns the identity of the Secret that a new revision has to overwrite, if there is one.
func (s *Store) placeOf(records *Records, number int) metav1.ObjectMeta {
	place := metav1.ObjectMeta{Namespace: s.Owner.Release.Namespace}
	all := records.All()
	if at := slices.IndexFunc(all, func(record *Record) bool { return record.secret.Name == recordName(s.Owner.Release.Name, number) }); at >= 0 {
		place.UID = all[at].secret.UID
		place.ResourceVersion = all[at].secret.ResourceVersion
	}
	return place
}

// Complete marks a record that [Store.Begin] has made as deployed. Gated is set if it has yet to pass the health gate.
func (s *Store) Complete(ctx context.Context, record *Record, description string, gated bool) (err error) {
	marks := *record.secret.ObjectMeta.DeepCopy()
	delete(marks.Annotations, progressAnnotation)
	attached := record.attachments()
	if gated {
		marks.Labels[gateLabel] = s.gateMark(record.Content, time.Now())
	} else {
		delete(marks.Annotations, createsAnnotation)
		attached, err = s.finalAttachments(record, record.Content)
	}
	if err != nil {
		return err
	}
	return s.overwrite(ctx, record, record.ended(helmrelease.StatusDeployed, description), marks, attached)
}

// Fail marks a record that [Store.Begin] has made as failed, and stores its progress for the next attempt.
func (s *Store) Fail(ctx context.Context, record *Record, description string) error {
	marks := *record.secret.ObjectMeta.DeepCopy()
	metav1.SetMetaDataAnnotation(&marks, progressAnnotation, s.progressMark(record))
	return s.overwrite(ctx, record, record.ended(helmrelease.StatusFailed, description), marks, record.attachments())
}

// ended returns the record's revision with an outcome, and with each hook's last run where Helm keeps that.
func (r *Record) ended(status helmrelease.Status, description string) *helmrelease.Release {
	stored := r.withStatus(status)
	stored.Info.Description = description
	stored.Hooks = render.HelmHooks(r.Output.Hooks)
	for _, run := range r.Progress.Runs {
		for _, named := range hook.At(run.Event, r.Output.Hooks) {
			if named.Key == run.Hook {
				stored.Hooks[named.Index].LastRun = helmrelease.HookExecution{
					StartedAt:   helmtime.Time{Time: run.Started},
					CompletedAt: helmtime.Time{Time: run.Ended},
					Phase:       helmrelease.HookPhase(run.State),
				}
			}
		}
	}
	return stored
}

// Replaced returns the unfinished and unreadable records that are left beside a new one.
func (r *Records) Replaced(by *Record) []*Record {
	return slices.DeleteFunc(slices.Concat(r.Unreadable, r.Unfinished), func(old *Record) bool { return by != nil && old.secret.Name == by.secret.Name })
}

// GivenUp returns those of [Records.Replaced] that call for a rollback.
func (r *Records) GivenUp(by *Record) []*Record {
	return slices.DeleteFunc(r.Replaced(by), func(old *Record) bool { return !old.Revision.RollingBack && old.Revision.AtGateSince.IsZero() })
}
