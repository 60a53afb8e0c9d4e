package jsonvalue

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
)

// Digest returns the SHA-256 of a value's [Encode]d form, in hexadecimal.
func Digest(value any) (string, error) {
	text, err := Encode(value)
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:]), err
}

// Hash returns the HMAC-SHA-256 of a value's [Canonical] form and a line break, in hexadecimal.
func Hash(key []byte, value any) (string, error) {
	text, err := Canonical(value)
	if err != nil {
		return "", fmt.Errorf("hashing: %w", err)
	}
	mac := hmac.New(sha256.New, key)
	mac.Write(text)
	mac.Write([]byte{'\n'})
	return hex.EncodeToString(mac.Sum(nil)), nil
}

// Canonical is [Encode] without the null members of objects. Stored hashes are taken
// over it, so its bytes must never change.
func Canonical(value any) ([]byte, error) {
	plain, err := withoutNulls(value)
	if err != nil {
		return nil, err
	}
	return Encode(plain)
}

// withoutNulls also fixes the text of any value that [Decode] would not give: the
// canonical form has always had those as encoding/json writes them.
func withoutNulls(value any) (_ any, err error) {
	switch value := value.(type) {
	case nil, string, bool, int64, float64:
		return value, nil
	case map[string]any:
		if value == nil {
			return nil, nil
		}
		members := make(map[string]any, len(value))
		for key, member := range value {
			if member == nil {
				continue
			}
			members[key], err = withoutNulls(member)
			if err != nil {
				return nil, err
			}
		}
		return members, nil
	case []any:
		if value == nil {
			return nil, nil
		}
		items := make([]any, len(value))
		for i, item := range value {
			items[i], err = withoutNulls(item)
			if err != nil {
				return nil, err
			}
		}
		return items, nil
	}
	text, err := json.Marshal(value)
	return json.RawMessage(text), err
}
