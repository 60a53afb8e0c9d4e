package controller

import (
	"sync"

	"github.com/go-logr/logr"

	"github.com/skeg-operator/skeg/internal/mask"
)

// warningLog logs each warning once, masked.
type warningLog struct {
	log   logr.Logger
	masks *mask.Registry
	mu    sync.Mutex
	seen  map[string]bool
}

const maxRememberedWarnings = 1000

// HandleWarningHeader implements [rest.WarningHandler].
func (w *warningLog) HandleWarningHeader(_ int, _, text string) {
	w.warn("The API server warns", text)
}

func (w *warningLog) warn(source, text string) {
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
