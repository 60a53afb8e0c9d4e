// Package version says which release of Skeg is running.
package version

import (
	"regexp"
	"runtime/debug"
)

const (
	// release is the version of this source tree. The Makefile reads it from here.
	release = "v0.3.0"

	module = "github.com/skeg-operator/skeg"
)

// Both are set with -ldflags -X by the Makefile.
var (
	version    string
	repository = "skeg-operator/skeg"
)

// tagged matches the version of a tag. It leaves out "(devel)" and whatever has build metadata,
// such as "+dirty"; pseudoVersion tells an untagged commit from a pre-release.
var (
	tagged        = regexp.MustCompile(`^v\d+\.\d+\.\d+(-[0-9A-Za-z.-]+)?$`)
	pseudoVersion = regexp.MustCompile(`\d{14}-[0-9a-f]{12}$`)
)

// Version returns the version set at link time, else the tag that Skeg's module was built from,
// else the release that this source belongs to. It starts with "v", and is a valid image tag.
func Version() string {
	info, _ := debug.ReadBuildInfo()
	return choose(version, info)
}

// Image returns the reference of the operator's image at this version.
func Image() string {
	return repository + ":" + Version()
}

func choose(linked string, info *debug.BuildInfo) string {
	if linked != "" {
		return linked
	}
	if info == nil {
		return release
	}
	// In a hybrid operator the main module is somebody else's, and Skeg is a dependency.
	for _, m := range append([]*debug.Module{&info.Main}, info.Deps...) {
		if m.Path == module && tagged.MatchString(m.Version) && !pseudoVersion.MatchString(m.Version) {
			return m.Version
		}
	}
	return release
}
