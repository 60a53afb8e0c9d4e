package reconcile

import (
	"context"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/skeg-operator/skeg/internal/config"
	"github.com/skeg-operator/skeg/internal/engine"
	"github.com/skeg-operator/skeg/internal/policy"
	"github.com/skeg-operator/skeg/internal/recipe"
)

// toolbox holds a release's tools, and makes new ones when the recipe or the settings change.
type toolbox struct {
	engine  *engine.Engine
	subject engine.Subject
	// tools is nil until [toolbox.prepare] has succeeded.
	tools *engine.Tools
}

// presentRecipe returns the recipe that the tools are for or, if there are none yet, the latest.
func (b *toolbox) presentRecipe(effective policy.Effective) *recipe.Recipe {
	if b.tools == nil {
		return effective.Latest
	}
	return b.tools.Recipe
}

// prepare returns the tools for some settings and a recipe.
func (b *toolbox) prepare(ctx context.Context, resource *unstructured.Unstructured, watch *config.Watch, r *recipe.Recipe) (*engine.Tools, error) {
	if b.tools != nil && b.tools.Watch == watch && b.tools.Recipe.ID == r.ID {
		return b.tools, nil
	}
	subject := b.subject
	subject.Watch = watch
	subject.Recipe = r
	subject.Resource = resource
	tools, err := b.engine.NewTools(ctx, subject)
	if err != nil {
		return nil, err
	}
	b.subject.Namespace = tools.Store.Owner.Release.Namespace
	b.tools = tools
	return tools, nil
}
