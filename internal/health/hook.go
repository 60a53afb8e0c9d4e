package health

import (
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/skeg-operator/skeg/internal/jsonvalue"
)

// Finished reports whether a Job or a Pod has run to its end. The error says why it has failed.
func Finished(live *unstructured.Unstructured) (bool, error) {
	state := jsonvalue.Map(live.Object, "status")
	switch state["phase"] {
	case "Succeeded":
		return true, nil
	case "Failed":
		return true, errors.New("it failed")
	}
	for _, condition := range conditionsOf(live) {
		switch {
		case condition["status"] != "True":
		case condition["type"] == "Complete":
			return true, nil
		case condition["type"] == "Failed":
			return true, fmt.Errorf("it failed: %v", condition["reason"])
		}
	}
	return false, nil
}
