package helm

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"helm.sh/helm/v3/pkg/action"
	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chartutil"
	helmrelease "helm.sh/helm/v3/pkg/release"
	"helm.sh/helm/v3/pkg/storage"
	"helm.sh/helm/v3/pkg/storage/driver"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/release"
	"github.com/skeg-operator/skeg/internal/render"
)

// Helm's actions run on a history in memory, which holds only what has been checked. So
// nothing that someone writes into a record meanwhile can reach them.
func (s *Store) configure(o Options, history driver.Driver, hooks []render.Hook, work Work) *client {
	c := &client{work: work, hooks: hooks, runs: map[string]HookRun{}}
	o.configuration.Releases, o.configuration.KubeClient = storage.Init(history), c
	o.configuration.Capabilities = chartutil.DefaultCapabilities
	// Helm's debug lines quote its errors, and those quote objects.
	o.configuration.Log = func(string, ...any) {}
	return c
}

// standInChart renders nothing. The real render is done by then.
func standInChart() *chart.Chart {
	return &chart.Chart{Metadata: &chart.Metadata{APIVersion: chart.APIVersionV2, Name: "stand-in", Version: "0.0.0"}}
}

// standIn returns a revision that has hooks, and nothing else of a record.
func (s *Store) standIn(number int, status helmrelease.Status, hooks []render.Hook) *helmrelease.Release {
	return &helmrelease.Release{
		Name: s.Owner.Release.Name, Namespace: s.Owner.Release.Namespace, Version: number, Info: &helmrelease.Info{Status: status},
		Chart: standInChart(), Manifest: standInManifest, Hooks: render.HelmHooks(hooks),
	}
}

// memory is a history that lasts for one action. Helm's own cannot read the key of a release with ".v" in its name.
type memory struct{ driver.Driver }

// Get implements [driver.Driver].
func (m memory) Get(key string) (*helmrelease.Release, error) {
	found, err := m.List(func(revision *helmrelease.Release) bool { return recordName(revision.Name, revision.Version) == key })
	if err != nil || len(found) == 0 {
		return nil, cmp.Or(err, driver.ErrReleaseNotFound)
	}
	return found[0], nil
}

// Delete implements [driver.Driver]. It is an action's last use of its history, so nothing has to go.
func (m memory) Delete(key string) (*helmrelease.Release, error) {
	return m.Get(key)
}

func (s *Store) inMemory(revisions ...*helmrelease.Release) memory {
	history := driver.NewMemory()
	history.SetNamespace(s.Owner.Release.Namespace)
	for _, revision := range revisions {
		// The revisions have different numbers, so none exists already.
		_ = history.Create(recordName(revision.Name, revision.Version), revision)
	}
	return memory{history}
}

// Deployment is a finished render, to be made a revision.
type Deployment struct {
	Values map[string]any
	Output render.Output
	Inputs *release.Inputs
	// Creates are the objects that did not exist before, which a rollback may delete.
	Creates []object.Key
	// ToPrune names those of them that only earlier attempts had, as a manifest.
	ToPrune string
	// Verified are the trusted objects of a deployed record that has no seal.
	Verified []object.Key
	// Gated is set if the revision has to pass the health gate.
	Gated bool
}

// Outcome is how far an install or an upgrade has come.
type Outcome struct {
	// Record is the new revision's, or nil if it was never written.
	Record *Record
	// Complete is set once the objects are written and the hooks have run. An error then
	// only means that the record does not say so yet.
	Complete bool
}

// journal is the history of an install or an upgrade. It gives the new revision its real
// content, and writes it to a Secret whenever Helm changes it.
type journal struct {
	driver.Driver
	begin func(*helmrelease.Release) error
	write func(*helmrelease.Release) error
}

// Create implements [driver.Driver].
func (j journal) Create(key string, revision *helmrelease.Release) error {
	return errors.Join(j.begin(revision), j.Driver.Create(key, revision))
}

// Update implements [driver.Driver].
func (j journal) Update(key string, revision *helmrelease.Release) error {
	return errors.Join(j.write(revision), j.Driver.Update(key, revision))
}

type postRenderer struct{}

func (postRenderer) Run(*bytes.Buffer) (*bytes.Buffer, error) {
	return bytes.NewBufferString(standInManifest), nil
}

