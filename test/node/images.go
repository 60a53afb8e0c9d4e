//go:build linux

package node

import (
	"archive/tar"
	"bytes"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"slices"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/static"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"github.com/skeg-operator/skeg/test/harness"
)

// No public image can be pulled here. These stand under the public names, and are made of the machine's files.
const (
	// Busybox also holds each pod's namespaces, as etc/containerd/config.toml says.
	Busybox = "docker.io/library/busybox:1"
	// Nginx is the sample's web server.
	Nginx = "docker.io/nginxinc/nginx-unprivileged:1.28-alpine"

	golang = "docker.io/library/golang:1.26"
)

// Image describes an image with a shell and the other commands of busybox.
type Image struct {
	// Programs are taken from the PATH, and put in /bin. The libraries that they need come along.
	Programs []string
	// Files maps paths in the image to paths on the node.
	Files map[string]string
	// Prefix is a directory on the node that is laid over /usr/local. The system's libraries that its bin/ needs come along.
	Prefix string
	// Links maps the paths of symbolic links in the image to their targets.
	Links  map[string]string
	Config v1.Config
}

func (n *Node) pushBaseImages(t harness.T) {
	n.Push(t, Busybox, Image{Config: v1.Config{User: "1001", Cmd: []string{"sleep", "86400"}}})
	n.Push(t, Nginx, Image{
		Programs: []string{"nginx"},
		Files:    map[string]string{"/etc/nginx/nginx.conf": "/etc/nginx/unprivileged.conf"},
		Config:   v1.Config{User: "101", Cmd: []string{"nginx", "-e", "stderr"}, StopSignal: "SIGQUIT"},
	})
	// etc/bin/docker mounts Go itself, and its caches.
	n.Push(t, golang, Image{
		Programs: []string{"bash", "make"},
		Files:    map[string]string{"/etc/ssl/certs/ca-certificates.crt": os.Getenv("SSL_CERT_FILE")},
		Config:   v1.Config{Env: []string{"GOCACHE=/go-cache", "GOMODCACHE=" + os.Getenv("HOST_GOMODCACHE"), "GOPROXY=off"}},
	})
}

// Push makes an image, pushes it, and returns its digest.
func (n *Node) Push(t harness.T, reference string, image Image) string {
	t.Helper()
	files := prefixFiles(t, image.Prefix)
	maps.Copy(files, image.Files)
	for _, name := range append([]string{"busybox"}, image.Programs...) {
		program, err := exec.LookPath(name)
		harness.Must(t, err)
		files["/bin/"+name] = program
		for _, library := range Libraries(program) {
			files[library] = library
		}
	}
	image.Config.Env = append([]string{"PATH=/usr/local/go/bin:/usr/local/bin:/bin"}, image.Config.Env...)
	made, err := mutate.ConfigFile(mutate.MediaType(empty.Image, types.OCIManifestSchema1),
		&v1.ConfigFile{OS: "linux", Architecture: runtime.GOARCH, Config: image.Config, RootFS: v1.RootFS{Type: "layers"}})
	harness.Must(t, err)
	made, err = mutate.AppendLayers(made, static.NewLayer(layer(t, files, image.Links), types.OCIUncompressedLayer))
	harness.Must(t, err)
	return n.push(t, reference, mutate.ConfigMediaType(made, types.OCIConfigJSON))
}

func prefixFiles(t harness.T, prefix string) map[string]string {
	files := map[string]string{}
	if prefix == "" {
		return files
	}
	harness.Must(t, fs.WalkDir(os.DirFS(prefix), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		files["/usr/local/"+name] = prefix + "/" + name
		if !strings.HasPrefix(name, "bin/") {
			return nil
		}
		for _, library := range Libraries(prefix + "/" + name) {
			if !strings.HasPrefix(library, prefix) {
				files[library] = library
			}
		}
		return nil
	}))
	return files
}

// Libraries lists the files that a program loads. For a static program ldd fails, and lists none.
func Libraries(program string) []string {
	listing, _ := exec.Command("ldd", program).Output()
	return regexp.MustCompile(`/\S+`).FindAllString(string(listing), -1)
}

// layer archives the files, with /tmp and a link for each of busybox's commands.
func layer(t harness.T, files, links map[string]string) []byte {
	var buffer bytes.Buffer
	archive := tar.NewWriter(&buffer)
	harness.Must(t, archive.WriteHeader(&tar.Header{Typeflag: tar.TypeDir, Name: "tmp/", Mode: 0o1777}))
	for _, path := range slices.Sorted(maps.Keys(files)) {
		content, err := os.ReadFile(files[path])
		harness.Must(t, err)
		harness.Must(t, archive.WriteHeader(&tar.Header{Name: path[1:], Mode: 0o755, Size: int64(len(content))}))
		_, err = archive.Write(content)
		harness.Must(t, err)
	}
	for _, command := range strings.Fields(harness.Exec(t, "", "busybox", "--list")) {
		if files["/bin/"+command] == "" {
			harness.Must(t, archive.WriteHeader(&tar.Header{Typeflag: tar.TypeSymlink, Name: "bin/" + command, Linkname: "busybox"}))
		}
	}
	for path, target := range links {
		harness.Must(t, archive.WriteHeader(&tar.Header{Typeflag: tar.TypeSymlink, Name: path[1:], Linkname: target}))
	}
	harness.Must(t, archive.Close())
	return buffer.Bytes()
}
