package controlplane

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
)

const (
	kubernetesVersion = "1.34.3"
	etcdVersion       = "3.6.4"
	// helmVersion merges nulls as helm-operator's does. From 3.19.5 on, Helm does not.
	helmVersion = "3.19.0"
)

var fullVersion = regexp.MustCompile(`\d+\.\d+\.\d+`)

// Programs holds the paths of the executables.
type Programs struct {
	Etcd, APIServer, ControllerManager, Kubectl, Helm string
}

// Find looks for each program in the directory KUBEBUILDER_ASSETS. It installs the others into the user's
// cache, once: from conda-forge if micromamba is on the PATH, or else from their official releases.
// SKEG_KUBERNETES picks the version of Kubernetes to install.
//
// A directory made by setup-envtest lacks kube-controller-manager and helm. The controller manager is then
// installed at the version of that directory's API server, because it must not be newer.
func Find(ctx context.Context) (Programs, error) { return find(ctx, official) }

func find(ctx context.Context, sites releaseSites) (Programs, error) {
	var found Programs
	missing := map[string]*string{
		"etcd": &found.Etcd, "kube-apiserver": &found.APIServer, "kube-controller-manager": &found.ControllerManager,
		"kubectl": &found.Kubectl, "helm": &found.Helm,
	}
	version := cmp.Or(os.Getenv("SKEG_KUBERNETES"), kubernetesVersion)
	if fullVersion.FindString(version) != version {
		return Programs{}, fmt.Errorf("SKEG_KUBERNETES is %q: give a version such as %s", version, kubernetesVersion)
	}
	if assets := os.Getenv("KUBEBUILDER_ASSETS"); assets != "" {
		assets, err := filepath.Abs(assets)
		if err != nil {
			return Programs{}, err
		}
		for name, path := range missing {
			if exists(filepath.Join(assets, name)) {
				*path = filepath.Join(assets, name)
				delete(missing, name)
			}
		}
		if found.APIServer == "" {
			return Programs{}, fmt.Errorf("KUBEBUILDER_ASSETS is %s, which has no kube-apiserver: correct it or unset it", assets)
		}
		if len(missing) > 0 {
			version, err = versionOf(ctx, found.APIServer)
			if err != nil {
				return Programs{}, err
			}
		}
	}

	install := sites.download
	if _, err := exec.LookPath("micromamba"); err == nil {
		install = installFromConda
	}
	for name, path := range missing {
		var err error
		*path, err = install(ctx, name, version)
		if err != nil {
			return Programs{}, fmt.Errorf("installing %s (to use your own, put it in the directory KUBEBUILDER_ASSETS): %w", name, err)
		}
	}
	return found, nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func versionOf(ctx context.Context, apiServer string) (string, error) {
	output, err := exec.CommandContext(ctx, apiServer, "--version").Output()
	if err != nil {
		return "", fmt.Errorf("running %s --version: %w", apiServer, err)
	}
	version := fullVersion.Find(output)
	if version == nil {
		return "", fmt.Errorf("%s --version printed no version: %q", apiServer, output)
	}
	return string(version), nil
}

// installFromConda installs all the programs together, and returns the path of one.
func installFromConda(ctx context.Context, name, version string) (string, error) {
	minor := version[:strings.LastIndex(version, ".")]
	dir, err := FromConda(ctx, "kubernetes-"+minor, "kubernetes-server="+minor, "kubernetes-client="+minor, "kubernetes-helm="+helmVersion, "etcd")
	return filepath.Join(dir, "bin", name), err
}

// FromConda installs some packages of conda-forge into the user's cache, once for a name, and returns their prefix.
func FromConda(ctx context.Context, name string, packages ...string) (string, error) {
	return WithCache("conda-"+name, func(dir string) error {
		complete := filepath.Join(dir, "complete")
		if exists(complete) {
			return nil
		}
		if err := os.RemoveAll(dir); err != nil {
			return err
		}
		fmt.Fprintf(os.Stderr, "Installing %s from conda-forge into %s\n", name, dir)
		args := append([]string{"create", "--yes", "--quiet", "--prefix", dir, "--channel", "conda-forge"}, packages...)
		if output, err := exec.CommandContext(ctx, "micromamba", args...).CombinedOutput(); err != nil {
			return fmt.Errorf("micromamba: %w\n%s", err, output)
		}
		return os.WriteFile(complete, nil, 0o600)
	})
}
