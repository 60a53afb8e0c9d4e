package release

import (
	"encoding/json"
	"maps"
	"slices"
)

// InputsFormat is the format of [Inputs]. Fields may be added to it, since readers pass over those that they do not know.
const InputsFormat = 1

// Inputs is what a revision was rendered from, besides its values. Keeping it with
// the record is how a restarted operator knows, without a render, that nothing changed.
type Inputs struct {
	Format int    `json:"format"`
	Chart  string `json:"chart"`
	// Capabilities is a digest of all of them, and empty if the render cannot have read any.
	Capabilities string `json:"capabilities,omitempty"`
	// KubeVersion is set if the render read only that, and whether the APIs in Asked are served.
	KubeVersion string          `json:"kubeVersion,omitempty"`
	Asked       map[string]bool `json:"asked,omitempty"`
	// Revision and Install are what .Release told the templates.
	Revision int      `json:"revision"`
	Install  bool     `json:"install,omitempty"`
	Lookups  []Lookup `json:"lookups,omitempty"`
	// Shaping is a digest of what a hybrid operator's post-renderer went by, if there was one.
	Shaping string `json:"shaping,omitempty"`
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

// SameSurroundings reports whether two renders saw the same cluster, the release's own objects aside.
func (in *Inputs) SameSurroundings(other *Inputs) bool {
	external := func(in *Inputs) []Lookup {
		return slices.DeleteFunc(slices.Clone(in.Lookups), func(l Lookup) bool { return l.Fingerprint == "" })
	}
	sameAPIs := in.Capabilities == other.Capabilities || in.KubeVersion != "" && in.KubeVersion == other.KubeVersion && maps.Equal(in.Asked, other.Asked)
	return sameAPIs && in.Shaping == other.Shaping && slices.Equal(external(in), external(other))
}
