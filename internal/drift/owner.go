package drift

import (
	"context"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// missingOwner returns the owner references that the object should have, if it has
// lost the one to its custom resource and no other controller has taken it.
func missingOwner(p *pair) []metav1.OwnerReference {
	wanted := metav1.GetControllerOfNoCopy(&unstructured.Unstructured{Object: p.desired})
	if wanted == nil {
		return nil
	}
	owners := (&unstructured.Unstructured{Object: p.live}).GetOwnerReferences()
	// A restore from backup leaves a reference to an earlier resource of the same name.
	owners = slices.DeleteFunc(owners, func(owner metav1.OwnerReference) bool {
		return owner.UID != wanted.UID && owner.Kind == wanted.Kind && owner.Name == wanted.Name
	})
	if slices.ContainsFunc(owners, func(owner metav1.OwnerReference) bool {
		return owner.UID == wanted.UID || owner.Controller != nil && *owner.Controller
	}) {
		return nil
	}
	return append(owners, *wanted)
}

func (c *check) adopt(ctx context.Context, owners []metav1.OwnerReference) error {
	references := &unstructured.Unstructured{}
	references.SetOwnerReferences(owners)
	metadata, _ := references.Object["metadata"].(map[string]any)
	written, err := c.engine.Cluster.PatchMetadata(ctx, c.ref, c.snapshot.ResourceVersion, metadata)
	if err != nil {
		return fmt.Errorf("restoring the owner reference: %w", err)
	}
	finding := Finding{Ref: c.ref, Strategy: c.policy.Strategy, Paths: []string{"/metadata/ownerReferences"}}
	if !c.upgraded {
		c.observer.Corrected(finding)
	}
	c.contest.repaired(finding)
	c.advanceTo(written)
	return nil
}
