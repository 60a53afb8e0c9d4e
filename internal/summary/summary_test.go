package summary

import (
	"strings"
	"testing"
)

func TestTheDigestCoversAllButTheStatus(t *testing.T) {
	const original = `{"kind":"Pod","metadata":{"name":"a","uid":"u1","resourceVersion":"1","labels":{"l":"1"},"annotations":{"n":"1"},"finalizers":["f1"],` +
		`"managedFields":[{"manager":"m1","time":"t1","fieldsV1":{"f:one":{}}},{"manager":"kubelet","subresource":"status","fieldsV1":{"f:phase":{}}}]},` +
		`"spec":{"size":1},"status":{"phase":"Up"}}`
	digest := func(text string) uint64 {
		parsed, err := Parse([]byte(text))
		if err != nil {
			t.Fatal(err)
		}
		return parsed.Digest()
	}
	for _, c := range []struct {
		before, after string
		isChange      bool
	}{
		{`"size":1`, `"size":2`, true}, {`"l":"1"`, `"l":"2"`, true}, {`"n":"1"`, `"o":"1"`, true}, {`u1`, `u2`, true}, {`f1`, `f2`, true},
		{`m1`, `m2`, true}, {`f:one`, `f:two`, true}, {`"name":"a"`, `"name":"a","deletionTimestamp":"now"`, true},
		{`Up`, `Down`, false}, {`f:phase`, `f:reason`, false}, {`t1`, `t2`, false}, {`"resourceVersion":"1"`, `"resourceVersion":"2"`, false}, {`"kind":"Pod",`, ``, false},
	} {
		if changed := digest(strings.Replace(original, c.before, c.after, 1)) != digest(original); changed != c.isChange {
			t.Errorf("with %s for %s, the digest changes: %t", c.after, c.before, changed)
		}
	}
}
