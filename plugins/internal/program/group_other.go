//go:build !unix

package program

import "os/exec"

func isolate(*exec.Cmd) {}

func endGroup(int) {}
