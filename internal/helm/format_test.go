package helm

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/base64"
	"encoding/json"
	"io"
	"reflect"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"helm.sh/helm/v3/pkg/chart"
	helmrelease "helm.sh/helm/v3/pkg/release"
	"helm.sh/helm/v3/pkg/storage/driver"
	helmtime "helm.sh/helm/v3/pkg/time"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"pgregory.net/rapid"

	"github.com/skeg-operator/skeg/internal/values"
	"github.com/skeg-operator/skeg/test/property"
)

// capture keeps the Secret that Helm's driver makes.
type capture struct {
	corev1client.SecretInterface
	secret *corev1.Secret
}

func (c *capture) Create(_ context.Context, secret *corev1.Secret, _ metav1.CreateOptions) (*corev1.Secret, error) {
	c.secret = secret
	return secret, nil
}

func helmsSecretOf(stored *helmrelease.Release) (*corev1.Secret, error) {
	var made capture
	err := driver.NewSecrets(&made).Create(recordName(stored.Name, stored.Version), stored)
	return made.secret, err
}

func revisionOf(manifest string, values map[string]any) *helmrelease.Release {
	return &helmrelease.Release{
		Name: "shop", Namespace: "team", Version: 3, Manifest: manifest, Config: values, Labels: map[string]string{"team": "a"},
		Info:  &helmrelease.Info{Status: helmrelease.StatusDeployed, LastDeployed: helmtime.Unix(1_800_000_000, 0)},
		Hooks: []*helmrelease.Hook{{Name: "migrate", Manifest: manifest, Events: []helmrelease.HookEvent{helmrelease.HookPreUpgrade}}},
		Chart: &chart.Chart{Metadata: &chart.Metadata{Name: "shop"}, Values: values, Templates: []*chart.File{{Name: "all.yaml", Data: []byte(manifest)}}},
	}
}

func textOf(t *rapid.T, secret *corev1.Secret) []byte {
	unpacked, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, bytes.NewReader(secret.Data[recordKey])))
	if err != nil {
		t.Fatal(err)
	}
	text, err := io.ReadAll(unpacked)
	if err != nil {
		t.Fatal(err)
	}
	return text
}

func TestARecordIsAsHelmWritesAndReadsIt(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		stored := revisionOf(rapid.String().Draw(t, "manifest")+"<&>\xff", property.Map(2).Draw(t, "values"))
		ours, ourErr := secretOf(stored)
		theirs, theirErr := helmsSecretOf(stored)
		if ourErr != nil || theirErr != nil {
			t.Fatal(ourErr, theirErr)
		}
		// Helm spells the stand-in for a bad byte as an escape.
		text := bytes.ReplaceAll(textOf(t, theirs), []byte(`\ufffd`), []byte("\ufffd"))
		if diff := cmp.Diff(string(text), string(textOf(t, ours))); diff != "" {
			t.Fatalf("the text (-Helm's +ours):\n%s", diff)
		}
		var want helmrelease.Release
		got, _, err := decode(theirs.Data[recordKey])
		wantErr := json.Unmarshal(text, &want)
		if err == nil && values.RoundedDigest(got.Config) == values.RoundedDigest(want.Config) {
			// Helm rounds whole numbers.
			want.Config = got.Config
		}
		if err != nil || wantErr != nil || !reflect.DeepEqual(got, &want) {
			t.Fatalf("got %+v, %v; want %+v, %v", got, err, want, wantErr)
		}
		ours.Data, ours.Labels["createdAt"] = theirs.Data, theirs.Labels["createdAt"]
		if diff := cmp.Diff(theirs, ours); diff != "" {
			t.Fatalf("the Secret (-Helm's +ours):\n%s", diff)
		}
	})
}

func BenchmarkSecretOf(b *testing.B) {
	stored := revisionOf(strings.Repeat("---\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: settings}\n", 200), nil)
	for name, encode := range map[string]func(*helmrelease.Release) (*corev1.Secret, error){"own": secretOf, "library": helmsSecretOf} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if _, err := encode(stored); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
