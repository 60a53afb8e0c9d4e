package action

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/skeg-operator/skeg/internal/apply"
	"github.com/skeg-operator/skeg/internal/config"
	"github.com/skeg-operator/skeg/internal/generated"
	"github.com/skeg-operator/skeg/internal/jsonvalue"
	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/release"
	"github.com/skeg-operator/skeg/internal/render"
)

// regeneration returns the resource's [release.RegenerationOf].
func (a *action) regeneration() string {
	return release.RegenerationOf(a.in.Resource.GetAnnotations()[config.RegenerateAnnotation])
}

// regenerated returns the last request for new values that the release has acted on. Without a record
// that tells, that is the present one, so that neither a restore nor a take-over changes a password.
func (a *action) regenerated() string {
	if deployed := a.records.Deployed; deployed != nil && deployed.Revision.Inputs.IsComplete() {
		return deployed.Revision.Inputs.Regenerated
	}
	return a.regeneration()
}

// keepGenerated returns a render's output with the generated values that are in use in place of the new ones.
// It renders again with those values, so that all that the chart makes of one agrees with it.
// An install or a regeneration keeps no value, but may have to render again for the checksum of a Secret.
func (a *action) keepGenerated(ctx context.Context, how rendering, first rendered) (render.Output, error) {
	secrets := a.secretsAmong(a.objectsIn(first.output))
	var holders []string
	if !how.regenerates {
		holders = first.draws.Holders(secrets)
	}
	inUse, err := a.secretsInUse(ctx, holders)
	if err != nil {
		return first.output, err
	}
	replay := first.draws.Keep(secrets, inUse, textOf(first.output))
	if replay == nil {
		return first.output, nil
	}
	again := how
	again.generated = replay
	second, err := a.renderAt(ctx, again, false)
	if err != nil {
		return render.Output{}, fmt.Errorf("rendering with the generated values that are in use: %w", err)
	}
	if err := replay.Check(a.secretsAmong(a.objectsIn(second.output))); err != nil {
		return render.Output{}, cannotKeep(err)
	}
	if replay.IsPlain() {
		return second.output, nil
	}
	return second.output, a.checkStaysText(ctx, how, first.output, second.output)
}

func cannotKeep(cause error) error {
	return &apply.InvalidError{Err: fmt.Errorf("%w; a new value of the annotation %s draws all generated values anew", cause, config.RegenerateAnnotation)}
}

// checkStaysText refuses a kept value that the chart has written so that it is read as YAML.
// Someone may have set it by hand, and the chart only expects what its random function gives.
func (a *action) checkStaysText(ctx context.Context, how rendering, drawn, kept render.Output) error {
	twin, err := a.renderAt(ctx, how, false)
	if err != nil {
		return err
	}
	a.maskOutput(kept)
	renders := object.Renders{First: a.objectsIn(drawn), Second: a.objectsIn(twin.output)}
	if renders.Differ(a.objectsIn(kept)) {
		return cannotKeep(errors.New("a generated value that is in use has characters that change what the chart renders around it"))
	}
	return nil
}

// secretsInUse returns the values in use of some Secrets, by their IDs.
// A live Secret counts if it is the release's own. The records make up for what it lacks.
func (a *action) secretsInUse(ctx context.Context, ids []string) (map[string]generated.Secret, error) {
	if len(ids) == 0 {
		return nil, nil
	}
	var versions []*unstructured.Unstructured
	for _, record := range a.records.Current() {
		versions = append(versions, a.objectsIn(record.Output)...)
	}
	for _, id := range ids {
		live, err := a.readOwn(ctx, secretRef(id))
		if err != nil {
			return nil, err
		}
		if live != nil {
			versions = append(versions, live)
		}
	}
	a.tools.Masks.PutRendered("in use", versions)
	inUse := map[string]generated.Secret{}
	for _, version := range a.secretsAmong(versions) {
		for key, earlier := range inUse[version.ID].Data {
			version.Data[key] = cmp.Or(version.Data[key], earlier)
		}
		inUse[version.ID] = version
	}
	return inUse, nil
}

// readOwn returns a live object, or nil if there is none that the release may write.
func (a *action) readOwn(ctx context.Context, ref object.Ref) (*unstructured.Unstructured, error) {
	target := a.tools.Release
	if target.Confine && ref.Namespace != target.Owner.Release.Namespace {
		return nil, nil
	}
	live, err := target.Read(ctx, ref)
	if live != nil {
		_, err = target.Hold(ctx, ref, live, a.hookRelation())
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
func (a *action) secretsAmong(objects []*unstructured.Unstructured) []generated.Secret {
	var secrets []generated.Secret
	for _, o := range objects {
		if !object.IsSecret(o.Object) || o.GetName() == "" {
			continue
		}
		namespace := cmp.Or(o.GetNamespace(), a.tools.Release.Owner.Release.Namespace)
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
