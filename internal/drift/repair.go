package drift

import (
	"context"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/skeg-operator/skeg/internal/cluster"
	"github.com/skeg-operator/skeg/internal/fields"
	"github.com/skeg-operator/skeg/internal/jsonvalue"
	"github.com/skeg-operator/skeg/internal/watches"
	"github.com/skeg-operator/skeg/plugins/strategy"
)

// Bounds on what one finding holds, since a strategy may answer anything.
const (
	maxPaths      = 20
	maxPathLength = 300
)

// repair deals with confirmed drift, and reports whether to ask the strategy for its record.
func (c *check) repair(ctx context.Context, answer strategy.Answer, t *trial) (bool, error) {
	finding := c.describeDrift(answer, t)
	if c.comparison != nil {
		c.comparison.Live, c.comparison.Repaired = c.request.Live, t.Result
		if t.Result == nil {
			c.comparison.Repaired = c.pair.rejected(c.request.Live, t.sent)
		}
	}
	switch {
	case t.Result == nil:
		return false, c.handleRejection(ctx, finding, t.Rejection)
	case !c.mayWrite(finding):
		return false, nil
	}
	written, err := c.write(ctx, answer.Object, answer.Record)
	if apierrors.IsConflict(err) || apierrors.IsNotFound(err) {
		return false, err
	}
	if !c.wrote(finding, written, err) || c.description.RecordAnnotation == "" {
		return false, nil
	}
	again, err := c.begin(ctx)
	c.request.Written = true
	return again, err
}

func (c *check) describeDrift(answer strategy.Answer, t *trial) Finding {
	changes := t.changes
	if t.Result == nil {
		changes = c.pair.deliberate(c.request.Live, t.sent)
	}
	finding := Finding{Ref: c.ref, Strategy: c.policy.Strategy, Reason: DriftDetected, Managers: c.pair.changedBy(changes)}
	paths := answer.Paths
	if len(paths) == 0 {
		for _, path := range changes {
			paths = append(paths, fields.Format(path))
		}
		paths = slices.Compact(paths)
	}
	for _, path := range paths[:min(len(paths), maxPaths)] {
		finding.Paths = append(finding.Paths, fmt.Sprintf("%.*s", maxPathLength, path))
	}
	return finding
}

// deliberate returns where a rejected object differs from live, less the defaults
// that it merely leaves out.
func (p *pair) deliberate(live, sent map[string]any) []fields.Path {
	return slices.DeleteFunc(fields.Diff(live, sent, p.schema), func(path fields.Path) bool {
		return fields.IsEmpty(fields.Get(sent, path, p.schema)) && len(p.changedBy([]fields.Path{path})) == 0
	})
}

// rejected returns live as it would be, had the server accepted sent.
func (p *pair) rejected(live, sent map[string]any) map[string]any {
	result, paths := strategy.Clone(live), p.deliberate(live, sent)
	fields.Remove(result, paths, sent, p.schema)
	fields.Copy(result, paths, sent, p.schema)
	return result
}

// mayWrite reports whether drift is to be repaired now. If not, it concludes the check.
func (c *check) mayWrite(finding Finding) bool {
	switch {
	case c.state.mode != watches.Correct:
	case c.contest.holding():
		finding.Reason = Contested
	default:
		return true
	}
	c.conclude(&finding)
	return false
}

// wrote concludes the check with the outcome of a repair, and reports success.
func (c *check) wrote(finding Finding, written *cluster.Snapshot, err error) bool {
	if err != nil {
		finding.Reason, finding.Cause = RepairFailed, err.Error()
		c.conclude(&finding)
		return false
	}
	if !c.isHousekeeping(finding) {
		c.observer.Corrected(finding)
		c.contest.repaired(finding)
	}
	c.advanceTo(written)
	c.inSync = 0
	c.conclude(c.contest.inSync())
	return true
}

// isHousekeeping tells a repair that is nobody's drift: of the chart's own leftovers
// after an upgrade, or of Helm's annotations at a hand-over. The stock operator erases
// those itself where a template says `annotations: null`.
func (c *check) isHousekeeping(finding Finding) bool {
	if finding.Missing || len(finding.Managers) > 0 {
		return false
	}
	return c.upgraded || c.seen == seen{} && !slices.ContainsFunc(finding.Paths, func(path string) bool {
		return !strings.HasPrefix(path, "/metadata/annotations/meta.helm.sh~1")
	})
}

// advanceTo makes the response to a write the current version of the object.
func (c *check) advanceTo(written *cluster.Snapshot) {
	// The watch will not announce this version, and the pass has judged health by the last.
	if c.snapshot != nil && c.snapshot.Health() != written.Health() {
		defer c.notify()
	}
	c.snapshot, c.state.digest = written, written.Digest
	c.remember(c.object, written)
}

// restore creates an object that is missing.
func (c *check) restore(ctx context.Context) {
	c.observer.Checked(c.policy.Strategy, "drifted")
	finding := Finding{Ref: c.ref, Strategy: c.policy.Strategy, Reason: DriftDetected, Missing: true}
	if !c.mayWrite(finding) {
		return
	}
	created, err := c.create(ctx, c.object)
	if apierrors.IsAlreadyExists(err) || c.wrote(finding, created, err) {
		c.recheck()
	}
}

// recheck has the next pass take a new object to its strategy.
func (c *check) recheck() {
	c.seen = seen{}
	c.notify()
}

func (m *Monitor) create(ctx context.Context, o *object) (*cluster.Snapshot, error) {
	desired, err := jsonvalue.Decode(o.desired)
	if err != nil {
		return nil, err
	}
	return m.engine.Cluster.Create(ctx, o.ref, desired, cluster.Store)
}