// Deploy runs an install or an upgrade, as the options say. The new revision follows the deployed
// one, and takes the place of any unfinished one of its number. The deployed record is left as it
// is, for [Store.Retire]: there is never a moment at which no record says that it is deployed.
func (s *Store) Deploy(ctx context.Context, records *Records, d Deployment, o Options, work Work) (Outcome, error) {
	storedChart, err := s.Recipe.ChartFor(d.Values)
	if err != nil {
		return Outcome{}, err
	}
	var outcome Outcome
	var marks metav1.ObjectMeta
	var lastWrite error
	history, number := s.inMemory(), 1
	if records.Deployed != nil {
		history, number = s.inMemory(s.predecessor(records.Deployed)), records.Deployed.Revision.Number+1
	}
	write := func(revision *helmrelease.Release) error {
		if revision.Version != number {
			return nil
		}
		outcome.Complete = revision.Info.Status == helmrelease.StatusDeployed
		if outcome.Complete {
			delete(marks.Annotations, toPruneAnnotation)
		}
		if outcome.Complete && d.Gated {
			marks.Labels[gateLabel] = s.gateMark(marks.Labels[sealLabel], time.Now())
		} else if outcome.Complete {
			delete(marks.Annotations, createsAnnotation)
		}
		put := s.put
		if outcome.Record != nil {
			// Only this action writes the record's content from now on, so a repeated write need not conflict.
			put = s.overwrite
		}
		secret, err := put(ctx, revision, marks)
		lastWrite = err
		if err == nil {
			marks.UID, marks.ResourceVersion, marks.OwnerReferences = secret.UID, secret.ResourceVersion, secret.OwnerReferences
			outcome.Record = &Record{secret: secret, stored: revision, Output: d.Output, Content: marks.Labels[sealLabel], Revision: release.Revision{Number: number, Sealed: true}}
		}
		return err
	}
	begin := func(revision *helmrelease.Release) error {
		revision.Chart, revision.Config = storedChart, d.Values
		revision.Manifest, revision.Info.Notes, revision.Hooks = d.Output.Manifest, d.Output.Notes, render.HelmHooks(d.Output.Hooks)
		marks = s.sealed(revision, d.Inputs, s.placeOf(records, number))
		metav1.SetMetaDataAnnotation(&marks, createsAnnotation, s.listings("creates", marks.Labels[sealLabel], d.Creates))
		if d.ToPrune != "" {
			metav1.SetMetaDataAnnotation(&marks, toPruneAnnotation, d.ToPrune)
		}
		if len(d.Verified) > 0 {
			metav1.SetMetaDataAnnotation(&marks, verifiedAnnotation, s.listings(verifiedPurpose, records.Deployed.Content, d.Verified))
		}
		return write(revision)
	}
	c := s.configure(o, journal{history, begin, write}, d.Output.Hooks, work)
	if o.install != nil {
		install := o.install
		install.ReleaseName, install.Namespace = s.Owner.Release.Name, s.Owner.Release.Namespace
		install.PostRenderer, install.Timeout, install.DisableHooks = postRenderer{}, o.timeout, o.NoHooks
		_, err = install.Run(standInChart(), nil)
	} else {
		upgrade := o.upgrade
		upgrade.Namespace, upgrade.PostRenderer, upgrade.Timeout, upgrade.DisableHooks = s.Owner.Release.Namespace, postRenderer{}, o.timeout, o.NoHooks
		_, err = upgrade.Run(s.Owner.Release.Name, standInChart(), nil)
	}
	if outcome.Complete || outcome.Record == nil && lastWrite != nil {
		// Helm's install ignores a failure to write the record.
		return outcome, lastWrite
	}
	return outcome, c.explain(err)
}

// predecessor is what an upgrade takes from the deployed record: the first date, and users' own labels.
func (s *Store) predecessor(deployed *Record) *helmrelease.Release {
	revision := s.standIn(deployed.Revision.Number, helmrelease.StatusDeployed, nil)
	revision.Info.FirstDeployed, revision.Labels = deployed.stored.Info.FirstDeployed, maps.Clone(deployed.secret.Labels)
	for _, label := range append(driver.GetSystemLabels(), sealLabel, recipeLabel, gateLabel) {
		delete(revision.Labels, label)
	}
	return revision
}

// placeOf returns the identity of the Secret that a new revision has to overwrite, if there is one.
func (s *Store) placeOf(records *Records, number int) metav1.ObjectMeta {
	place := metav1.ObjectMeta{Namespace: s.Owner.Release.Namespace}
	all := records.All()
	if at := slices.IndexFunc(all, func(record *Record) bool { return record.secret.Name == recordName(s.Owner.Release.Name, number) }); at >= 0 {
		place.UID, place.ResourceVersion = all[at].secret.UID, all[at].secret.ResourceVersion
	}
	return place
}

// Replaced returns the unfinished and unreadable records that are left beside a new one.
func (r *Records) Replaced(by *Record) []*Record {
	return slices.DeleteFunc(slices.Concat(r.Unreadable, r.Unfinished), func(old *Record) bool { return by != nil && old.secret.Name == by.secret.Name })
}

// Rollback runs the work of going back between the rollback hooks. It makes no revision, so that
// failed attempts never push good revisions out of the history.
func (s *Store) Rollback(hooks []render.Hook, o Options, work Work) error {
	c := s.configure(o, s.inMemory(s.standIn(1, helmrelease.StatusDeployed, hooks), s.standIn(2, helmrelease.StatusFailed, nil)), hooks, work)
	rollback := action.NewRollback(o.configuration)
	rollback.Timeout, rollback.DisableHooks = o.timeout, o.NoHooks
	return c.explain(rollback.Run(s.Owner.Release.Name))
}

// Uninstall runs the work of deleting between the delete hooks. It deletes no record.
// It leaves out the pre-delete hooks if the last record, which may be nil, says that they have run.
func (s *Store) Uninstall(last *Record, hooks []render.Hook, o Options, work Work) error {
	if last != nil && last.Removing() {
		hooks = slices.Clone(hooks)
		for i := range hooks {
			hooks[i].Events = slices.DeleteFunc(slices.Clone(hooks[i].Events), func(event string) bool { return event == render.PreDelete })
		}
	}
	c := s.configure(o, s.inMemory(s.standIn(1, helmrelease.StatusDeployed, hooks)), hooks, work)
	o.uninstall.Timeout, o.uninstall.DisableHooks = o.timeout, o.NoHooks
	_, err := o.uninstall.Run(s.Owner.Release.Name)
	return c.explain(err)
}
