package e2e

import (
	"strings"
	"testing"
)

func TestAnOutsizedResourceGetsAConditionAndStarvesNoOther(t *testing.T) {
	t.Parallel()
	w := newWatch(t)
	w.operate(t, withoutTimer, "--max-concurrent-reconciles=1", "--render-timeout=5s")
	nested := func(levels int) string {
		return "deep: " + strings.Repeat("{a: ", levels) + "1" + strings.Repeat("}", levels)
	}
	text := func(kibibytes int) string { return "text: " + strings.Repeat("x", kibibytes<<10) }

	for _, c := range []struct{ name, values, template, want string }{
		{"values above 1 MiB", text(1100), "", "1 MiB"},
		{"values nested beyond 100 levels", nested(120), "", "100"},
		{"a template that includes itself", "", `{{ define "loop" }}{{ include "loop" . }}{{ end }}{{ include "loop" . }}`, "loop"},
		{"a template that runs too long", "", `{{ range until 100000 }}{{ $_ := bcrypt "slow" }}{{ end }}`, "5s"},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := w.release(t).create(c.values, note("page"), c.template)
			w.release(t).install("", note("page"))
			r.wantComplaint(c.want)
			r.ExpectGone("cm/page")
			r.Delete(r.cr)
			r.ExpectGone(r.cr)
		})
	}
	t.Run("values just inside the limits", func(t *testing.T) {
		w.release(t).install(nested(90)+", "+text(900), note("page"))
	})
}
