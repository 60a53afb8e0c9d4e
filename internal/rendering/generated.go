package rendering

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/skeg-operator/skeg/internal/apply"
	"github.com/skeg-operator/skeg/internal/config"
	"github.com/skeg-operator/skeg/internal/generated"
	"github.com/skeg-operator/skeg/internal/helm"
	"github.com/skeg-operator/skeg/internal/jsonvalue"
	"github.com/skeg-operator/skeg/internal/manifest"
	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/refusal"
	"github.com/skeg-operator/skeg/internal/release"
	"github.com/skeg-operator/skeg/internal/render"
)

// Regeneration returns what stands for a resource's request for new generated values, or "" if it makes none.
func Regeneration(resource *unstructured.Unstructured) string {
	return release.AnnotationDigest(resource.GetAnnotations()[config.RegenerateAnnotation])
}

// regenerated returns the last request for new values that the release will have acted on after a render. Without a
// record that tells, that is the present one, so that neither a restore nor a take-over changes a password.
func regenerated(deployed *helm.Record, asked string, regenerates bool) string {
	if !regenerates && deployed != nil && deployed.Revision.Inputs.IsComplete() {
		return deployed.Revision.Inputs.Regenerated
	}
	return asked
}

// keepGenerated returns a render's output with the generated values that are in use in place of the new ones.
// It renders again with those values, so that all that the chart makes of one agrees with it.
// An install or a regeneration keeps no value, but may have to render again for the checksum of a Secret.
func (r *Renderer) keepGenerated(ctx context.Context, how Options, first rendered) (render.Output, error) {
	secrets := secretsAmong(r.Manifests.ObjectsIn(first.output), r.Name.Namespace)
	var holders []string
	if !how.Regenerates {
		holders = first.draws.Holders(secrets)
	}
	inUse, err := r.secretsInUse(ctx, holders)
	if err != nil {
		return first.output, err
	}
	replay := first.draws.Keep(secrets, inUse, textOf(first.output))
	if replay == nil {
		return first.output, nil
	}
	again := how
	again.generated = replay
	second, err := r.renderAt(ctx, again, false)
	if err != nil {
		return render.Output{}, fmt.Errorf("rendering with the generated values that are in use: %w", err)
	}
	if err := replay.Check(secretsAmong(r.Manifests.ObjectsIn(second.output), r.Name.Namespace)); err != nil {
		return render.Output{}, cannotKeep(err)
	}
	if replay.IsPlain() {
		return second.output, nil
	}
	return second.output, r.checkStaysText(ctx, how, first.output, second.output)
}

func cannotKeep(cause error) error {
	return &refusal.InvalidError{Err: fmt.Errorf("%w; a new value of the annotation %s draws all generated values anew", cause, config.RegenerateAnnotation)}
}

// checkStaysText refuses a kept value that the chart has written so that it is read as YAML.
// Someone may have set it by hand, and the chart only expects what its random function gives.
func (r *Renderer) checkStaysText(ctx context.Context, how Options, drawn, kept render.Output) error {
	twin, err := r.renderAt(ctx, how, false)
	if err != nil {
		return err
	}
	r.Manifests.Mask(kept)
	renders := object.Renders{First: r.Manifests.ObjectsIn(drawn), Second: r.Manifests.ObjectsIn(twin.output)}
	if renders.Differ(r.Manifests.ObjectsIn(kept)) {
		return cannotKeep(errors.New("a generated value that is in use has characters that change what the chart renders around it"))
	}
	return nil
}

