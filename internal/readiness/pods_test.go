package readiness

import (
	"encoding/json"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/randfill"

	"github.com/skeg-operator/skeg/internal/health"
)

func TestAPodGivesTheSameReasonAsIfWhollyDecoded(t *testing.T) {
	filler := randfill.NewWithSeed(1).NumElements(1, 2).Funcs(
		func(q *resource.Quantity, c randfill.Continue) {
			*q = *resource.NewQuantity(c.Int63(), resource.BinarySI)
		},
		func(f *metav1.FieldsV1, _ randfill.Continue) { f.SetRawString(`{"f:spec":{}}`) },
	)
	unhealthy := 0
	for range 200 {
		var pod corev1.Pod
		filler.Fill(&pod.ObjectMeta)
		filler.Fill(&pod.Status)
		text, err := json.Marshal(pod)
		if err != nil {
			t.Fatal(err)
		}
		var whole corev1.Pod
		if err := json.Unmarshal(text, &whole); err != nil {
			t.Fatal(err)
		}
		got, want := podReason(text), health.PodReason(&whole)
		if got != want {
			t.Fatalf("got %+v, want %+v, from %s", got, want, text)
		}
		if got.Cause != "" && got.Name != "" {
			unhealthy++
		}
	}
	if unhealthy == 0 {
		t.Error("no pod had both an owner and a cause")
	}
}
