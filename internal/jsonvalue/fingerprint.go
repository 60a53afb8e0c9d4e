package jsonvalue

import "hash/maphash"

// A Fingerprint tells values apart within one process. It is much cheaper than a [Digest], since nothing is
// sorted or written out. Its seed is random, so nobody can work out two values that share one.
type Fingerprint uint64

var fingerprintSeed = maphash.MakeSeed()

// FingerprintOf returns the same for values that are [Identical]. A value of a type that [Decode]
// does not give goes by its [Encode]d form, and has to have one.
func FingerprintOf(value any) Fingerprint {
	switch value := value.(type) {
	case nil:
		return tagged('n', 0)
	case string:
		return tagged('s', maphash.String(fingerprintSeed, value))
	case bool:
		return tagged('b', value)
	case int64:
		return tagged('i', value)
	case float64:
		return tagged('f', value)
	case []any:
		chain := tagged('l', value == nil)
		for _, item := range value {
			chain = tagged('l', [2]Fingerprint{chain, FingerprintOf(item)})
		}
		return chain
	case map[string]any:
		// A sum does not depend on the order of the members.
		sum := tagged('o', value == nil)
		for key, member := range value {
			sum += tagged('m', [2]uint64{maphash.String(fingerprintSeed, key), uint64(FingerprintOf(member))})
		}
		return tagged('o', sum)
	}
	text, _ := Encode(value)
	return tagged('e', maphash.Bytes(fingerprintSeed, text))
}

// tagged hashes a value together with a letter for what it stands for.
func tagged[T comparable](tag uint64, value T) Fingerprint {
	return Fingerprint(maphash.Comparable(fingerprintSeed, struct {
		tag   uint64
		value T
	}{tag, value}))
}
