//go:build !linux

package controlplane

import "syscall"

// dieWithParent has no counterpart outside Linux: children outlive a parent that is killed.
func dieWithParent(*syscall.SysProcAttr) {}
