package generated

import (
	"slices"
	"sync"
)

// Keep returns the replay that gives the rendered Secrets the values in use, and makes their checksums agree.
// It returns nil if a replay would change nothing.
// The Secrets in use are given by their ID, and there may be none. Text is the whole rendered output.
func (d Draws) Keep(rendered []Secret, inUse map[string]Secret, text string) *Replay {
	noted := newIndex(d)
	live := findLive(noted, rendered, inUse)
	// The output may be large, and only derived values need it.
	shown := sync.OnceValue(func() map[string]bool { return shownValues(noted, rendered, text) })
	replay := &Replay{Draws: Draws{Seed: d.Seed, Calls: slices.Clone(d.Calls)}, Swaps: map[string]string{}}
	for i, draw := range d.Calls {
		prefix := d.prefix(i)
		joined := prefix + draw.Value
		if kept := live.values[joined]; prefix != "" && len(kept) > len(prefix) {
			// Other draws may equal a short one, so the prefix is changed in place and not swapped.
			replay.Draws.Calls[i-1].Value = kept[:len(prefix)]
			replay.Swaps[draw.Value] = kept[len(prefix):]
			// IsPlain has to see all of the value.
			replay.Swaps[joined] = kept
			replay.Places = append(replay.Places, live.places[joined]...)
			continue
		}
		for _, value := range draw.toSwap(live.values, shown) {
			if kept := live.values[value]; kept != value {
				replay.Swaps[value] = kept
				replay.Places = append(replay.Places, live.places[value]...)
			}
		}
	}
	aligned := d.alignChecksums(replay.Draws.Calls, noted, rendered, text)
	if len(replay.Swaps) == 0 && !aligned {
		return nil
	}
	return replay
}

// toSwap returns the values of a draw that a replay replaces.
//
// It follows the conversions from the draw, and stops at each value that has one in use, since the
// replay derives the rest from that. The values that it passes on the way stay new. If one of
// those shows in the output, it would disagree with the kept ones, so nothing is replaced.
func (d Draw) toSwap(inUse map[string]string, shown func() map[string]bool) []string {
	if inUse[d.Value] != "" {
		return []string{d.Value}
	}
	if d.Incomplete {
		return nil
	}
	derived := map[string][]string{}
	for _, conversion := range d.Conversions {
		derived[conversion.From] = append(derived[conversion.From], conversion.To)
	}
	var swapped []string
	fresh := []string{d.Value}
	seen := map[string]bool{d.Value: true}
	for i := 0; i < len(fresh); i++ {
		for _, value := range derived[fresh[i]] {
			switch {
			case seen[value]:
			case inUse[value] != "":
				swapped = append(swapped, value)
			default:
				fresh = append(fresh, value)
			}
			seen[value] = true
		}
	}
	if len(swapped) == 0 || slices.ContainsFunc(fresh, func(value string) bool { return shown()[value] }) {
		return nil
	}
	return swapped
}

// shownValues returns the noted values that are in a render's text or in its decoded Secrets.
func shownValues(noted index, rendered []Secret, text string) map[string]bool {
	texts := []string{text}
	for _, secret := range rendered {
		for _, data := range secret.Data {
			texts = append(texts, data)
		}
	}
	shown := map[string]bool{}
	for _, text := range texts {
		for _, value := range noted.scan(text) {
			shown[value] = true
		}
	}
	return shown
}
