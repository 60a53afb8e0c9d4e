package operatorimage

import (
	"archive/tar"
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	v1 "github.com/google/go-containerregistry/pkg/v1"
)

func TestWatchesFileOf(t *testing.T) {
	for line, want := range map[string]string{
		"skeg run": "watches.yaml",
		"helm-operator run --leader-elect --watches-file=./a.yaml": "./a.yaml",
		"skeg run --watches-file /etc/b.yaml --zap-devel":          "/etc/b.yaml",
	} {
		if got := watchesFileOf(v1.Config{Entrypoint: strings.Fields(line)}); got != want {
			t.Errorf("%s: got %s", line, got)
		}
	}
}

func TestNothingLeadsOutOfTheRoot(t *testing.T) {
	outside := t.TempDir()
	root := filepath.Join(outside, "root")
	private := filepath.Join(outside, "private")
	var packed bytes.Buffer
	archive := tar.NewWriter(&packed)
	err := errors.Join(os.Mkdir(root, 0o700), os.WriteFile(private, []byte("mine"), 0o600))
	for _, header := range []*tar.Header{
		{Name: "chart/values.yaml", Mode: 0o755},
		{Name: "../private"},
		{Name: "chart/same", Typeflag: tar.TypeSymlink, Linkname: "values.yaml"},
		{Name: "chart/hard", Typeflag: tar.TypeLink, Linkname: "chart/values.yaml"},
		{Name: "chart/up", Typeflag: tar.TypeSymlink, Linkname: "../../private"},
		{Name: "chart/absolute", Typeflag: tar.TypeSymlink, Linkname: private},
	} {
		err = errors.Join(err, archive.WriteHeader(header))
	}
	if err := errors.Join(err, archive.Close(), extract(tar.NewReader(&packed), root)); err != nil {
		t.Fatal(err)
	}
	for file, isReadable := range map[string]bool{"values.yaml": true, "same": true, "hard": true, "up": true, "absolute": false} {
		if text, err := os.ReadFile(filepath.Join(root, "chart", file)); len(text) > 0 || (err == nil) != isReadable {
			t.Errorf("%s: got %q, %v", file, text, err)
		}
	}
	if text, _ := os.ReadFile(private); string(text) != "mine" {
		t.Error("a file outside was written")
	}
	if info, err := os.Stat(filepath.Join(root, "chart/values.yaml")); err != nil || info.Mode()&0o111 != 0 {
		t.Errorf("got %v, %v", info, err)
	}
}
