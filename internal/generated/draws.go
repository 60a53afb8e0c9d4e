package generated

import (
	"maps"
	"slices"
)

// minLength is the length under which a value turns up in a Secret by chance, and so never counts.
const minLength = 4

// Draws is what the random functions of one render returned.
type Draws struct {
	// Seed orders the results of `keys` and `values`.
	Seed uint64
	// Calls are in the order in which the templates made them.
	Calls []Draw
	// Hashed holds the texts with a noted value in them that were given to `sha256sum` or its kin.
	// Their base64 is decoded where it hid such a value.
	Hashed []string
}

// Draw is one call of a random function.
type Draw struct {
	// Call is the function with its numeric arguments, such as "randAlphaNum 16".
	Call string
	// Value is empty if it was too large to note.
	Value string
	// Conversions lead from Value to the values that were derived from it.
	Conversions []Conversion
	// Incomplete is set if there was no room to note one of the conversions.
	Incomplete bool
}

// Conversion is one call of a function such as `lower` or `sha256sum`.
type Conversion struct {
	From, To string
}

// prefix returns the value of the draw before the ith, if that is too short to be found by itself.
// Charts write `randAlpha 1` before `randAlphaNum 15` to make a password that starts with a letter.
func (d Draws) prefix(i int) string {
	if i == 0 || len(d.Calls[i-1].Value) >= minLength || len(d.Calls[i].Value) < minLength {
		return ""
	}
	return d.Calls[i-1].Value
}

// Secret is the decoded data of a Secret.
type Secret struct {
	// ID is namespace/name.
	ID   string
	Data map[string]string
}

// keys are sorted, so that the same one is always first.
func (s Secret) keys() []string {
	return slices.Sorted(maps.Keys(s.Data))
}

// Holders returns the sorted IDs of the rendered Secrets that hold a generated value. It never returns nil.
func (d Draws) Holders(rendered []Secret) []string {
	noted := newIndex(d)
	holders := []string{}
	for _, secret := range rendered {
		for _, text := range secret.Data {
			if noted.holds(text) {
				holders = append(holders, secret.ID)
				break
			}
		}
	}
	slices.Sort(holders)
	return slices.Compact(holders)
}
