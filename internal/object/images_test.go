package object

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/skeg-operator/skeg/test/property"
)

func TestReplaceImages(t *testing.T) {
	// Each @ marks where an image begins.
	const marked = `{"data": {"image": "a:1"}, "spec": {"image": {"tag": "1"}, "containers": [{"image": "@web", "env": [{"value": "@a.test:5000/b/c:v1"}, {"value": "a.test:80"}],
		"args": ["--side=@a.test/side:1.2", "--url=https://a.test/b:c", "--title=web:1"], "note": "a.test/b:1"}]}}`
	content := property.Object(t, strings.ReplaceAll(marked, "@", ""))
	ReplaceImages(content, func(image string) string { return "@" + image })
	if diff := cmp.Diff(property.Object(t, marked), content); diff != "" {
		t.Error(diff)
	}
}
