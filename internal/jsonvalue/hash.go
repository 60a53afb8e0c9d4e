package jsonvalue

import (
	"hash/maphash"
)

// Hash adds a decoded value to a digest, without encoding it. Each value goes in
// after a mark of its type, so that false, 0 and "" all differ.
func Hash(digest *maphash.Hash, value any) {
	switch value := value.(type) {
	case map[string]any:
		// Summing makes the order of keys irrelevant.
		var sum uint64
		var member maphash.Hash
		member.SetSeed(digest.Seed())
		for key, field := range value {
			member.Reset()
			mark(&member, 'k', key)
			Hash(&member, field)
			sum += member.Sum64()
		}
		mark(digest, '{', sum)
	case []any:
		mark(digest, '[', len(value))
		for _, item := range value {
			Hash(digest, item)
		}
	case string:
		mark(digest, '"', value)
	case int64:
		mark(digest, 'i', value)
	case float64:
		mark(digest, 'f', value)
	case bool:
		mark(digest, 'b', value)
	default:
		mark(digest, 'n', 0)
	}
}

func mark[T comparable](digest *maphash.Hash, kind byte, value T) {
	_ = digest.WriteByte(kind)
	maphash.WriteComparable(digest, value)
}
