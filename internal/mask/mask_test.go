package mask_test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/url"
	"strconv"
	"strings"
	"testing"

	"github.com/go-logr/logr/funcr"
	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"

	"github.com/skeg-operator/skeg/internal/jsonvalue"
	"github.com/skeg-operator/skeg/internal/mask"
	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/test/property"
)

func TestNoFormOfAValueSurvives(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		values := rapid.SliceOfN(rapid.StringMatching(`[ab"\n]{6,9}`), 1, 3).Draw(t, "values")
		var set mask.Set
		set.Put("test", values)
		var text strings.Builder
		for _, value := range values {
			fmt.Fprintf(&text, "%s%s %q %s", rapid.StringMatching(`[ab]{0,3}`).Draw(t, "filler"), value, value, base64.StdEncoding.EncodeToString([]byte(value)))
		}
		masked := set.Text(text.String())
		for _, value := range values {
			if strings.Contains(masked, value) || strings.Contains(masked, base64.StdEncoding.EncodeToString([]byte(value))) {
				t.Fatalf("%q is in %q", value, masked)
			}
		}
	})
}

func TestEscapedFormsAreMasked(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		value := "pepper" + rapid.StringMatching(`[&<>'"\\ /%+é\t]{1,4}`).Draw(t, "specials") + "corn"
		var set mask.Set
		set.Put("test", []string{value})
		asJSON, _ := json.Marshal(value)
		asYAML, _ := yaml.Marshal("#" + value)
		for _, form := range []string{
			string(asJSON), strconv.Quote(string(asJSON)), string(asYAML), strconv.QuoteToASCII(value), url.QueryEscape(value), url.PathEscape(value),
		} {
			if masked := set.Text(form); strings.Contains(masked, "pepper") {
				t.Fatalf("%q shows in %s", value, masked)
			}
		}
		if masked := fmt.Sprint(set.Object(map[string]any{"data": map[string]any{value: "x"}})); strings.Contains(masked, "pepper") {
			t.Fatalf("%q shows as a key in %s", value, masked)
		}
	})
}

// BenchmarkLongSecret should show about the same speed, in bytes a second, at each length.
func BenchmarkLongSecret(b *testing.B) {
	for _, kibibytes := range []int{10, 100, 1000} {
		b.Run(fmt.Sprint(kibibytes, "KiB"), func(b *testing.B) {
			var value strings.Builder
			for i := 0; value.Len() < kibibytes<<10; i++ {
				fmt.Fprintf(&value, "line %d & more\n", i)
			}
			b.SetBytes(int64(value.Len()))
			for b.Loop() {
				var set mask.Set
				set.Put("test", []string{value.String()})
				set.Text("the server refuses " + value.String())
			}
		})
	}
}

func TestText(t *testing.T) {
	var set mask.Set
	set.Put("a", []string{"earlier-one"})
	set.Put("a", mask.SecretValues(property.Object(t, `{data: {user: cG9zdGdyZXM=, pin: MTIz}, stringData: {key: "line one of a long key\nline two of a long key"}}`)))
	set.Exempt([]string{"db-postgres-0"})
	for text, want := range map[string]string{
		"user postgres in db-postgres-0": "user *** in db-postgres-0",
		"was earlier-one":                "was ***",
		"    line two of a long key":     "    ***",
		`123 in {"pin":"MTIz"}`:          "123 in {***}",
	} {
		if got := set.Text(text); got != want {
			t.Errorf("%q became %q, want %q", text, got, want)
		}
	}
}

func TestManifest(t *testing.T) {
	const plain = "---\n# Source: c/templates/a.yaml\napiVersion: v1\nkind: ConfigMap # as written\nmetadata: {name: plain}\n"
	documents, err := object.Documents(plain + `---
apiVersion: v1
kind: Secret
metadata: {name: s3cr3t-name}
stringData: {short: abc, long: s3cr3t}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: other} # s3cr3t
data: {url: "db://s3cr3t@host", escaped: "s3cr\x33t"}
`)
	if err != nil {
		t.Fatal(err)
	}
	var set mask.Set
	set.Put("test", []string{"s3cr3t"})
	original := jsonvalue.Clone(documents[1].Objects[0].Object)
	masked := set.Manifest(documents)
	objects, err := object.Parse(masked)
	if err != nil || len(objects) != 3 || !strings.HasPrefix(masked, plain) || strings.Count(masked, "s3cr") != 1 {
		t.Fatalf("got %s, %v", masked, err)
	}
	if want := property.Object(t, `{apiVersion: v1, kind: Secret, metadata: {name: s3cr3t-name}, data: {short: "***", long: "***"}}`); !jsonvalue.Equal(objects[1].Object, want) {
		t.Errorf("the Secret is %v", objects[1].Object)
	}
	if !jsonvalue.Equal(original, documents[1].Objects[0].Object) {
		t.Error("masking changed the original")
	}
}

func TestPairShowsThatAMaskedValueDiffers(t *testing.T) {
	before, after := new(mask.Set).Pair(
		property.Object(t, `{apiVersion: v1, kind: Secret, data: {same: YQ==, other: Yg==}}`),
		property.Object(t, `{apiVersion: v1, kind: Secret, data: {same: YQ==, other: Yw==}}`))
	if got := fmt.Sprint(before["data"], after["data"]); got != "map[other:*** (before) same:***] map[other:*** (after) same:***]" {
		t.Error(got)
	}
}

func TestLoggerDropsTheLevelsOfRequestBodies(t *testing.T) {
	lines := 0
	log := mask.Logger(funcr.New(func(string, string) { lines++ }, funcr.Options{Verbosity: 10})).WithName("n").WithValues("k", "v")
	log.V(7).Info("kept")
	log.V(8).Info("dropped")
	if lines != 1 {
		t.Errorf("%d lines were logged", lines)
	}
}
