package generated

import (
	"math/rand/v2"
)

// Bounds on what is noted, since the operator has to hold it. Beyond them, values are drawn as in Helm.
const (
	maxDraws       = 5000
	maxConversions = 5000
	maxValueBytes  = 8 << 10
	maxTotalBytes  = 1 << 20
	maxHashedBytes = 1 << 20
)

// maxRedraws ends the search for a distinct value where a function has few to give.
const maxRedraws = 10

// Recorder notes the draws of one render. It is not safe for concurrent use.
type Recorder struct {
	draws       Draws
	noted       index
	conversions map[Conversion]bool
	bytes       int
	hashedBytes int
	// pending holds the values that a replay has yet to repeat, by call.
	// A queue for each call limits the harm if a kept value leads a template down another branch.
	pending map[string][]string
	swaps   map[string]string
}

// NewRecorder returns a recorder for one render. With a nil replay, every value is new.
func NewRecorder(replay *Replay) *Recorder {
	r := &Recorder{
		draws:       Draws{Seed: rand.Uint64()},
		noted:       newIndex(Draws{}),
		conversions: map[Conversion]bool{},
		pending:     map[string][]string{},
	}
	if replay == nil {
		return r
	}
	r.draws.Seed = replay.Draws.Seed
	r.swaps = replay.Swaps
	for _, draw := range replay.Draws.Calls {
		r.pending[draw.Call] = append(r.pending[draw.Call], draw.Value)
	}
	return r
}

// Draws returns what the functions have returned. In a replay, those are the values after the swap.
func (r *Recorder) Draws() Draws {
	return r.draws
}

// draw returns the value for one call of a random function.
func (r *Recorder) draw(call string, random func() string) string {
	value := r.repeat(call)
	if value == "" {
		value = r.distinct(random)
	}
	if len(r.draws.Calls) == maxDraws {
		return value
	}
	// A value that is too large still takes its turn, so that a replay stays in step.
	draw := Draw{Call: call}
	if r.reserve(len(value)) {
		draw.Value = value
		r.noted.add(value, origin{draw: len(r.draws.Calls)})
	}
	r.draws.Calls = append(r.draws.Calls, draw)
	return value
}

// repeat returns the next value of a replay, or "" if there is none.
func (r *Recorder) repeat(call string) string {
	queue := r.pending[call]
	if len(queue) == 0 {
		return ""
	}
	r.pending[call] = queue[1:]
	return r.swap(queue[0])
}

// distinct avoids the values that are noted. Swaps go by value, so two equal draws would share one password.
func (r *Recorder) distinct(random func() string) string {
	value := random()
	for range maxRedraws {
		if !r.noted.has(value) {
			break
		}
		value = random()
	}
	return value
}

// convert returns the value for one call of a conversion, which has made result from input.
func (r *Recorder) convert(input, result string) string {
	result = r.swap(result)
	from, noted := r.noted.origins[input]
	conversion := Conversion{From: input, To: result}
	if !noted || result == input || len(result) < minLength || r.conversions[conversion] {
		return result
	}
	draw := &r.draws.Calls[from.draw]
	if len(r.conversions) == maxConversions || !r.reserve(len(input)+len(result)) {
		draw.Incomplete = true
		return result
	}
	r.conversions[conversion] = true
	draw.Conversions = append(draw.Conversions, conversion)
	r.noted.add(result, from)
	return result
}

// noteHashed notes the input of a checksum, if it has a noted value and other text too.
func (r *Recorder) noteHashed(text string) {
	if len(r.draws.Calls) == 0 || r.noted.has(text) || r.hashedBytes+len(text) > maxHashedBytes {
		return
	}
	if decoded := r.noted.decode(text); r.noted.holds(decoded) {
		r.hashedBytes += len(text)
		r.draws.Hashed = append(r.draws.Hashed, decoded)
	}
}

func (r *Recorder) swap(value string) string {
	if kept, found := r.swaps[value]; found {
		return kept
	}
	return value
}

// reserve reports whether there is room to note some bytes, and takes it.
func (r *Recorder) reserve(size int) bool {
	if size > maxValueBytes || r.bytes+size > maxTotalBytes {
		return false
	}
	r.bytes += size
	return true
}
