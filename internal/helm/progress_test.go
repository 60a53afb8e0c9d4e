package helm

import (
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/skeg-operator/skeg/internal/release"
)

func TestOnlyTrueProgressCounts(t *testing.T) {
	s := newStore()
	progress := release.Progress{Untouched: true, Runs: []release.HookRun{{Hook: "Job/migrate/1", State: release.Running, Started: time.Unix(1, 0)}}}
	mark := s.progressMark(&Record{Content: "seal", Progress: progress})
	for name, c := range map[string]struct {
		content, mark string
		want          release.Progress
	}{
		"as stored":        {"seal", mark, progress},
		"none":             {"seal", "", release.Progress{}},
		"edited":           {"seal", strings.Replace(mark, "Running", "Succeeded", 1), release.Progress{}},
		"another record's": {"other", mark, release.Progress{}},
	} {
		t.Run(name, func(t *testing.T) {
			secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Annotations: map[string]string{progressAnnotation: c.mark}}}
			expect(t, s.progressOf(&Record{Content: c.content, secret: secret}), c.want)
		})
	}
}

func TestOnlyATrueWayBackCounts(t *testing.T) {
	s := newStore()
	way := WayBack{ToPrune: "names", Running: "objects"}
	packed, err := s.packWayBack("seal", way)
	if err != nil {
		t.Fatal(err)
	}
	stored := corev1.Secret{Data: map[string][]byte{wayBackKey: packed}}
	record := &Record{Content: "seal", secret: &stored}
	expect(t, s.WayBackOf(record), way)
	expect(t, s.WayBackOf(&Record{Content: "other", secret: &stored}), WayBack{})

	final, err := s.finalAttachments(record, "new seal")
	if err != nil {
		t.Fatal(err)
	}
	resealed := corev1.Secret{Data: map[string][]byte{wayBackKey: final.wayBack}}
	expect(t, s.WayBackOf(&Record{Content: "new seal", secret: &resealed}), WayBack{ToPrune: "names"})
}
