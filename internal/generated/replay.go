package generated

import (
	"fmt"
	"strings"
)

// Replay has a render repeat the Draws of another, with some values swapped for those in use.
type Replay struct {
	Draws Draws
	// Swaps holds the value in use for each drawn or derived value that is replaced.
	Swaps map[string]string
	// Places are where the live Secrets have the kept values.
	Places []Place
}

// Place is a key of a Secret that has a kept value.
type Place struct {
	ID, Key string
	// Text is the kept value as it is written there.
	Text string
	// Embedded is set if the key has more than Text in it.
	Embedded bool
}

// plainPrefix returns the letters, digits and +/=_.- at the start of a text.
func plainPrefix(text string) string {
	const plain = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/=_.-"
	return text[:len(text)-len(strings.TrimLeft(text, plain))]
}

// IsPlain reports whether all kept values have only letters, digits and +/=_.- so that they cannot break out of YAML.
func (r *Replay) IsPlain() bool {
	if r == nil {
		return true
	}
	for _, kept := range r.Swaps {
		if plainPrefix(kept) != kept {
			return false
		}
	}
	return true
}

// Check returns an error if the Secrets of the second render lack a kept value where it belongs.
// The error names the Secret and the key, and never a value.
func (r *Replay) Check(rendered []Secret) error {
	if r == nil {
		return nil
	}
	byID := map[string][]Secret{}
	for _, secret := range rendered {
		byID[secret.ID] = append(byID[secret.ID], secret)
	}
	for _, place := range r.Places {
		if !place.isIn(byID[place.ID]) {
			return fmt.Errorf("the chart does not render the value in use for key %q of Secret %s", place.Key, place.ID)
		}
	}
	return nil
}

// isIn takes several Secrets, since a chart may render one both as a hook and in its manifest.
func (p Place) isIn(secrets []Secret) bool {
	for _, secret := range secrets {
		text := secret.Data[p.Key]
		if text == p.Text || p.Embedded && strings.Contains(text, p.Text) {
			return true
		}
	}
	return false
}
