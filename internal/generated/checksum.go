package generated

import (
	"regexp"
	"slices"
	"strings"
)

// slot is the place of a noted value in a text, described so that the layout of the YAML does not matter.
type slot struct {
	// label is the last word before the value. Most often, that is a key.
	label string
	// call is the [Draw.Call] that the value comes from.
	call string
	// repeat counts the earlier values of the text that have the same label and call.
	repeat int
}

// alignChecksums gives the draws that only reach a checksum the values of their counterparts in the Secrets.
// It changes calls, which are those of a replay, and reports whether it found any such draw.
//
// `include "secret.yaml" . | sha256sum` runs a template a second time, which draws other values than the Secret has.
func (d Draws) alignChecksums(calls []Draw, noted index, rendered []Secret, text string) bool {
	if len(d.Hashed) == 0 {
		return false
	}
	held := map[slot][]holder{}
	output := []string{text}
	for _, secret := range rendered {
		data := secret.text(noted)
		output = append(output, data)
		for at, from := range d.slotsIn(noted, data) {
			held[at] = append(held[at], holder{secret.name(), from})
		}
	}
	// A draw that shows in the output is a value in its own right, and must not become a copy of a password.
	shown := map[int]bool{}
	for _, value := range noted.scan(noted.decode(strings.Join(output, "\n"))) {
		shown[noted.origins[value].draw] = true
	}
	aligned := false
	for _, hashed := range d.Hashed {
		words := wholeWord.FindAllString(hashed, -1)
		for at, own := range d.slotsIn(noted, hashed) {
			other, found := counterpart(held[at], words)
			if !found || shown[own.draw] {
				continue
			}
			calls[own.draw].Value = calls[other.draw].Value
			if own.prefixed && other.prefixed {
				calls[own.draw-1].Value = calls[other.draw-1].Value
			}
			aligned = true
		}
	}
	return aligned
}

// holder is a Secret that has a value in some slot.
type holder struct {
	name string
	from origin
}

// counterpart returns the one draw that the Secrets have in a slot. If they have several, the Secret must be
// named among the words of the hashed text. In doubt, nothing is found, since the checksum could miss a change.
func counterpart(holders []holder, words []string) (origin, bool) {
	named := slices.DeleteFunc(slices.Clone(holders), func(h holder) bool { return !slices.Contains(words, h.name) })
	if len(named) > 0 {
		holders = named
	}
	if len(holders) == 0 || slices.ContainsFunc(holders, func(h holder) bool { return h.from != holders[0].from }) {
		return origin{}, false
	}
	return holders[0].from, true
}

var wholeWord = regexp.MustCompile(`[\w.-]*\w`)

// slotsIn returns the origin of the value in each slot of a text.
func (d Draws) slotsIn(noted index, text string) map[slot]origin {
	slots := map[slot]origin{}
	seen := map[slot]int{}
	label := ""
	for _, h := range findHoles(noted, text) {
		// The values of a list share the label of the first.
		if words := wholeWord.FindAllString(h.before, -1); len(words) > 0 {
			label = words[len(words)-1]
		}
		from := noted.origins[h.value]
		first := slot{label: label, call: d.Calls[from.draw].Call}
		slots[slot{label: label, call: first.call, repeat: seen[first]}] = from
		seen[first]++
	}
	return slots
}

func (s Secret) name() string {
	return s.ID[strings.IndexByte(s.ID, '/')+1:]
}

// text returns the keys of a Secret, each followed by its data.
func (s Secret) text(noted index) string {
	var lines []string
	for _, key := range s.keys() {
		data := s.Data[key]
		if noted.isDecoded(data) {
			data = toBase64(data)
		}
		lines = append(lines, key+": "+data)
	}
	return strings.Join(lines, "\n")
}
