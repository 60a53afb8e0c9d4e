package program

import (
	"errors"
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/hashicorp/go-plugin"
)

const (
	socketDirPrefix = "skeg-socket-"

	// A socket's path has room for 103 bytes on some systems. A program's own
	// directory takes up to 23 of them, and 24 are left for the socket's name.
	maxSocketDirBytes = 103 - 23 - 25
)

// SocketDir finds a directory in which programs can make their sockets. A pod with
// a read-only root file system and no volumes still has /dev/shm.
func SocketDir() (string, error) {
	var problems []string
	for _, dir := range []string{os.Getenv(plugin.EnvUnixSocketDir), os.TempDir(), "/dev/shm", "/tmp"} {
		if dir == "" {
			continue
		}
		dir, err := filepath.Abs(dir)
		if err == nil {
			err = trySocketDir(dir)
		}
		if err == nil {
			sweep(dir)
			return dir, nil
		}
		problems = append(problems, err.Error())
	}
	return "", fmt.Errorf("strategies need a writable directory for their sockets; mount an emptyDir at /tmp, or name one in %s: %s",
		plugin.EnvUnixSocketDir, strings.Join(problems, "; "))
}

func trySocketDir(dir string) error {
	if len(dir) > maxSocketDirBytes {
		return fmt.Errorf("%s is too long a path for a socket", dir)
	}
	probe, err := os.MkdirTemp(dir, socketDirPrefix)
	if err != nil {
		return err
	}
	return os.Remove(probe)
}

// sweep removes what an operator left that was killed while a program was starting.
// That is the only time at which such a directory exists, so an old one is nobody's.
func sweep(dir string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if !entry.IsDir() || !strings.HasPrefix(entry.Name(), socketDirPrefix) {
			continue
		}
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > 10*time.Minute {
			_ = os.RemoveAll(filepath.Join(dir, entry.Name()))
		}
	}
}

// claimSocketDir replaces go-plugin's directory by one that sweep knows to be Skeg's.
func claimSocketDir(pluginDir string) (string, error) {
	if err := os.Remove(pluginDir); err != nil {
		return "", err
	}
	return os.MkdirTemp(filepath.Dir(pluginDir), socketDirPrefix)
}

// checkAddress keeps a garbled handshake from sending the operator elsewhere.
func checkAddress(network, address, socketDir string) error {
	switch network {
	case "unix":
		if filepath.Dir(address) == socketDir {
			return nil
		}
	case "tcp":
		if port, err := netip.ParseAddrPort(address); err == nil && port.Addr().IsLoopback() {
			return nil
		}
	}
	return errors.New("its address is neither a socket in " + plugin.EnvUnixSocketDir + " nor a loopback port")
}
