package program

import (
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

func dieWithParent(attributes *syscall.SysProcAttr) {
	attributes.Pdeathsig = syscall.SIGKILL
}

// killGroupOnClose has the kernel kill a process group when a pipe's writing end
// closes, as it does however the operator ends. The parent-death signal alone would
// spare the children of a wrapper script.
func killGroupOnClose(readingEnd *os.File, group int) {
	fd := readingEnd.Fd()
	flags, err := unix.FcntlInt(fd, unix.F_GETFL, 0)
	if err != nil {
		return
	}
	_, _ = unix.FcntlInt(fd, unix.F_SETOWN, -group)
	_, _ = unix.FcntlInt(fd, unix.F_SETSIG, int(unix.SIGKILL))
	_, _ = unix.FcntlInt(fd, unix.F_SETFL, flags|unix.O_ASYNC)
}
