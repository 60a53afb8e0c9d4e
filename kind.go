package skeg

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"io/fs"
	"os"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/skeg-operator/skeg/internal/engine"
	"github.com/skeg-operator/skeg/internal/rendering"
	"github.com/skeg-operator/skeg/internal/values"
)

// Kind adds Go code to one entry of the watches file. All but GVK is optional. Each function gets
// its own copy of the resource, and a context with a logger for controller-runtime's log.FromContext.
// They are called concurrently for different resources.
type Kind struct {
	// GVK names the entry.
	GVK schema.GroupVersionKind

	// Chart has Chart.yaml at its root, and takes the place of the entry's `chart`. With go:embed,
	// write all:DIRECTORY, or files such as _helpers.tpl are left out.
	Chart fs.FS

	// Translator takes the place of [Options.Translator] for this kind.
	Translator Translator

	// PostRenderer changes what the chart has rendered.
	PostRenderer PostRenderer

	// Before run in order at the start of each reconcile. While one fails, nothing is installed or
	// upgraded, and repairs go on. After run at the end of each reconcile that finds the release
	// deployed as its inputs call for. Neither runs while the resource is paused.
	Before, After []Extension

	// BeforeUninstall and AfterUninstall run when the resource is deleted. It stays until all have succeeded.
	BeforeUninstall, AfterUninstall []Extension

	// Watches trigger reconciles, by the names of this kind's resources. See controller-runtime's source.Kind.
	Watches []source.Source

	// PauseAnnotation is another name for skeg.dev/paused.
	PauseAnnotation string

	// BriefStatus has status.deployedRelease.manifest only name the release's objects.
	BriefStatus bool
}

// Translator makes a chart's values of a custom resource, in place of its spec. It is called on
// every reconcile, and a different result is an upgrade. [RunCommand] calls it too, so it must only read.
type Translator func(ctx context.Context, resource *unstructured.Unstructured) (map[string]any, error)

// PostRenderer returns the objects to release, in place of the rendered ones. It does not see hooks.
//
// The chart is rendered anew when the values, the program, or the resource's spec, labels or annotations
// change, and upgraded if the result differs. So it must go by nothing else: have the [Translator] put
// what else it needs into the values. [RunCommand] calls it too, so it must only read.
type PostRenderer func(ctx context.Context, rendered Rendered) ([]*unstructured.Unstructured, error)

// Rendered is what a [PostRenderer] is given. All of it is its own to change.
type Rendered struct {
	Resource *unstructured.Unstructured
	// Values are without the chart's defaults.
	Values map[string]any
	// Objects have had the watch's patches applied.
	Objects []*unstructured.Unstructured
}

// Extension is a step of a reconcile. It is run again and again, so it should do nothing when nothing needs doing.
//
// What it changes in the resource's status is stored, even if it fails, bar Skeg's own fields and conditions.
// Its other changes are dropped. An error gives an event and the condition ExtensionFailed, and the reconcile is
// tried again with back-off. The context ends after [Options.HelmTimeout].
type Extension func(ctx context.Context, resource *unstructured.Unstructured) error

func (k Kind) internal() (engine.Hybrid, error) {
	h := engine.Hybrid{
		Translator: values.Translator(k.Translator), Watches: k.Watches, PauseAnnotation: k.PauseAnnotation, BriefStatus: k.BriefStatus,
		Extensions: map[engine.Stage][]engine.Extension{},
	}
	for stage, extensions := range map[engine.Stage][]Extension{
		engine.Before: k.Before, engine.After: k.After, engine.BeforeUninstall: k.BeforeUninstall, engine.AfterUninstall: k.AfterUninstall,
	} {
		for _, extension := range extensions {
			h.Extensions[stage] = append(h.Extensions[stage], engine.Extension(extension))
		}
	}
	if k.PostRenderer == nil {
		return h, nil
	}
	h.PostRenderer = func(ctx context.Context, rendered rendering.Rendered) ([]*unstructured.Unstructured, error) {
		return k.PostRenderer(ctx, Rendered(rendered))
	}
	var err error
	h.Program, err = programDigest()
	if err != nil {
		return h, fmt.Errorf("reading the program, to tell when its post-renderer has changed: %w", err)
	}
	return h, nil
}

func programDigest() (string, error) {
	path, err := os.Executable()
	if err != nil {
		return "", err
	}
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	digest := sha256.New()
	_, err = io.Copy(digest, file)
	return hex.EncodeToString(digest.Sum(nil)), err
}
