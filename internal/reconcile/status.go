package reconcile

import (
	"context"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/skeg-operator/skeg/internal/customresource"
	"github.com/skeg-operator/skeg/internal/release"
	"github.com/skeg-operator/skeg/internal/status"
)

// statusDelay is how long a status waits for checks that are running. They
// usually end well within it, and then one write does for both.
const statusDelay = 500 * time.Millisecond

// briefWaits is how often a brief step may have to wait before the status tells of it. Most such waits are a conflict with the Helm CLI.
const briefWaits = 3

// statusWriter writes the status of a resource that is not being deleted.
type statusWriter struct {
	client *customresource.Client
	// brief is set if the manifest is only to name its objects.
	brief bool

	// release is the deployed revision as the status last showed it, or is to show it.
	release status.Release
	// deadline is when a status that is waiting for checks is written without them.
	deadline time.Time
}

// expect takes the deployed revision from a manifest, unless that is nil. LastStep is the one that this process took last.
func (w *statusWriter) expect(m *manifest, lastStep release.Step) {
	switch {
	case m == nil, !m.isNewRevision:
	case lastStep.Traits().WritesObjects:
		w.release = m.shown
	default:
		// The revision is not of this process's making.
		w.release = m.shown.Resumed(w.client.Status, m.parser)
	}
}

// putOff decides whether the status is to stay as it is for now, and starts or ends the delay. It returns a time if nothing else may bring the next reconcile.
func (w *statusWriter) putOff(f status.Facts, now time.Time) (bool, time.Time) {
	d := f.Decision
	goesOnSoon := d.Hold == release.Due || d.Attempts.IsWaiting()
	if d.Step.Traits().Brief && goesOnSoon && d.Attempts.Count == 0 && d.Attempts.Wait.Tries <= briefWaits {
		return true, time.Time{}
	}
	if f.Drift != nil && f.Drift.Pending && !d.Step.Traits().WritesObjects {
		if w.deadline.IsZero() {
			w.deadline = now.Add(statusDelay)
		}
		if now.Before(w.deadline) {
			return true, w.deadline
		}
	}
	w.deadline = time.Time{}
	return false, time.Time{}
}

// write writes the status, with the deployed release or without. If the server finds it too large, it leaves out more of the manifest.
func (w *statusWriter) write(ctx context.Context, f status.Facts, withRelease bool) error {
	describe := func(editor *status.Editor) { editor.Describe(f) }
	if !withRelease {
		return w.client.EditStatus(ctx, describe)
	}
	w.release = w.release.Masked(w.client.Masks)
	if w.brief {
		w.release = w.release.Brief()
	}
	for shown := w.release; ; {
		f.Release = &shown
		err := w.client.EditStatus(ctx, describe)
		if err == nil {
			w.release = shown
		}
		if !isTooLarge(err) {
			return err
		}
		var isShorter bool
		if shown, isShorter = shown.Shorter(); !isShorter {
			return err
		}
	}
}

// isTooLarge knows the limits of the API server, of etcd, of the connection between them, and of a CRD's schema.
func isTooLarge(err error) bool {
	if err == nil {
		return false
	}
	text := err.Error()
	return apierrors.IsRequestEntityTooLargeError(err) || strings.Contains(text, "too large") || strings.Contains(text, "larger than max") ||
		apierrors.HasStatusCause(err, metav1.CauseTypeTooLong)
}
