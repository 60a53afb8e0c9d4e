//go:build unix

package program

import (
	"errors"
	"os/exec"
	"syscall"
)

// isolate gives the process a group of its own, so that a wrapper script's children
// can be ended with it, and a terminal's Ctrl-C reaches the operator alone.
func isolate(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	dieWithParent(cmd.SysProcAttr)
}

// endGroup kills what is left of a process group. An operator that is a container's
// first process inherits those orphans, and has to reap them.
func endGroup(group int) {
	if syscall.Kill(-group, syscall.SIGKILL) != nil {
		return
	}
	for {
		if _, err := syscall.Wait4(-group, nil, 0, nil); err != nil && !errors.Is(err, syscall.EINTR) {
			return
		}
	}
}
