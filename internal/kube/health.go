package kube

import (
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/skeg-operator/skeg/internal/health"
	"github.com/skeg-operator/skeg/internal/jsonvalue"
)

// Health returns the object's health, which is worked out once.
func (s *Snapshot) Health() health.State {
	s.healthOnce.Do(func() {
		if !s.hasStatus && !s.Terminating {
			return
		}
		s.health.Verdict = health.Unknown
		if live, err := s.healthFields(); err == nil {
			s.health = health.Of(live)
		}
	})
	return s.health
}

// skipped stands for a JSON value that is not wanted.
type skipped struct{}

// UnmarshalJSONFrom implements json.UnmarshalerFrom.
func (*skipped) UnmarshalJSONFrom(in *jsontext.Decoder) error {
	_, err := in.ReadValue()
	return err
}

// healthFields decodes what an object's health can depend on. That is done for every change of a status,
// so it passes over the bulk of a workload: its pod template, its managers and its annotations.
//
//nolint:staticcheck // it knows only the tag options of encoding/json
func (s *Snapshot) healthFields() (*unstructured.Unstructured, error) {
	var parts struct {
		Metadata struct {
			Managers    skipped                      `json:"managedFields"`
			Labels      skipped                      `json:"labels"`
			Annotations skipped                      `json:"annotations"`
			Rest        map[string]jsonvalue.Untyped `json:",embed"`
		} `json:"metadata"`
		Spec struct {
			Template skipped                      `json:"template"`
			Rest     map[string]jsonvalue.Untyped `json:",embed"`
		} `json:"spec"`
		Status jsonvalue.Untyped `json:"status"`
	}
	if err := json.Unmarshal(s.JSON, &parts, jsonvalue.Lenient); err != nil {
		// A custom resource's spec need not be an object.
		return s.Unstructured()
	}
	live := &unstructured.Unstructured{Object: map[string]any{
		"metadata": valuesOf(parts.Metadata.Rest), "spec": valuesOf(parts.Spec.Rest), "status": parts.Status.Value,
	}}
	live.SetGroupVersionKind(s.kind)
	return live, nil
}
