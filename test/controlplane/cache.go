package controlplane

import (
	"os"
	"path/filepath"
	"syscall"
)

// WithCache calls fill with the named directory in the user's cache, and returns that directory.
// It holds a lock meanwhile, since `go test` runs several packages at once.
func WithCache(name string, fill func(dir string) error) (string, error) {
	root, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	dir := filepath.Join(root, "skeg", name)
	if err := os.MkdirAll(filepath.Dir(dir), 0o755); err != nil {
		return "", err
	}
	lock, err := os.Create(dir + ".lock")
	if err != nil {
		return "", err
	}
	defer lock.Close()
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX); err != nil {
		return "", err
	}
	return dir, fill(dir)
}
