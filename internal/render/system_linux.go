package render

import (
	"fmt"
	"os"
)

// ownProgram is the running executable, even if its file has since been replaced.
func ownProgram() (string, error) {
	return "/proc/self/exe", nil
}

// privateMemory returns the resident memory of a process less what files back, or 0 if it has ended.
func privateMemory(pid int) int64 {
	text, err := os.ReadFile(fmt.Sprintf("/proc/%d/statm", pid))
	var size, resident, shared int64
	if _, scanErr := fmt.Sscan(string(text), &size, &resident, &shared); err != nil || scanErr != nil {
		return 0
	}
	return (resident - shared) * int64(os.Getpagesize())
}
