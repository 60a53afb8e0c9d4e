package controller

import (
	"context"
	"fmt"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/skeg-operator/skeg/internal/jsonvalue"
	"github.com/skeg-operator/skeg/internal/release"
	"github.com/skeg-operator/skeg/internal/status"
)

// statusPatience is how long a status waits for checks that are running. They
// usually end well within it, and then one write does for both.
const statusPatience = 500 * time.Millisecond

// statusWriter is what is remembered of the writes of a resource's status.
type statusWriter struct {
	// deadline is when a status that is waiting for checks is written without them.
	deadline time.Time
	// patch is the digest of the last one, and version the resource version that it led to.
	patch, version string
}

// report writes the status of a resource that is not being deleted. If it puts that off, it returns until when.
func (in *instance) report(ctx context.Context, s *situation, f status.Facts) (time.Time, error) {
	d, w := f.Decision, &in.writer
	isBrief := d.Step == release.Protect || d.Step == release.TakeOver || d.Step == release.Accept
	if isBrief && d.Hold == release.Due && d.Attempts.Count == 0 {
		// What is there stands for the moment that it takes to check the record, or to finish it.
		return time.Time{}, nil
	}
	if f.Drift != nil && f.Drift.Pending && !d.Step.ChangesObjects() {
		if w.deadline.IsZero() {
			w.deadline = s.now.Add(statusPatience)
		}
		if s.now.Before(w.deadline) {
			return w.deadline, nil
		}
	}
	w.deadline = time.Time{}
	describe := func(st *status.Status) { st.Describe(f) }
	err := in.writeStatus(ctx, s, describe)
	for f.Release != nil && isTooLarge(err) {
		shorter, exists := f.Release.Shorter()
		if !exists {
			break
		}
		f.Release = &shorter
		err = in.writeStatus(ctx, s, describe)
	}
	if f.Course != nil {
		in.noteStatus(err)
	}
	if err == nil && f.Release != nil {
		in.stored.deployed.shown = *f.Release
	}
	return time.Time{}, err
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

// writeStatus writes what describe changes, if it changes anything. The situation then has the new version of the resource.
func (in *instance) writeStatus(ctx context.Context, s *situation, describe func(*status.Status)) error {
	st, w := status.Of(s.resource, in.masks, s.now), &in.writer
	describe(st)
	patch := st.Patch()
	if len(patch) == 0 {
		return nil
	}
	// A CRD's schema may prune part of the status, and writing that again would change nothing.
	digest, err := jsonvalue.Digest(patch)
	if err != nil || w.patch == digest && w.version == s.resource.GetResourceVersion() {
		return err
	}
	response, err := in.kind.operator.cluster.Operator.PatchStatus(ctx, in.kind.ref(in.name), s.resource.GetResourceVersion(), patch)
	if err != nil {
		return fmt.Errorf("writing the status: %w", err)
	}
	w.patch, w.version = digest, response.ResourceVersion
	written := withVersion(s.resource, response.ResourceVersion, st.Fields())
	if response.ResourceVersion != s.resource.GetResourceVersion() {
		in.newest.set(written, s.resource, s.now)
	}
	s.resource, s.confirmed = written, true
	return nil
}
