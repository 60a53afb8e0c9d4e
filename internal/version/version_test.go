package version

import (
	"runtime/debug"
	"testing"
)

func TestChoose(t *testing.T) {
	built := func(version string) *debug.BuildInfo {
		return &debug.BuildInfo{Main: debug.Module{Path: module, Version: version}}
	}
	hybrid := &debug.BuildInfo{
		Main: debug.Module{Path: "example.com/shop", Version: "v7.0.0"},
		Deps: []*debug.Module{{Path: "example.com/other", Version: "v8.0.0"}, {Path: module, Version: "v1.2.3"}},
	}
	for _, test := range []struct {
		name, linked string
		info         *debug.BuildInfo
		want         string
	}{
		{"the linker wins", "v9.9.9", built("v1.2.3"), "v9.9.9"},
		{"go install of a tag", "", built("v1.2.3"), "v1.2.3"},
		{"go install of a pre-release", "", built("v1.2.3-rc.1"), "v1.2.3-rc.1"},
		{"a checkout", "", built("(devel)"), release},
		{"an untagged commit has no image", "", built("v0.0.0-20260102030405-0123456789ab"), release},
		{"a commit after a tag", "", built("v1.2.4-0.20260102030405-0123456789ab"), release},
		{"an edited tag", "", built("v1.2.3+dirty"), release},
		{"a hybrid operator reports Skeg's version, not its own", "", hybrid, "v1.2.3"},
		{"no build information", "", nil, release},
	} {
		t.Run(test.name, func(t *testing.T) {
			if got := choose(test.linked, test.info); got != test.want {
				t.Errorf("got %s, want %s", got, test.want)
			}
		})
	}
}
