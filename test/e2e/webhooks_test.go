package e2e

import (
	"errors"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/skeg-operator/skeg/test/harness"
)

// The labels by which an object asks for each admission webhook.
const (
	meshLabel  = "meshed"
	stampLabel = "stamped"
	guardLabel = "guarded"
)

// mesh puts a container of its own first, gives the pod a volume and the server a variable, and pins the image.
// With the label's value "at-birth", it does so only when the workload is created.
func mesh(workload *unstructured.Unstructured, isCreate bool) error {
	spec, ok := harness.Field(workload, pod).(map[string]any)
	if !ok || !isCreate && workload.GetLabels()[meshLabel] == "at-birth" {
		return nil
	}
	inject := func(parent map[string]any, list string, item map[string]any) {
		items, _ := parent[list].([]any)
		if !slices.ContainsFunc(items, func(other any) bool { return other.(map[string]any)["name"] == item["name"] }) {
			parent[list] = append([]any{item}, items...)
		}
	}
	inject(spec, "containers", map[string]any{"name": "envoy", "image": "envoy:1"})
	inject(spec, "volumes", map[string]any{"name": "certificates", "emptyDir": map[string]any{}})
	if container, ok := harness.Field(workload, server).(map[string]any); ok {
		inject(container, "env", map[string]any{"name": "PROXY", "value": "localhost:15001"})
		if image, _ := container["image"].(string); !strings.HasSuffix(image, "-pinned") {
			container["image"] = image + "-pinned"
		}
	}
	return nil
}

const stampPath = "/spec/template/metadata/annotations/admitted-at"

// stamp writes the time into the pod template whenever a workload is written, so that any write rolls it.
func stamp(workload *unstructured.Unstructured, _ bool) error {
	return unstructured.SetNestedField(workload.Object, time.Now().Format(time.RFC3339Nano), strings.Split(stampPath, "/")[1:]...)
}

// guard refuses an object that has the annotation "locked", unless its cache is "huge". It quotes the object.
func guard(object *unstructured.Unstructured, _ bool) error {
	if object.GetAnnotations()["locked"] != "" && harness.Field(object, "/data/cache") != "huge" {
		return errors.New("locked by policy: " + harness.JSON(object.Object["data"]))
	}
	return nil
}
