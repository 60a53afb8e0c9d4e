package crds

import (
	"context"
	"fmt"

	"github.com/skeg-operator/skeg/internal/apply"
	"github.com/skeg-operator/skeg/internal/inventory"
	"github.com/skeg-operator/skeg/internal/kube"
	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/refusal"
)

// Plan returns what [Directory.Apply] would do. A CRD that differs and would stay so is apply.Left.
func (dir Directory) Plan(ctx context.Context) ([]apply.Effect, error) {
	if err := dir.checkAllowed(); err != nil {
		return nil, err
	}
	d := dir.newApplier()
	var effects []apply.Effect
	for _, file := range dir.Files {
		objects, err := d.objectsOf(file)
		if err != nil {
			return nil, err
		}
		for _, o := range objects {
			effect, err := d.plan(ctx, o)
			if err != nil {
				return nil, fmt.Errorf("%s in crds/: %w", o.Ref, err)
			}
			if effect.Action != "" {
				effects = append(effects, effect)
			}
		}
	}
	return effects, nil
}

func (d *applier) plan(ctx context.Context, o inventory.Object) (apply.Effect, error) {
	r := d.release
	effect := apply.Effect{Object: o}
	snapshot, err := r.Fetch(ctx, o.Ref)
	if err != nil {
		return effect, err
	}
	if snapshot == nil {
		effect.Action = apply.Created
		effect.Refusal = refusalIn(r.Create(ctx, o, kube.DryRun))
		return effect, nil
	}
	live, err := snapshot.Unstructured()
	if _, isCRD := object.Defines(o.Body); !isCRD || err != nil {
		return effect, err
	}
	switch verdict, obstacle := d.upgrade.Decide(o.Body, live); verdict {
	case object.CRDCurrent, object.CRDAhead:
	case object.CRDBlocked:
		effect.Action = apply.Left
		effect.Note = obstacle
	case object.CRDToUpdate:
		effect.Action = apply.Changed
		effect.Refusal = refusalIn(r.Client.Update(ctx, o.Ref, object.UpdatedCRD(o.Body, live), kube.DryRun))
	}
	return effect, nil
}

// refusalIn returns what the outcome of a dry run says about the write.
func refusalIn(_ *kube.Snapshot, err error) error {
	if refusal.IsOfDryRun(err) {
		return nil
	}
	return err
}
