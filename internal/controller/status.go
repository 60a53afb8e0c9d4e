package controller

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/skeg-operator/skeg/internal/fields"
	"github.com/skeg-operator/skeg/internal/jsonvalue"
	"github.com/skeg-operator/skeg/internal/mask"
	"github.com/skeg-operator/skeg/plugins/strategy"
)

// maxMessage is the limit that Kubernetes conventions set on a condition's message.
const maxMessage = 32768

// status is a resource's status while it is being worked out. It stays untyped so
// that the fields and conditions of other controllers pass through untouched.
type status struct {
	fields     map[string]any
	name       string
	generation int64
	masks      *mask.Set
}

// writeStatus writes what describe changes, if it changes anything.
func (in *instance) writeStatus(ctx context.Context, resource *unstructured.Unstructured, describe func(*status)) error {
	current, _ := resource.Object["status"].(map[string]any)
	s := &status{fields: map[string]any{}, name: resource.GetName(), generation: resource.GetGeneration(), masks: in.masks}
	maps.Copy(s.fields, strategy.Clone(current))
	describe(s)
	patch := map[string]any{}
	for _, key := range fields.Keys(current, s.fields) {
		if !strategy.Equal(current[key], s.fields[key]) {
			patch[key] = s.fields[key]
		}
	}
	if len(patch) == 0 {
		return nil
	}
	// A CRD's schema may prune part of the status, and writing that again would change nothing.
	digest, err := jsonvalue.Digest(patch)
	if err != nil || in.written == [2]string{digest, resource.GetResourceVersion()} {
		return err
	}
	written, err := in.kind.cluster.PatchStatus(ctx, in.ref(), resource.GetResourceVersion(), patch)
	if err != nil {
		return fmt.Errorf("writing the status: %w", err)
	}
	in.written = [2]string{digest, written.ResourceVersion}
	in.remember(resource, written)
	return nil
}

func (s *status) conditions() []any {
	conditions, _ := s.fields["conditions"].([]any)
	return conditions
}

func ofType(conditionType string) func(any) bool {
	return func(entry any) bool {
		condition, _ := entry.(map[string]any)
		return condition["type"] == conditionType
	}
}

// get returns a condition, or nil.
func (s *status) get(conditionType string) map[string]any {
	at := slices.IndexFunc(s.conditions(), ofType(conditionType))
	if at < 0 {
		return nil
	}
	condition, _ := s.conditions()[at].(map[string]any)
	return condition
}

// set adds or updates a condition. The message must be masked already.
func (s *status) set(conditionType string, value metav1.ConditionStatus, reason, message string) {
	condition := s.get(conditionType)
	if condition == nil {
		condition = map[string]any{"type": conditionType}
		s.fields["conditions"] = append(s.conditions(), condition)
	}
	if condition["status"] != string(value) || condition["lastTransitionTime"] == nil {
		condition["lastTransitionTime"] = time.Now().UTC().Format(time.RFC3339)
	}
	condition["status"], condition["reason"], condition["message"] = string(value), reason, clip(message, maxMessage)
}

func (s *status) remove(conditionType string) {
	if s.get(conditionType) != nil {
		s.fields["conditions"] = slices.DeleteFunc(s.conditions(), ofType(conditionType))
	}
}

// clip cuts text to a number of bytes. Mask first: half a secret is not recognised.
func clip(text string, limit int) string {
	const ellipsis = "..."
	if len(text) > limit {
		text = text[:limit-len(ellipsis)] + ellipsis
	}
	return strings.ToValidUTF8(text, "")
}
