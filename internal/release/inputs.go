package release

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/skeg-operator/skeg/internal/object"
)

// InputsFormat is the format of [Inputs]. Fields may be added to it, since readers pass over those that they do not know.
const InputsFormat = 1

// Inputs is what a revision was rendered from, besides its values. Keeping it with
// the record is how a restarted operator knows, without a render, that nothing changed.
type Inputs struct {
	Format int    `json:"format"`
	Chart  string `json:"chart"`
	// ChartFiles is the digest of the chart without its patches.
	ChartFiles string `json:"chartFiles,omitempty"`
	// Helm is 4, or absent for 3.
	Helm int `json:"helm,omitempty"`
	// Capabilities is a digest of all of them, and empty if the render cannot have read any.
	Capabilities string `json:"capabilities,omitempty"`
	// KubeVersion is set if the render read only that, and whether the APIs in Asked are served.
	KubeVersion string          `json:"kubeVersion,omitempty"`
	Asked       map[string]bool `json:"asked,omitempty"`
	// Revision and Install are what .Release told the templates.
	Revision int      `json:"revision"`
	Install  bool     `json:"install,omitempty"`
	Lookups  []Lookup `json:"lookups,omitempty"`
	// PostRendererDigest covers all that a hybrid operator's post-renderer sees. When it changes, the chart is rendered again.
	PostRendererDigest string `json:"shaping,omitempty"`
	// OwnAPIs are the APIs that the revision's own CRDs add, and that the render did not see. Their arrival changes nothing.
	OwnAPIs []string `json:"ownAPIs,omitempty"`
	// Data is nil in a record of format 1 or 2.
	Data *Data `json:"data,omitempty"`
	// AnnotationsFromValues stands for the skeg.dev/ annotations of objects that the chart does not give by itself.
	AnnotationsFromValues []string `json:"annotationsFromValues,omitempty"`
	// AnnotationsSeal is a keyed hash of those and the manifest. It is empty if the manifest has no skeg.dev/ annotation.
	AnnotationsSeal string `json:"annotationsSeal,omitempty"`
	// Regenerated is the last [AnnotationDigest] that the release has acted on.
	Regenerated string `json:"regenerated,omitempty"`
	// OverRunning is set for an install over a running release whose records were lost. No attempt at it runs an install hook.
	OverRunning bool `json:"overRunning,omitempty"`
	// Upgrading is set if such an install changes the running objects, and so has the hooks and the health gate of an upgrade.
	Upgrading bool `json:"upgrading,omitempty"`
}

// Data is what a render has shown about a revision's data.
type Data struct {
	// Credentials are the Secrets that hold a generated value or that the chart looks up, each as namespace/name.
	Credentials []string `json:"credentials,omitempty"`
	// Claims is set if this revision or an earlier one has claims or volumes.
	Claims bool `json:"claims,omitempty"`
	// Unknown is set if no render has told which Secrets are credentials. All then count as such.
	Unknown bool `json:"-"`
}

// UnknownData is for the objects of a manifest whose render is not known.
func UnknownData(rendered []*unstructured.Unstructured) Data {
	return Data{Unknown: true, Claims: slices.ContainsFunc(rendered, object.HasClaims)}
}

// IsCredentials reports whether an object is one of the revision's credentials.
func (d Data) IsCredentials(ref object.Ref) bool {
	return ref.GroupKind() == object.Secrets.GroupKind() && (d.Unknown || slices.Contains(d.Credentials, ref.Namespace+"/"+ref.Name))
}

// AnnotationDigest returns what stands for a value of skeg.dev/regenerate or skeg.dev/reconcile-now, or "" for none.
func AnnotationDigest(annotation string) string {
	if annotation == "" {
		return ""
	}
	digest := sha256.Sum256([]byte(annotation))
	return hex.EncodeToString(digest[:8])
}

// IsComplete reports whether there are inputs, with all that this version notes in them.
func (in *Inputs) IsComplete() bool {
	return in != nil && in.Data != nil
}

// CompletedBy returns a copy of the inputs. What an earlier version did not note in them is taken from another render's.
func (in *Inputs) CompletedBy(other *Inputs) *Inputs {
	completed := *in
	if !in.IsComplete() {
		completed.Data = other.Data
		completed.ChartFiles = other.ChartFiles
		completed.AnnotationsFromValues = other.AnnotationsFromValues
		completed.OwnAPIs = other.OwnAPIs
		completed.Regenerated = other.Regenerated
	}
	return &completed
}

// NeedsRegeneration reports whether a [AnnotationDigest] is new to the revision. If the inputs cannot tell,
// it is not: a password that is drawn anew by mistake locks its users out.
func (in *Inputs) NeedsRegeneration(asked string) bool {
	return asked != "" && in.IsComplete() && in.Regenerated != asked
}

// LookedUp reports whether the render has looked an object up by its name.
func (in *Inputs) LookedUp(ref object.Ref) bool {
	return in != nil && slices.ContainsFunc(in.Lookups, func(lookup Lookup) bool { return lookup.Path == ref.Path() })
}

// MayHaveRead reports whether the render has looked an object up, or has listed a collection that would hold it.
func (in *Inputs) MayHaveRead(ref object.Ref) bool {
	inNamespace := object.Ref{Resource: ref.Resource, Namespace: ref.Namespace}
	everywhere := object.Ref{Resource: ref.Resource}
	return in.LookedUp(ref) || in.LookedUp(inNamespace) || in.LookedUp(everywhere)
}

// AddCredentials counts a Secret among the revision's credentials.
func (in *Inputs) AddCredentials(ref object.Ref) {
	if !in.Data.IsCredentials(ref) {
		data := *in.Data
		data.Credentials = append(slices.Clip(data.Credentials), ref.Namespace+"/"+ref.Name)
		in.Data = &data
	}
}

// AskedAbout reports whether the render has asked about any API of a group, or has read the list of all.
func (in *Inputs) AskedAbout(group string) bool {
	if in == nil {
		return false
	}
	for name := range in.Asked {
		if strings.HasPrefix(name, group+"/") {
			return true
		}
	}
	return in.Capabilities != "" && in.KubeVersion == ""
}

// Lookup is one object or list that a render read.
type Lookup struct {
	Path string `json:"path"`
	// Fingerprint is a keyed hash. It is empty if there was nothing but the release's own objects.
	Fingerprint string `json:"fingerprint,omitempty"`
	// Missing is set if there was no such object.
	Missing bool `json:"missing,omitempty"`
}

// ParseInputs returns nil for anything but this format. The release is then compared
// with the chart like one of the stock operator's, and its inputs are noted anew.
func ParseInputs(text string) *Inputs {
	var parsed Inputs
	if json.Unmarshal([]byte(text), &parsed) != nil || parsed.Format != InputsFormat {
		return nil
	}
	return &parsed
}

// String returns the stored form.
func (in *Inputs) String() string {
	// Text, numbers and Booleans can always be written.
	text, _ := json.Marshal(in)
	return string(text)
}

// SameLookups reports whether two renders saw the same cluster, the release's own objects aside.
func (in *Inputs) SameLookups(other *Inputs) bool {
	external := func(in *Inputs) []Lookup {
		return slices.DeleteFunc(slices.Clone(in.Lookups), func(l Lookup) bool { return l.Fingerprint == "" })
	}
	sameAnswers := in.KubeVersion != "" && in.KubeVersion == other.KubeVersion && maps.Equal(in.Asked, other.Asked)
	sameAPIs := in.Capabilities == other.Capabilities || sameAnswers
	return sameAPIs && in.PostRendererDigest == other.PostRendererDigest && slices.Equal(external(in), external(other))
}
