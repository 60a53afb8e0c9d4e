package main

import (
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
)

const krewPlugin = `apiVersion: krew.googlecontainertools.github.com/v1alpha2
kind: Plugin
metadata:
  name: skeg
spec:
  version: %q
  homepage: %q
  shortDescription: See what a Skeg operator changes, and has undone
  description: |
    Shows the drift of a Skeg operator's releases, previews their upgrades, lists the edits
    that the operator has undone, and holds an object so that an edit stays.
  platforms:
`

const krewPlatform = `  - selector:
      matchLabels: {os: %q, arch: %q}
    uri: %q
    sha256: "%x"
    bin: skeg/skeg
`

var platformOfArchive = regexp.MustCompile(`_([a-z]+)_([a-z0-9]+)\.tar\.gz$`)

// krew writes the manifest by which kubectl's plugin manager installs some archives of a GitHub release.
func krew(w io.Writer, o options) error {
	fmt.Fprintf(w, krewPlugin, o.version, o.home)
	for _, path := range o.args {
		platform := platformOfArchive.FindStringSubmatch(path)
		if platform == nil {
			return fmt.Errorf("the name of %s does not end in _OS_ARCH.tar.gz", path)
		}
		content, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		uri := o.home + "/releases/download/" + o.version + "/" + filepath.Base(path)
		fmt.Fprintf(w, krewPlatform, platform[1], platform[2], uri, sha256.Sum256(content))
	}
	return nil
}
