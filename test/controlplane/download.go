package controlplane

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"strings"
)

// releaseSites holds the base URLs under which the projects publish their releases.
type releaseSites struct{ kubernetes, etcd, helm string }

var official = releaseSites{
	kubernetes: "https://dl.k8s.io/release",
	etcd:       "https://github.com/etcd-io/etcd/releases/download",
	helm:       "https://get.helm.sh",
}

// locate returns a program's version, the URL of its executable or archive, and the URL of the checksum.
func (s releaseSites) locate(name, kubernetes string) (version, file, checksum string) {
	platform := runtime.GOOS + "-" + runtime.GOARCH
	switch name {
	case "etcd":
		dir := s.etcd + "/v" + etcdVersion
		return etcdVersion, fmt.Sprintf("%s/etcd-v%s-%s.tar.gz", dir, etcdVersion, platform), dir + "/SHA256SUMS"
	case "helm":
		file = fmt.Sprintf("%s/helm-v%s-%s.tar.gz", s.helm, helmVersion, platform)
		return helmVersion, file, file + ".sha256sum"
	default:
		file = fmt.Sprintf("%s/v%s/bin/%s/%s/%s", s.kubernetes, kubernetes, runtime.GOOS, runtime.GOARCH, name)
		return kubernetes, file, file + ".sha256"
	}
}

// download returns the path of a program, which enters the cache only if its checksum is the published one.
func (s releaseSites) download(ctx context.Context, name, kubernetes string) (string, error) {
	version, file, checksum := s.locate(name, kubernetes)
	dir, err := WithCache(name+"-"+version, func(dir string) error {
		target := filepath.Join(dir, name)
		if exists(target) {
			return nil
		}
		fmt.Fprintln(os.Stderr, "Downloading", file)
		content, err := fetchVerified(ctx, file, checksum)
		if err != nil {
			return err
		}
		if strings.HasSuffix(file, ".tar.gz") {
			content, err = extract(content, name)
			if err != nil {
				return fmt.Errorf("taking %s out of %s: %w", name, file, err)
			}
		}
		if err := os.MkdirAll(dir, 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(target+".part", content, 0o755); err != nil {
			return err
		}
		return os.Rename(target+".part", target)
	})
	return filepath.Join(dir, name), err
}

func fetchVerified(ctx context.Context, file, checksum string) ([]byte, error) {
	sums, err := fetch(ctx, checksum)
	if err != nil {
		return nil, err
	}
	content, err := fetch(ctx, file)
	if err != nil {
		return nil, err
	}
	sum := fmt.Sprintf("%x", sha256.Sum256(content))
	for line := range strings.Lines(string(sums)) {
		// A line is a sum, and the file's name where the list covers several.
		fields := strings.Fields(line)
		if len(fields) > 0 && fields[0] == sum && (len(fields) == 1 || fields[1] == path.Base(file)) {
			return content, nil
		}
	}
	return nil, fmt.Errorf("%s has the checksum %s, which is not the one in %s", file, sum, checksum)
}

func fetch(ctx context.Context, url string) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s: %s", url, response.Status)
	}
	return io.ReadAll(response.Body)
}

func extract(archive []byte, name string) ([]byte, error) {
	unzipped, err := gzip.NewReader(bytes.NewReader(archive))
	if err != nil {
		return nil, err
	}
	for files := tar.NewReader(unzipped); ; {
		header, err := files.Next()
		if err != nil {
			return nil, err
		}
		if header.Typeflag == tar.TypeReg && path.Base(header.Name) == name {
			return io.ReadAll(files)
		}
	}
}
