package drift

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/skeg-operator/skeg/internal/cluster"
	"github.com/skeg-operator/skeg/internal/fields"
	"github.com/skeg-operator/skeg/internal/watches"
)

// deletionWait is how long a recreation waits for finalizers to let the object go.
const deletionWait = 5 * time.Second

// handleRejection deals with drift whose repair the server finds invalid.
func (c *check) handleRejection(ctx context.Context, finding Finding, rejection string) error {
	if c.state.mode != watches.Correct {
		finding.Cause = "the API server would refuse the repair: " + rejection
		c.conclude(&finding)
		return nil
	}
	replacement := c.pair.replacement(c.pair.whole(c.request.Desired))
	immutable, err := c.isImmutable(ctx, c.ref, replacement)
	if err != nil {
		return err
	}
	finding.Reason, finding.Cause = ImmutableField, rejection
	switch refusal := ruleFor(holdsData, c.ref.GroupKind(), c.pair.live); {
	case !immutable:
		finding.Reason = RepairFailed
	case !c.policy.Recreate:
	case refusal != "":
		finding.Cause += "; it is not recreated, because " + refusal
	case c.recreatedFor != nil && slices.Equal(c.recreatedFor, finding.Paths):
		finding.Cause += "; recreating it did not help"
	case !c.mayWrite(finding):
		return nil
	default:
		c.recreatedFor = append([]string{}, finding.Paths...)
		created, err := c.recreate(ctx, c.ref, c.snapshot.UID, replacement)
		if c.wrote(finding, created, err) {
			c.recheck()
		}
		return nil
	}
	c.conclude(&finding)
	return nil
}

// replacement returns the object to create in place of live: desired with the fields
// that others own, and with the labels, annotations and owners of a version of it.
func (p *pair) replacement(version map[string]any) map[string]any {
	object := p.withHidden(p.desired)
	delete(object, "status")
	unstructured.RemoveNestedField(object, "metadata", "resourceVersion")
	for _, field := range []string{"labels", "annotations", "ownerReferences"} {
		fields.Copy(object, []fields.Path{{fields.Key("metadata"), fields.Key(field)}}, version, nil)
	}
	return object
}

// isImmutable tells why an update was invalid. The cause's code does not say, but if
// the same object would do as a new one, then only changing it is forbidden.
func (m *Monitor) isImmutable(ctx context.Context, ref cluster.Ref, replacement map[string]any) (bool, error) {
	_, err := m.engine.Cluster.Create(ctx, ref, replacement, cluster.DryRun)
	if apierrors.IsAlreadyExists(err) {
		return true, nil
	}
	if apierrors.IsInvalid(err) || apierrors.IsForbidden(err) || apierrors.IsBadRequest(err) {
		return false, nil
	}
	return false, err
}

// recreate deletes an object and creates its replacement.
func (m *Monitor) recreate(ctx context.Context, ref cluster.Ref, uid types.UID, replacement map[string]any) (*cluster.Snapshot, error) {
	// Once the object is deleted, creating it again must not be cut short.
	ctx = context.WithoutCancel(ctx)
	if err := m.engine.Cluster.Delete(ctx, ref, uid); err != nil {
		return nil, fmt.Errorf("deleting it to recreate it: %w", err)
	}
	var created *cluster.Snapshot
	err := wait.PollUntilContextTimeout(ctx, deletionWait/25, deletionWait, true, func(context.Context) (_ bool, err error) {
		if created, err = m.engine.Cluster.Create(ctx, ref, replacement, cluster.Store); apierrors.IsAlreadyExists(err) {
			return false, nil
		}
		return true, err
	})
	if wait.Interrupted(err) {
		return nil, errors.New("it was deleted to recreate it, and finalizers still hold it")
	}
	return created, err
}
