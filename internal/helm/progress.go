package helm

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/skeg-operator/skeg/internal/kube"
	"github.com/skeg-operator/skeg/internal/release"
)

// progressAnnotation holds a record's [release.Progress], after a keyed hash of that and the seal. Without the hash,
// whoever can edit a record could have a migration skipped. An annotation can be written without sending the chart again.
const progressAnnotation = "skeg.dev/progress"

func (s *Store) progressMark(record *Record) string {
	// Text, times and Booleans can always be written.
	text, _ := json.Marshal(record.Progress)
	return s.hash("progress", record.Content, string(text)) + " " + string(text)
}

// progressOf returns the zero value for a record that has no progress, or none that can be trusted.
// By that value, no phase is done and any object may have been written.
func (s *Store) progressOf(record *Record) release.Progress {
	var progress release.Progress
	hash, text, found := strings.Cut(record.secret.Annotations[progressAnnotation], " ")
	if !found || hash != s.hash("progress", record.Content, text) || json.Unmarshal([]byte(text), &progress) != nil {
		return release.Progress{}
	}
	return progress
}

// SaveProgress stores a record's Progress as it is now. A record that has gone needs none.
func (s *Store) SaveProgress(ctx context.Context, record *Record) error {
	change := kube.Metadata{Annotations: kube.Entries{progressAnnotation: new(s.progressMark(record))}}
	written, err := s.Client.PatchMetadata(ctx, refOf(record.secret), change)
	if apierrors.IsNotFound(err) {
		return nil
	}
	if err != nil {
		return fmt.Errorf("storing the progress of revision %d: %w", record.Revision.Number, err)
	}
	marks, err := written.Marks()
	if err == nil && written.UID == record.secret.UID {
		record.secret.ResourceVersion = written.ResourceVersion
		record.secret.Annotations = marks.GetAnnotations()
		record.secret.OwnerReferences = marks.GetOwnerReferences()
	}
	return err
}
