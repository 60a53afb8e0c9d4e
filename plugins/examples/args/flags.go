package main

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
)

// argument is a flag with its value, or else an operand.
type argument struct {
	name  string   // With its dashes. Empty for an operand.
	value string   // Begins with = if there is one, so that --a and --a= differ.
	words []string // As it was spelled.
}

// flagWord leaves out "-", "--" and negative numbers.
var flagWord = regexp.MustCompile(`^(--[^=]|-[^-=0-9.])`)

func (o options) parse(words []string) []argument {
	var arguments []argument
	for operandsOnly := false; len(words) > 0; {
		a := argument{value: words[0], words: words[:1]}
		operandsOnly = operandsOnly || words[0] == "--"
		if !operandsOnly && flagWord.MatchString(words[0]) {
			a.name, _, _ = strings.Cut(words[0], "=")
			a.value = words[0][len(a.name):]
			if a.value == "" && len(words) > 1 && words[1] != "--" && !flagWord.MatchString(words[1]) && !matches(o.Switches, a.name) {
				a.value, a.words = "="+words[1], words[:2]
			}
		}
		arguments, words = append(arguments, a), words[len(a.words):]
	}
	return arguments
}

// matches ignores leading dashes, since many programs take -insecure for --insecure.
func matches(patterns []string, name string) bool {
	return name != "" && slices.ContainsFunc(patterns, func(pattern string) bool {
		matched, _ := path.Match(strings.TrimLeft(pattern, "-"), strings.TrimLeft(name, "-"))
		return matched
	})
}

// meaning returns each flag's values, and under "" the operands. Their order is kept:
// of a repeated flag, the last often wins.
func meaning(arguments []argument) map[string][]string {
	values := map[string][]string{}
	for _, a := range arguments {
		values[a.name] = append(values[a.name], a.value)
	}
	return values
}

// reconcile returns live if it means what was declared. Otherwise it returns what
// was declared, with the flags that people added and may keep.
func (o options) reconcile(declaredWords, liveWords []string) []string {
	declared := slices.DeleteFunc(o.parse(declaredWords), func(a argument) bool { return matches(o.Forbid, a.name) })
	var added, rest []argument
	for _, a := range o.parse(liveWords) {
		// An allowed flag must not override one that the chart sets.
		overrides := slices.ContainsFunc(declared, func(d argument) bool {
			return strings.TrimLeft(d.name, "-") == strings.TrimLeft(a.name, "-")
		})
		if matches(o.Allow, a.name) && !matches(o.Forbid, a.name) && !overrides {
			added = append(added, a)
		} else {
			rest = append(rest, a)
		}
	}
	want, got := meaning(declared), meaning(rest)
	if maps.EqualFunc(want, got, slices.Equal) {
		return liveWords
	}
	if !slices.Equal(want[""], got[""]) {
		// An added flag may have swallowed an operand as its value.
		added = slices.DeleteFunc(added, func(a argument) bool { return len(a.words) == 2 })
	}
	end := slices.IndexFunc(declared, func(a argument) bool { return a.name == "" && a.value == "--" })
	if end < 0 {
		end = len(declared)
	}
	return o.spell(slices.Insert(declared, end, added...))
}

func (o options) spell(arguments []argument) []string {
	// With a forbidden flag gone from between them, a bare flag would take an operand
	// for its value. So bare flags wait until no operand follows.
	var words, waiting []string
	for _, a := range arguments {
		switch {
		case a.name != "" && a.value == "" && !matches(o.Switches, a.name):
			waiting = append(waiting, a.words...)
		case a.name == "" && a.value != "--":
			words = append(words, a.words...)
		default:
			words, waiting = slices.Concat(words, waiting, a.words), nil
		}
	}
	return append(words, waiting...)
}
