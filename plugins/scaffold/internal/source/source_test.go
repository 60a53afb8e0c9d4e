package source

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chartutil"
	"helm.sh/helm/v3/pkg/registry"
	"helm.sh/helm/v3/pkg/repo"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newChart(name, version string, dependencies ...*chart.Dependency) *chart.Chart {
	return &chart.Chart{Metadata: &chart.Metadata{APIVersion: "v2", Name: name, Version: version, Dependencies: dependencies}}
}

// serve publishes two versions of the chart "cache", in a repository that Helm knows as "local" and
// in an OCI registry. It returns the server's host and the directory of the archives.
func serve(t *testing.T) (host, dir string) {
	dir = t.TempDir()
	mux := http.NewServeMux()
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	mux.Handle("/", http.FileServer(http.Dir(dir)))
	publish := func(mediaType string, content []byte, prefix string, tags ...string) map[string]any {
		digest := fmt.Sprintf("sha256:%x", sha256.Sum256(content))
		for _, name := range append(tags, digest) {
			mux.HandleFunc("/v2/charts/cache/"+prefix+name, func(w http.ResponseWriter, _ *http.Request) {
				w.Header().Set("Content-Type", mediaType)
				w.Header().Set("Content-Length", fmt.Sprint(len(content)))
				w.Header().Set("Docker-Content-Digest", digest)
				_, _ = w.Write(content)
			})
		}
		return map[string]any{"mediaType": mediaType, "digest": digest, "size": len(content)}
	}
	for _, version := range []string{"1.0.0", "1.1.0"} {
		c := newChart("cache", version)
		const manifestType = "application/vnd.oci.image.manifest.v1+json"
		publish(manifestType, must(json.Marshal(map[string]any{
			"schemaVersion": 2, "mediaType": manifestType,
			"config": publish(registry.ConfigMediaType, must(json.Marshal(c.Metadata)), "blobs/"),
			"layers": []any{publish(registry.ChartLayerMediaType, must(os.ReadFile(must(chartutil.Save(c, dir)))), "blobs/")},
		})), "manifests/", version)
	}
	publish("application/json", []byte(`{"name": "charts/cache", "tags": ["1.0.0", "1.1.0"]}`), "tags/", "list")

	home, index, repositories := t.TempDir(), must(repo.IndexDirectory(dir, server.URL)), repo.NewFile()
	for _, name := range []string{"HOME", "DOCKER_CONFIG", "HELM_CACHE_HOME", "HELM_CONFIG_HOME", "HELM_DATA_HOME", "HELM_REPOSITORY_CACHE"} {
		t.Setenv(name, home)
	}
	t.Setenv("HELM_REGISTRY_CONFIG", filepath.Join(home, "registry.json"))
	t.Setenv("HELM_REPOSITORY_CONFIG", filepath.Join(home, "repositories.yaml"))
	repositories.Add(&repo.Entry{Name: "local", URL: server.URL})
	must(0, repositories.WriteFile(filepath.Join(home, "repositories.yaml"), 0o600))
	must(0, index.WriteFile(filepath.Join(home, "local-index.yaml"), 0o600))
	must(0, index.WriteFile(filepath.Join(dir, "index.yaml"), 0o600))
	return server.Listener.Addr().String(), dir
}

func TestFetch(t *testing.T) {
	host, dir := serve(t)
	url, oci := "http://"+host, "oci://"+host+"/charts"
	for reference, want := range map[Reference]string{
		{Chart: dir + "/cache-1.0.0.tgz"}:                              "1.0.0",
		{Chart: url + "/cache-1.0.0.tgz"}:                              "1.0.0",
		{Chart: "cache", Repo: url}:                                    "1.1.0",
		{Chart: "cache", Repo: url, Version: "~1.0"}:                   "1.0.0",
		{Chart: "local/cache"}:                                         "1.1.0",
		{Chart: oci + "/cache", PlainHTTP: true}:                       "1.1.0",
		{Chart: oci + "/cache:1.0.0", PlainHTTP: true}:                 "1.0.0",
		{Chart: "cache", Repo: oci, Version: "1.0.0", PlainHTTP: true}: "1.0.0",
	} {
		if c, err := Fetch(reference); err != nil || c.Metadata.Version != want {
			t.Errorf("%+v: got %+v, %v", reference, c, err)
		}
	}
	for reference, want := range map[Reference]string{
		{Chart: "./missing"}:     "no such file",
		{Chart: "charts/absent"}: "there is no such file, and as REPO/NAME: repo charts not found",
		{Chart: dir}:             "Chart.yaml",
		{Chart: dir + "/cache-1.0.0.tgz", Version: "2.0.0"}: "it has version 1.0.0, not 2.0.0",
		{Chart: "cache", Repo: url, Version: "2.0.0"}:       "not found",
		{Chart: oci + "/cache:2.0.0", PlainHTTP: true}:      "not found",
	} {
		if _, err := Fetch(reference); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: got %v, want %q", reference, err, want)
		}
	}
}

func TestMissingDependenciesAreFetched(t *testing.T) {
	host, dir := serve(t)
	must(0, chartutil.SaveDir(newChart("cache", "1.0.0"), dir))
	for _, repository := range []string{"http://" + host, "oci://" + host + "/charts", "@local", "file://../cache"} {
		parent := newChart("shop", "1.0.0",
			&chart.Dependency{Name: "cache", Version: "^1", Repository: repository},
			&chart.Dependency{Name: "cache", Version: "^1", Repository: repository, Alias: "second"})
		must(0, chartutil.SaveDir(parent, dir))
		must(0, os.WriteFile(dir+"/shop/Chart.lock", []byte("dependencies: [{name: cache, version: 1.0.0}]"), 0o600))
		c, err := Fetch(Reference{Chart: dir + "/shop", PlainHTTP: true})
		if err != nil {
			t.Fatal(err)
		}
		if len(c.Dependencies()) != 1 || !slices.ContainsFunc(c.Raw, func(f *chart.File) bool { return f.Name == "charts/cache-1.0.0/Chart.yaml" }) {
			t.Errorf("%s: the locked version is not among the files", repository)
		}
	}
	archive := must(chartutil.Save(newChart("packed", "1.0.0", &chart.Dependency{Name: "cache", Repository: "file://" + dir + "/cache"}), dir))
	if _, err := Fetch(Reference{Chart: archive}); err == nil || !strings.Contains(err.Error(), "only works from a chart's own directory") {
		t.Errorf("an archive read a local directory: %v", err)
	}
}
