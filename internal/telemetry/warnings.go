package telemetry

import (
	"sync"

	"github.com/go-logr/logr"

	"github.com/skeg-operator/skeg/internal/mask"
)

// WarningLog logs each warning once, masked.
type WarningLog struct {
	log   logr.Logger
	masks *mask.Registry
	mu    sync.Mutex
	seen  map[string]bool
}

// NewWarningLog returns a log that has seen no warning.
func NewWarningLog(log logr.Logger, masks *mask.Registry) *WarningLog {
	return &WarningLog{log: log, masks: masks}
}

const maxRememberedWarnings = 1000

// HandleWarningHeader implements [rest.WarningHandler].
func (w *WarningLog) HandleWarningHeader(_ int, _, text string) {
	w.warn("The API server warns", text)
}

func (w *WarningLog) warn(source, text string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.seen[text] {
		return
	}
	if w.seen == nil || len(w.seen) == maxRememberedWarnings {
		w.seen = map[string]bool{}
	}
	w.seen[text] = true
	w.log.Info(source, "warning", w.masks.Text(text))
}