// secretsInUse returns the values in use of some Secrets, by their IDs.
// A live Secret counts if it is the release's own. The records make up for what it lacks.
func (r *Renderer) secretsInUse(ctx context.Context, ids []string) (map[string]generated.Secret, error) {
	if len(ids) == 0 {
		return nil, nil
	}
	var versions []*unstructured.Unstructured
	for _, record := range r.Records.Current() {
		versions = append(versions, r.Manifests.ObjectsIn(record.Output)...)
	}
	for _, id := range ids {
		live, err := r.readOwn(ctx, secretRef(id))
		if err != nil {
			return nil, err
		}
		if live != nil {
			versions = append(versions, live)
		}
	}
	r.Manifests.Masks.PutRendered("in use", versions)
	inUse := map[string]generated.Secret{}
	for _, version := range secretsAmong(versions, r.Name.Namespace) {
		for key, earlier := range inUse[version.ID].Data {
			version.Data[key] = cmp.Or(version.Data[key], earlier)
		}
		inUse[version.ID] = version
	}
	return inUse, nil
}

// readOwn returns a live object, or nil if there is none that the release may write.
func (r *Renderer) readOwn(ctx context.Context, ref object.Ref) (*unstructured.Unstructured, error) {
	target := r.Release
	if target.Confine && ref.Namespace != target.Owner.Release.Namespace {
		return nil, nil
	}
	live, err := target.Read(ctx, ref)
	if live != nil {
		_, err = target.Own(ctx, ref, live, manifest.HookRelation(r.Records))
	}
	switch {
	case apply.IsNotOwn(err), err == nil && live == nil:
		return nil, nil
	case err != nil:
		return nil, fmt.Errorf("reading %s for its generated values: %w", ref, err)
	}
	return live.Unstructured()
}

// secretsAmong decodes the Secrets among some objects.
func secretsAmong(objects []*unstructured.Unstructured, releaseNamespace string) []generated.Secret {
	var secrets []generated.Secret
	for _, o := range objects {
		if !object.IsSecret(o.Object) || o.GetName() == "" {
			continue
		}
		namespace := cmp.Or(o.GetNamespace(), releaseNamespace)
		secret := generated.Secret{ID: namespace + "/" + o.GetName(), Data: map[string]string{}}
		for key, value := range jsonvalue.Map(o.Object, "data") {
			encoded, _ := value.(string)
			// What is not base64 is for the API server to refuse.
			decoded, _ := base64.StdEncoding.DecodeString(encoded)
			secret.Data[key] = string(decoded)
		}
		secrets = append(secrets, secret)
	}
	return secrets
}

// secretRef returns the address of the Secret with a [generated.Secret.ID].
func secretRef(id string) object.Ref {
	namespace, name, _ := strings.Cut(id, "/")
	return object.Ref{Resource: object.Secrets, Namespace: namespace, Name: name}
}

// textOf returns all that a render writes to the cluster.
func textOf(output render.Output) string {
	texts := []string{output.Manifest}
	for _, hook := range output.Hooks {
		texts = append(texts, hook.Manifest)
	}
	return strings.Join(texts, "\n")
}

// dataIn returns what a render shows about the release's data.
func (r *Renderer) dataIn(first rendered) *release.Data {
	objects := r.Manifests.ObjectsIn(first.output)
	secrets := secretsAmong(objects, r.Name.Namespace)
	credentials := first.draws.Holders(secrets)
	for _, secret := range secrets {
		if first.inputs.MayHaveRead(secretRef(secret.ID)) && !slices.Contains(credentials, secret.ID) {
			credentials = append(credentials, secret.ID)
		}
	}
	hadClaims := slices.ContainsFunc(r.Records.Current(), func(record *helm.Record) bool { return r.Manifests.DataOf(record).Claims })
	return &release.Data{
		Credentials: credentials,
		Claims:      hadClaims || r.HasRetainedClaims || slices.ContainsFunc(objects, object.HasClaims),
	}
}

// SecretsOnlyIn returns the Secrets among some stored objects that a render does not have.
func SecretsOnlyIn(stored, rendered []*unstructured.Unstructured, releaseNamespace string) []object.Ref {
	given := secretsAmong(rendered, releaseNamespace)
	var refs []object.Ref
	for _, secret := range secretsAmong(stored, releaseNamespace) {
		if !slices.ContainsFunc(given, func(other generated.Secret) bool { return other.ID == secret.ID }) {
			refs = append(refs, secretRef(secret.ID))
		}
	}
	return refs
}
