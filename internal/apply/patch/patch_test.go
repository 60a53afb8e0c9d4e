package patch

import (
	"fmt"
	"strings"
	"testing"

	"github.com/skeg-operator/skeg/internal/kube"
	"github.com/skeg-operator/skeg/internal/object"
)

func describe(patch []kube.Operation) string {
	var texts []string
	for _, operation := range patch {
		texts = append(texts, fmt.Sprintf("%s %s %v", operation.Op, operation.Path, operation.Value))
	}
	return strings.Join(texts, "; ")
}

func TestReplacing(t *testing.T) {
	type content = map[string]any
	labelled := content{"metadata": content{"labels": content{"a/b": "c"}}}
	for _, c := range []struct {
		live, visible, whole content
		want                 string
	}{
		{content{"spec": "a"}, nil, content{"spec": "a"}, ""},
		{content{"spec": "a", "status": "s"}, nil, content{"spec": "b", "status": "s"}, "test /spec a; add /spec b"},
		{content{"data": "a"}, nil, content{}, "test /data a; remove /data <nil>"},
		{content{}, nil, content{"data": "a"}, "test /data <nil>; add /data a"},
		{content{}, labelled, labelled, "add /metadata/labels/a~1b c"},
		{content{}, nil, labelled, ""},
	} {
		if got := describe(Replacing(c.live, c.visible, c.whole)); got != c.want {
			t.Errorf("from %v to %v: got %q, want %q", c.live, c.whole, got, c.want)
		}
	}
}

func TestStillHeldTestsForAbsenceToo(t *testing.T) {
	got := describe(StillHeld("1", map[string]string{object.ReleaseNameAnnotation: "main"}))
	want := "test /metadata/uid 1; test /metadata/annotations/meta.helm.sh~1release-name main; test /metadata/annotations/meta.helm.sh~1release-namespace <nil>"
	if got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
