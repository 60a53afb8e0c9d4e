package harness

import (
	"context"
	"crypto/tls"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"sync/atomic"

	"gomodules.xyz/jsonpatch/v2"
	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Admit changes an object on its way in, or refuses it with an error.
type Admit func(object *unstructured.Unstructured, isCreate bool) error

// Webhook is a mutating admission webhook that runs in this process.
type Webhook struct {
	// Down makes the webhook fail, and with it every write that it covers.
	Down atomic.Bool

	admit  Admit
	called atomic.Bool
}

const webhookProbe = "is-the-webhook-active"

// ServeTLS serves on loopback until t ends, with a certificate that CABundle vouches for, and returns the URL.
func (c *Cluster) ServeTLS(t T, handler http.Handler) string {
	t.Helper()
	cert, key, err := c.ServingCertificate()
	Must(t, err)
	pair, err := tls.X509KeyPair(cert, key)
	Must(t, err)
	server := httptest.NewUnstartedServer(handler)
	server.EnableHTTP2, server.TLS = true, &tls.Config{Certificates: []tls.Certificate{pair}}
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	return server.URL
}

// StartWebhook sends each create and update of an object that has the label, with any value, through admit.
// It returns once the API server does so.
func (c *Cluster) StartWebhook(t T, label string, admit Admit) *Webhook {
	t.Helper()
	w := &Webhook{admit: admit}
	ns, name := c.In(t, "default"), c.Unique("webhook")
	ns.Create(fmt.Sprintf(`{apiVersion: admissionregistration.k8s.io/v1, kind: MutatingWebhookConfiguration, metadata: {name: %[1]s},
  webhooks: [{name: %[1]s.%[2]s, admissionReviewVersions: [v1], sideEffects: None, timeoutSeconds: 30,
    clientConfig: {url: %[3]q, caBundle: %[4]s}, objectSelector: {matchExpressions: [{key: %[5]q, operator: Exists}]},
    rules: [{apiGroups: ["*"], apiVersions: ["*"], resources: ["*"], operations: [CREATE, UPDATE]}]}]}`,
		name, Group, c.ServeTLS(t, w), base64.StdEncoding.EncodeToString(c.CABundle()), label))
	configurations := ns.Resource("mutatingwebhookconfiguration")
	t.Cleanup(func() { Must(t, configurations.Delete(context.Background(), name, metav1.DeleteOptions{})) })
	probe := Decode(t, fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: %s, labels: {%q: x}}}", webhookProbe, label))[0]
	Eventually(t, func() error {
		_, err := ns.Resource("cm").Create(t.Context(), probe, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
		if !w.called.Load() {
			return errors.Join(errors.New("the API server does not call the webhook"), err)
		}
		return nil
	})
	return w
}

// ServeHTTP answers an AdmissionReview.
func (w *Webhook) ServeHTTP(out http.ResponseWriter, in *http.Request) {
	var review admissionv1.AdmissionReview
	if err := json.NewDecoder(in.Body).Decode(&review); err != nil || w.Down.Load() {
		http.Error(out, "the webhook is down", http.StatusServiceUnavailable)
		return
	}
	w.called.Store(true)
	review.Response = &admissionv1.AdmissionResponse{UID: review.Request.UID, Allowed: true}
	if review.Request.Name != webhookProbe {
		if patch, err := w.patch(review.Request); err != nil {
			review.Response.Allowed, review.Response.Result = false, &metav1.Status{Message: err.Error()}
		} else {
			review.Response.Patch, review.Response.PatchType = patch, new(admissionv1.PatchTypeJSONPatch)
		}
	}
	review.Request = nil
	_ = json.NewEncoder(out).Encode(review) // The API server reports an answer that it did not get.
}

func (w *Webhook) patch(request *admissionv1.AdmissionRequest) ([]byte, error) {
	object := &unstructured.Unstructured{}
	if err := object.UnmarshalJSON(request.Object.Raw); err != nil {
		return nil, err
	}
	if err := w.admit(object, request.Operation == admissionv1.Create); err != nil {
		return nil, err
	}
	operations, err := jsonpatch.CreatePatch(request.Object.Raw, []byte(JSON(object.Object)))
	if err != nil {
		return nil, err
	}
	return json.Marshal(operations)
}
