package e2e

import (
	"encoding/base64"
	"strings"
	"testing"

	"github.com/skeg-operator/skeg/test/harness"
)

func TestSecretsAreShownNowhereAtAnyLogLevel(t *testing.T) {
	t.Parallel()
	const (
		first, second = "amber-falcon-17", "basalt-heron-28"
		tampered      = "cobalt-ibis-39"
		added         = "denim-jackal-40"
		sourced       = "ebony-koala-51"
		invalid       = "Fennel Lemur 62!"
		unparsable    = "garnet-moth-73"
		refused       = "hazel-newt-84"
		short         = "qz7"
	)
	cluster.StartWebhook(t, "quoted", guard)
	watches := watchPerStrategy(t, `valuesFrom: [{kind: Secret, name: placement, key: region, targetPath: region}, {kind: Secret, name: extra, optional: true}]`)
	operator := cluster.StartOperator(t, harness.OperatorOptions{Watches: watchesFile(watches...), Args: []string{withoutTimer, "--zap-log-level=10"}})

	for i, w := range watches {
		t.Run(harness.Strategies[i], func(t *testing.T) {
			t.Parallel()
			r := w.release(t)
			expectNoLeak := func() {
				t.Helper()
				for place, text := range map[string]string{
					"the log": operator.Log(), "the events": harness.JSON(r.Events()), "the status": harness.JSON(r.field(r.cr, "/status")),
				} {
					for _, secret := range []string{first, second, tampered, added, sourced, invalid, unparsable, refused} {
						for _, spelling := range []string{secret, base64.StdEncoding.EncodeToString([]byte(secret))} {
							if at := strings.Index(text, spelling); at >= 0 {
								t.Fatalf("%s shows %q:\n%s", place, secret, text[max(0, at-600):min(len(text), at+200)])
							}
						}
					}
				}
				// A value too short to be masked as text is still hidden as a Secret's data.
				if manifest, _ := r.field(r.cr, "/status/deployedRelease/manifest").(string); strings.Contains(manifest, short) || !strings.Contains(manifest, "login") {
					t.Fatalf("the manifest in the status is:\n%s", manifest)
				}
			}

			placedIn(sourced)(r)
			r.install(`password: `+first+`, notes: "Log in with {{ .Values.password }} at {{ .Values.region }}."`,
				object("Secret", "login, labels: {quoted: always}", `stringData: {password: "{{ .Values.password }}", pin: `+short+`}`),
				object("ConfigMap", `copy, labels: {region: "{{ .Values.region }}"}`, `data: {plain: "{{ .Values.password }}", coded: "{{ b64enc .Values.region }}"}`))
			r.ExpectCondition(r.cr, "Deployed", "True", "", "Log in with")
			expectNoLeak()

			r.set("password: " + second)
			r.wantRevision(2)
			r.Patch("secret/login", "{stringData: {password: "+tampered+", spare: "+added+"}}")
			r.Patch("cm/copy", "{data: {plain: "+first+"x}}")
			// No mask reaches the cluster.
			r.Expect("secret/login", fields{"/data/password": []byte(second)})
			r.Expect("cm/copy", fields{"/data/plain": second, "/data/coded": []byte(sourced)})
			r.ExpectEvent("DriftCorrected", "login", "/data/password")
			expectNoLeak()

			// An admission webhook quotes the Secret's data in its refusal.
			r.Patch("secret/login", "{metadata: {annotations: {locked: today}}, stringData: {password: "+refused+"}, data: {cache: huge}}")
			r.Expect(r.cr, fields{"/status/conditions/[type=Drifted]/reason": harness.Matcher{Description: "a verdict", Accepts: func(reason any) bool {
				return reason != "InSync" || r.Check("secret/login", fields{"/data/password": []byte(second)}) == nil
			}}})
			expectNoLeak()
			r.Patch("secret/login", "{metadata: {annotations: {locked: null}}}")

			// The API server quotes the value that makes a label invalid.
			r.Patch("secret/placement", "{stringData: {region: "+harness.JSON(invalid)+"}}")
			r.wantComplaint("copy", "Invalid value")
			expectNoLeak()

			// So does Helm with a template's failure, and the YAML parser with what it cannot use.
			r.setTemplate(2, `{{ fail (print "cannot use " .Values.region) }}`)
			r.wantComplaint("cannot use")
			expectNoLeak()
			r.Create(object("Secret", "extra", "stringData: {values.yaml: "+harness.JSON("key: *"+unparsable)+"}"))
			r.wantComplaint("extra")
			expectNoLeak()

			r.Delete(r.cr)
			r.ExpectGone(r.cr)
			if log := operator.Log(); strings.Contains(log, second) || strings.Contains(log, sourced) {
				t.Fatal("the uninstall logged a secret")
			}
		})
	}
}
