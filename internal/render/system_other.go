//go:build !linux

package render

import "os"

func ownProgram() (string, error) {
	return os.Executable()
}

// privateMemory is not known here, so only the limit on time holds.
func privateMemory(int) int64 {
	return 0
}
