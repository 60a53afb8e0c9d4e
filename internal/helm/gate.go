package helm

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	helmrelease "helm.sh/helm/v3/pkg/release"

	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/release"
)

// A revision at the health gate is deployed, and has a label that says since when. If it may be rolled back, the
// records before it are not retired: so the last good one stays whatever maxHistory is, and is the
// deployed one again as soon as those after it are marked as failed.
const (
	gateLabel = "skeg.dev/trial"
	// verifiedAnnotation lists, by keyed hashes, the trusted objects of the record before, if that has no seal.
	verifiedAnnotation = "skeg.dev/vouched"

	// expectationsAnnotation holds a revision's [release.Expectations], as JSON, until it has passed.
	expectationsAnnotation = "skeg.dev/gate"
	// These go into stored hashes, so their text must not change.
	gatePurpose     = "trial"
	verifiedPurpose = "vouched"
)

// gateMark returns the label's value. It is keyed, or whoever can edit a record could bring about a rollback.
func (s *Store) gateMark(seal string, since time.Time) string {
	milliseconds := strconv.FormatInt(since.UnixMilli(), 10)
	return milliseconds + "." + hashWith(s.FleetKey, gatePurpose, seal, milliseconds)
}

func (s *Store) atGateSince(record *Record) time.Time {
	if !record.Revision.Sealed {
		return time.Time{}
	}
	return s.markedSince(record)
}

// markedSince returns the time in a record's mark, if that was made for the seal that the record shows. The seal may be of an earlier hash key.
func (s *Store) markedSince(record *Record) time.Time {
	mark := record.secret.Labels[gateLabel]
	text, _, _ := strings.Cut(mark, ".")
	milliseconds, err := strconv.ParseInt(text, 10, 64)
	since := time.UnixMilli(milliseconds)
	if err != nil || mark != s.gateMark(record.secret.Labels[sealLabel], since) {
		return time.Time{}
	}
	return since
}

// Expectations returns those of a revision that has not passed the health gate. It is never nil.
func (r *Record) Expectations() release.Expectations {
	var expectations release.Expectations
	if json.Unmarshal([]byte(r.secret.Annotations[expectationsAnnotation]), &expectations) != nil || expectations == nil {
		return release.Expectations{}
	}
	return expectations
}

// Fallback returns the last good record before a deployed one that is at the health gate, or nil.
func (r *Records) Fallback() *Record {
	if r.Deployed == nil || r.Deployed.Revision.AtGateSince.IsZero() {
		return nil
	}
	for _, record := range slices.Backward(r.Older) {
		if !record.IsUnretired() || !record.Revision.AtGateSince.IsZero() {
			continue
		}
		if !record.Revision.Sealed && !slices.ContainsFunc(r.All(), (*Record).hasCheckedEarlier) {
			// It has been edited since, or the hash key is new. A rollback could write none of its objects.
			return nil
		}
		return record
	}
	return nil
}

// hasCheckedEarlier reports whether a revision may have noted what can be trusted of an unsealed one before it. The rollback checks those notes.
func (r *Record) hasCheckedEarlier() bool {
	return r.Revision.Sealed && (r.secret.Annotations[verifiedAnnotation] != "" || r.secret.Data[wayBackKey] != nil)
}

// Verified reports whether an object of a record with no seal was trusted when an upgrade from it began.
// Once that has changed the object, nothing else could show that the record may be gone back to.
func (s *Store) Verified(records *Records, record *Record, key object.Key) bool {
	hash := s.listing(verifiedPurpose, record.Content, key)
	return slices.ContainsFunc(records.All(), func(later *Record) bool { return strings.Contains(later.secret.Annotations[verifiedAnnotation], hash) })
}

// Accept notes that a record has passed the health gate.
func (s *Store) Accept(ctx context.Context, record *Record) error {
	marks := *record.secret.ObjectMeta.DeepCopy()
	delete(marks.Labels, gateLabel)
	delete(marks.Annotations, createsAnnotation)
	delete(marks.Annotations, expectationsAnnotation)
	delete(marks.Annotations, progressAnnotation)
	attached, err := s.finalAttachments(record, record.Content)
	if err != nil {
		return err
	}
	return s.update(ctx, record, marks, attached)
}

// Abandon marks every record after the fallback as failed. The deployed one goes last, so no other takes its place on the way.
func (s *Store) Abandon(ctx context.Context, records *Records) error {
	after := records.Older[slices.Index(records.Older, records.Fallback())+1:]
	for _, record := range append(slices.Clip(after), records.Deployed) {
		if err := s.setStatus(ctx, record, helmrelease.StatusFailed); err != nil {
			return err
		}
	}
	return nil
}
