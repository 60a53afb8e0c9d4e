package cli

import (
	"errors"
	"os/exec"
	"strings"
	"syscall"
	"testing"
)

func TestChildrenInheritRelaxedTimers(t *testing.T) {
	err := relaxTimers()
	if errors.Is(err, syscall.ENOTSUP) {
		t.Skip("this is a build with cgo")
	}
	slack, readErr := exec.CommandContext(t.Context(), "cat", "/proc/self/timerslack_ns").Output()
	if err := errors.Join(err, readErr); err != nil || strings.TrimSpace(string(slack)) != "4000000" {
		t.Errorf("a child's slack is %q, with the error %v", slack, err)
	}
}
