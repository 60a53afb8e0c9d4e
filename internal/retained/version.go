package retained

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/skeg-operator/skeg/internal/kube"
	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/route"
)

// ChartVersion returns the version at which an earlier resource of the same name has left claims behind, or "".
// It asks the server, since an install must not begin before a watch has caught up.
func ChartVersion(ctx context.Context, client *kube.Client, owner object.Owner) (string, error) {
	claims, err := client.ListMetadata(ctx, object.Ref{Resource: object.Claims, Namespace: owner.Release.Namespace}, object.RetainedSelector)
	// A role that does not allow this could not have labelled them either.
	if err != nil && !apierrors.IsForbidden(err) {
		return "", fmt.Errorf("looking for retained claims: %w", err)
	}
	var versions []string
	for _, claim := range claims {
		version := claim.Annotations[object.RetainedVersionAnnotation]
		if version != "" && claim.DeletionTimestamp == nil && claim.Annotations[object.RetainedFromAnnotation] == owner.Key().String() {
			versions = append(versions, version)
		}
	}
	return route.Range{}.Newest(versions), nil
}
