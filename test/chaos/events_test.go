package chaos

import (
	"compress/gzip"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/skeg-operator/skeg/test/controlplane"
	"github.com/skeg-operator/skeg/test/harness"
)

// sightings says where the objects of each kind are in etcd, and where they show their image, their patch and their essence.
var sightings = []struct{ kind, prefix, image, patch, essence string }{
	{"Deployment", "deployments/" + home, "/spec/template/spec/containers/0/image", "/spec/template/metadata/annotations/patch", "/spec/template"},
	{"ConfigMap", "configmaps/" + home, "/data/image", "/data/patch", ""},
	{"Receipt", harness.Group + "/receipts/" + home, "/spec/image", "/spec/patch", ""},
	{"Secret", "secrets/" + home, "", "", "/data"},
	{"PersistentVolumeClaim", "persistentvolumeclaims/" + home, "", "", ""},
	{"ClusterRole", "clusterroles", "", "", ""},
}

const recordPrefix = "sh.helm.release.v1."

// vaultKinds are those that are witnessed in the vaults' namespace.
var vaultKinds = []string{"vaults", "secrets", "configmaps", "persistentvolumeclaims", "pods"}

// eventOf returns what a write to etcd means, or nil if it is of no interest.
func (w *witness) eventOf(t *testing.T, write controlplane.Write) event {
	key := strings.TrimPrefix(write.Key, "/registry/")
	directory, name := path.Dir(key), path.Base(key)
	// The object is nil if it has been deleted.
	decode := func() *unstructured.Unstructured {
		if write.Value == nil {
			return nil
		}
		written, err := write.Object()
		harness.Must(t, err)
		return written
	}
	switch record, isRecord := strings.CutPrefix(name, recordPrefix); {
	case path.Base(directory) == bank && slices.Contains(vaultKinds, path.Base(path.Dir(directory))):
		return w.vaultEventOf(t, path.Base(path.Dir(directory)), name, decode())
	case strings.HasPrefix(key, "configmaps/default/skeg-history-"):
		return recorded{anEdit.FindAllString(string(write.Value), -1)}
	case isRecord:
		return revisionOf(t, path.Base(directory), record, decode())
	case path.Dir(directory) == harness.Group+"/ledgers":
		return resourceOf(path.Base(directory)+"/"+name, decode())
	case directory == "pods/"+home:
		if pod := decode(); harness.Field(pod, "/status/phase") == "Failed" {
			failure := hookFailure{release: home + "/" + strings.TrimSuffix(name, "-migrate")}
			_, err := fmt.Sscanf(fmt.Sprint(harness.Field(pod, "/spec/containers/0/image")), "clerk:%d.%d", &failure.edition.chart, &failure.edition.entry)
			harness.Must(t, err)
			return failure
		}
	case key == "configmaps/default/"+policyName:
		if p := policyIn(t, decode()); !p.Unusable {
			return offer{patch: p.Patch, places: p.Places}
		}
	case key == "apiextensions.k8s.io/customresourcedefinitions/receipts."+harness.Group:
		return definition{going: isGoing(decode())}
	}
	for _, s := range sightings {
		if directory == s.prefix {
			return w.objectOf(s.kind+"/"+name, decode())
		}
	}
	return nil
}

func isGoing(written *unstructured.Unstructured) bool {
	return written == nil || written.GetDeletionTimestamp() != nil
}

func (w *witness) objectOf(name string, written *unstructured.Unstructured) event {
	o, known := w.past.objects[name]
	switch {
	case written != nil && written.GetLabels()["witnessed"] != "":
		o = object{
			name: name, uid: string(written.GetUID()), holder: holderOf(written), kept: isKept(written),
			retained: written.GetLabels()[retainedLabel] == "true",
			healthy:  harness.Field(written, "/status/observedGeneration") == written.GetGeneration() && harness.Field(written, "/status/crashed") == false,
		}
		o.edition, o.essence = contentOf(written)
	case !known:
		return nil
	}
	o.gone = isGoing(written)
	o.byUser = o.gone && w.ownDeletions[o.uid]
	return o
}

func holderOf(o *unstructured.Unstructured) string {
	return path.Join(o.GetAnnotations()["meta.helm.sh/release-namespace"], o.GetAnnotations()[releaseName])
}

func isKept(o *unstructured.Unstructured) bool {
	return o.GetAnnotations()["helm.sh/resource-policy"] == "keep"
}

func contentOf(o *unstructured.Unstructured) (e edition, essence string) {
	for _, s := range sightings {
		if s.kind != o.GetKind() {
			continue
		}
		if s.image != "" {
			// Without a patch, its number stays zero.
			_, _ = fmt.Sscanf(fmt.Sprint(harness.Field(o, s.image), " ", harness.Field(o, s.patch)), "clerk:%d.%d %d", &e.chart, &e.entry, &e.patch)
		}
		if s.essence != "" {
			essence = fmt.Sprintf("%.8x", sha256.Sum256([]byte(harness.JSON(harness.Field(o, s.essence)))))
		}
	}
	return e, essence
}

func resourceOf(release string, written *unstructured.Unstructured) resource {
	entry, _ := harness.Field(written, "/spec/entry").(int64)
	return resource{release: release, wanted: !isGoing(written), entry: int(entry)}
}

// revisionOf takes a record's name, which is NAME.vNUMBER without Helm's prefix.
func revisionOf(t *testing.T, namespace, record string, secret *unstructured.Unstructured) revision {
	name, digits, _ := strings.Cut(record, ".v")
	number, err := strconv.Atoi(digits)
	harness.Must(t, err)
	r := revision{release: namespace + "/" + name, number: number, state: deleted}
	if secret == nil {
		return r
	}
	switch labels := secret.GetLabels(); {
	case labels["status"] == "failed":
		r.state = failed
	case strings.HasPrefix(labels["status"], "pending-"), labels["skeg.dev/trial"] != "":
		r.state = unproven
	default:
		r.state = accepted
	}
	for _, o := range harness.Decode(t, manifestIn(t, secret)) {
		r.objects = append(r.objects, o.GetKind()+"/"+o.GetName())
		if o.GetKind() == receipt.Name {
			r.edition, _ = contentOf(o)
		}
	}
	return r
}

// manifestIn undoes the Secret's base64, Helm's own, and gzip.
func manifestIn(t *testing.T, secret *unstructured.Unstructured) string {
	data := strings.NewReader(fmt.Sprint(harness.Field(secret, "/data/release")))
	text, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, base64.NewDecoder(base64.StdEncoding, data)))
	harness.Must(t, err)
	var record struct{ Manifest string }
	harness.Must(t, json.NewDecoder(text).Decode(&record))
	return record.Manifest
}
