package apply

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/skeg-operator/skeg/internal/inventory"
	"github.com/skeg-operator/skeg/internal/kube"
	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/refusal"
	"github.com/skeg-operator/skeg/internal/release"
)

// Survey is what a change has found in the cluster.
type Survey struct {
	// Existing are the wanted objects that exist, and that the release may write.
	Existing map[object.Key]*kube.Snapshot
	// Absent are those that do not exist.
	Absent []object.Key
	// Adopted are those of Existing that are new to the resource.
	Adopted []object.Ref
}

// maxBlockers bounds the objects that are watched for a refused change.
const maxBlockers = 10

// Survey reads the wanted objects. If any of them is someone else's, the error names them all.
// The change notes which are absent, and will create those without reading them again.
func (c *Change) Survey(ctx context.Context) (Survey, error) {
	survey, err := c.survey(ctx)
	c.absent = map[object.Key]bool{}
	for _, key := range survey.Absent {
		c.absent[key] = true
	}
	return survey, err
}

func (c *Change) survey(ctx context.Context) (Survey, error) {
	survey := Survey{Existing: map[object.Key]*kube.Snapshot{}}
	lives, err := c.Release.readAll(ctx, c.Wanted)
	if err != nil {
		return survey, err
	}
	var conflicts []*NotOwnError
	var blockers []release.Blocker
	for i, o := range c.Wanted {
		key := o.Ref.Key()
		live := lives[i]
		if live == nil {
			survey.Absent = append(survey.Absent, key)
			continue
		}
		held, err := c.own(ctx, o.Ref, live)
		if conflict, ok := errors.AsType[*NotOwnError](err); ok {
			conflicts = append(conflicts, conflict)
			blockers = append(blockers, release.Blocker{Ref: o.Ref, UID: live.UID})
		} else if err != nil {
			return survey, err
		}
		if held == nil {
			continue
		}
		survey.Existing[key] = live
		wasTaken := slices.ContainsFunc(c.Former.Of(key), func(former inventory.Former) bool { return former.Taken })
		if !wasTaken && !inventory.Contains(c.FormerHooks, key) && !c.Release.Owner.IsNamedBy(held.marks) {
			survey.Adopted = append(survey.Adopted, o.Ref)
		}
	}
	if len(conflicts) == 0 {
		return survey, nil
	}
	return survey, &refusal.BlockedError{Blockers: blockers[:min(len(blockers), maxBlockers)], Err: describeConflicts(conflicts)}
}

func describeConflicts(conflicts []*NotOwnError) error {
	var texts []string
	advice := ""
	for _, conflict := range conflicts {
		texts = append(texts, conflict.Error())
		if conflict.Holder == "" {
			advice = "; `adopt: true` in watches.yaml takes over objects that have no owner"
		}
	}
	return fmt.Errorf("objects exist that are not the release's own: %s%s", strings.Join(texts, ", "), advice)
}
