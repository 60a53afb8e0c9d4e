//go:build !linux

package program

import (
	"os"
	"syscall"
)

// Here, a program outlives a killed operator unless it heeds the end of its
// standard input, as the protocol asks and the SDK does.

func dieWithParent(*syscall.SysProcAttr) {}

func killGroupOnClose(*os.File, int) {}
