package status

import (
	"encoding/json"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/skeg-operator/skeg/internal/mask"
	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/release"
)

// maxManifest keeps a custom resource well inside what etcd stores. It counts the manifest
// as JSON, in which a character such as < takes six bytes.
const maxManifest = 512 << 10

// Release is a deployed revision as users see it: masked, and small enough to store.
type Release struct {
	Revision     int
	ChartVersion string
	// Namespace is that of the records, if the resource has none of its own.
	Namespace       string
	Notes, Manifest string

	// documents are the manifest until it is first masked. Then masked is the version of the masks.
	documents []object.Document
	masked    int
	brevity   brevity
}

// brevity is how much of a manifest is left out.
type brevity int

const (
	whole brevity = iota
	identitiesOnly
	noManifest
)

// WithManifest returns the release with a manifest that is still to be masked, by [Release.Masked].
func (r Release) WithManifest(documents []object.Document) Release {
	r.documents = documents
	r.masked = -1
	return r
}

// Masked returns the release under the present masks. New masks go on top of what was shown
// before, so that a value stays masked after its Secret has changed.
func (r Release) Masked(masks *mask.Set) Release {
	version := masks.Version()
	if r.masked == version {
		return r
	}
	documents := r.documents
	if documents == nil {
		documents = r.parsed()
	}
	if r.brevity == whole && leastLength(documents) > maxManifest {
		// Masking and parsing megabytes would be for nothing.
		documents = object.Abridge(documents)
		r.brevity = identitiesOnly
	}
	r.Notes = masks.Notes(r.Notes)
	r.Manifest = masks.Manifest(documents)
	r.documents = nil
	r.masked = version
	if r.brevity == whole && isTooLong(r.Manifest) {
		r, _ = r.Shorter()
	}
	return r
}

// leastLength is the length of a manifest without its Secrets, of which masks leave little.
func leastLength(documents []object.Document) int {
	length := 0
	for _, document := range documents {
		if !slices.ContainsFunc(document.Objects, func(o *unstructured.Unstructured) bool { return object.IsSecret(o.Object) }) {
			length += len(document.Text)
		}
	}
	return length
}

func isTooLong(manifest string) bool {
	const longestEscape = len(`\u003c`)
	if len(manifest)*longestEscape <= maxManifest {
		return false
	}
	// Text can always be written. The API server escapes as this package does.
	escaped, _ := json.Marshal(manifest)
	return len(escaped) > maxManifest
}

func (r Release) parsed() []object.Document {
	// We produced this text ourselves, so it always parses.
	documents, _ := object.Documents(r.Manifest)
	return documents
}

// Brief returns a masked release whose manifest at most names its objects.
func (r Release) Brief() Release {
	if r.brevity == whole {
		r, _ = r.Shorter()
	}
	return r
}

// Shorter returns a masked release with less of its manifest, or false if there is no less.
func (r Release) Shorter() (Release, bool) {
	switch r.brevity {
	case whole:
		var manifest strings.Builder
		for _, document := range object.Abridge(r.parsed()) {
			manifest.WriteString(document.String())
		}
		r.Manifest = manifest.String()
	case identitiesOnly:
		r.Manifest = ""
	case noManifest:
		return r, false
	}
	r.brevity++
	return r, true
}

// Resumed takes up what a status shows of the same revision. That was masked with
// secret values that may be gone from the cluster by now.
func (r Release) Resumed(s Status, parser object.Parser) Release {
	shown := s.Release()
	documents, err := parser.Documents(shown.Manifest)
	isSame := func(a, b *unstructured.Unstructured) bool { return object.Is(a)(b) }
	if err != nil || shown.Revision != r.Revision || !slices.EqualFunc(object.ObjectsOf(r.documents), object.ObjectsOf(documents), isSame) {
		return r
	}
	r.documents = documents
	if s.IsDeployed() {
		r.Notes = s.condition(deployed).Message
	}
	return r
}

// The reasons for a revision that has not passed the health gate.
const (
	awaitingHealth   = "AwaitingHealth"
	upgradeUnhealthy = "UpgradeUnhealthy"
)

func (s *Editor) describeRelease(f Facts) {
	switch r := f.Release; {
	case r != nil:
		reason := "UpgradeSuccessful"
		switch {
		case f.Decision.Gate == release.GateFailed:
			reason = upgradeUnhealthy
		case f.Decision.Gate == release.GatePending:
			reason = awaitingHealth
		case r.Revision == 1:
			reason = "InstallSuccessful"
		}
		s.set(deployed, metav1.ConditionTrue, reason, r.Notes)
		s.DeployedRelease = &DeployedRelease{
			Name:         s.name,
			Revision:     r.Revision,
			ChartVersion: r.ChartVersion,
			Namespace:    r.Namespace,
			Manifest:     r.Manifest,
		}
	case f.Lost:
		// deployedRelease stays: it is now the only list of the release's objects.
		s.set(deployed, metav1.ConditionFalse, "ReleaseRecordLost", "The release's record is gone. A new install adopts its objects.")
	}
}
