package jsonvalue

import (
	"hash/maphash"

	"github.com/go-json-experiment/json"
)

// A Fingerprint tells values apart within one process, and is never stored. It is smaller than
// a [Digest]. Its seed is random, so nobody can work out two values that share one.
type Fingerprint uint64

var fingerprintSeed = maphash.MakeSeed()

// FingerprintOf hashes a value's [Encode]d form. The value has to have one.
func FingerprintOf(value any) Fingerprint {
	var hash maphash.Hash
	hash.SetSeed(fingerprintSeed)
	_ = json.MarshalWrite(&hash, value, compact)
	return Fingerprint(hash.Sum64())
}
