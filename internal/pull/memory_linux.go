package pull

import (
	"errors"
	"fmt"
	"io"
	"os"

	"golang.org/x/sys/unix"
)

// holdInMemory returns a file that nobody can change, and a path to run it by. A pod with a read-only
// root and no volume has no directory for it: /dev/shm can be written, but nothing can be run from there.
func holdInMemory(name string, content io.Reader) (*os.File, string, error) {
	descriptor, err := unix.MemfdCreate(name, unix.MFD_CLOEXEC|unix.MFD_ALLOW_SEALING)
	if err != nil {
		return nil, "", err
	}
	file := os.NewFile(uintptr(descriptor), name)
	_, err = io.Copy(file, content)
	if err == nil {
		_, err = unix.FcntlInt(file.Fd(), unix.F_ADD_SEALS, unix.F_SEAL_WRITE|unix.F_SEAL_GROW|unix.F_SEAL_SHRINK|unix.F_SEAL_SEAL)
	}
	if err != nil {
		return nil, "", errors.Join(err, file.Close())
	}
	// The descriptor is closed in the child, and a script's interpreter has to open it again.
	return file, fmt.Sprintf("/proc/%d/fd/%d", os.Getpid(), descriptor), nil
}
