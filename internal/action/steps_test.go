package action

import (
	"testing"

	"github.com/skeg-operator/skeg/internal/release"
)

func TestEveryStepHasItsWork(t *testing.T) {
	for _, step := range release.Steps() {
		if steps[step].run == nil {
			t.Errorf("the step %s has no function", step)
		}
	}
}
