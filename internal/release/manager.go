package release

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/operator-framework/helm-operator-plugins/pkg/annotation"
	"github.com/operator-framework/helm-operator-plugins/pkg/hook"
	"github.com/operator-framework/helm-operator-plugins/pkg/values"
	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/kube"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/skeg-operator/skeg/internal/cluster"
	"github.com/skeg-operator/skeg/internal/watches"
)

// Helm has no other way to be told its field manager.
func init() {
	kube.ManagedFieldsManager = cluster.FieldManager
}

// Options are the settings that all watches share.
type Options struct {
	// Key is the operator's hash key.
	Key []byte
	// Timeout bounds each hook, and RenderTimeout each render.
	Timeout, RenderTimeout time.Duration
	// Translator, if set, makes values of a custom resource in place of its spec.
	Translator values.Translator
	PreHooks   []hook.PreHook
	PostHooks  []hook.PostHook

	InstallAnnotations   []annotation.Install
	UpgradeAnnotations   []annotation.Upgrade
	UninstallAnnotations []annotation.Uninstall
}

// Manager makes the releases of one watch.
type Manager struct {
	cluster *cluster.Cluster
	watch   *watches.Watch
	options Options
	// chartDigest is stored with each revision, so its form must not change.
	chartDigest string
	// usesCapabilities is whether any of the chart's own files could read them.
	usesCapabilities bool
}

// NewManager returns the manager of a watch.
func NewManager(c *cluster.Cluster, watch *watches.Watch, options Options) *Manager {
	files := slices.SortedFunc(slices.Values(watch.Chart.Raw), func(a, b *chart.File) int { return strings.Compare(a.Name, b.Name) })
	digest := sha256.New()
	for _, file := range files {
		_, _ = fmt.Fprintf(digest, "%q %d\n%s", file.Name, len(file.Data), file.Data)
	}
	return &Manager{
		cluster: c, watch: watch, options: options,
		chartDigest: hex.EncodeToString(digest.Sum(nil)), usesCapabilities: mentions(watch.Chart, capabilitiesWord),
	}
}

// capabilitiesWord is in any template that reads the cluster's capabilities.
const capabilitiesWord = "Capabilities"

// mentions reports whether text occurs in anything that a chart could render.
func mentions(c *chart.Chart, text string) bool {
	inFile := func(file *chart.File) bool { return bytes.Contains(file.Data, []byte(text)) }
	return slices.ContainsFunc(c.Templates, inFile) || slices.ContainsFunc(c.Raw, inFile) ||
		slices.ContainsFunc(c.Dependencies(), func(subchart *chart.Chart) bool { return mentions(subchart, text) })
}

// Keeper looks after a release's objects between upgrades, and takes them through one.
type Keeper interface {
	// Expect sets the objects of the deployed revision.
	Expect(desired []*unstructured.Unstructured)
	// Halt stops the keeper's own writes.
	Halt()
	// Restore creates the expected objects that are missing.
	Restore(ctx context.Context) error
	// Patch takes an object to after, from the versions of it that may have been written.
	Patch(ctx context.Context, before []*unstructured.Unstructured, after *unstructured.Unstructured, replace bool) error
}

// Observer hears what a [Release] does.
type Observer interface {
	// Rendered reports a render of the chart.
	Rendered()
	// Finished reports the end of an install, upgrade, rollback or uninstall. The error
	// may quote Secrets.
	Finished(step Step, revision int, err error)
	// RecordLost reports that an install adopts objects whose release record is gone.
	RecordLost()
}
