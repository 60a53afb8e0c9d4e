package kube

import (
	"fmt"
	"slices"
	"testing"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/test/harness"
)

// A rollout counts its members anew from such a list, of which the server sends 500 at a time.
func TestAnInformerTellsOfAListWithAllItsPages(t *testing.T) {
	const count = 501
	cluster := harness.StartCluster(t)
	ns := cluster.Namespace(t)
	for i := range count {
		ns.Create(fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: member%d, labels: {fleet: large}}}", i))
	}
	client, err := NewClient(cluster.Admin.Config, nil)
	harness.Must(t, err)
	cache := NewCache(client, nil, logr.Discard())
	t.Cleanup(cache.Close)

	var lengths []int
	informer := cache.Inform(object.Ref{Resource: object.ConfigMaps, Namespace: ns.Name}, "fleet=large", News{
		Changed: func(_, _ *unstructured.Unstructured) {},
		Listed:  func(resources []*unstructured.Unstructured) { lengths = append(lengths, len(resources)) },
	})
	<-informer.Announced()
	if !slices.Equal(lengths, []int{count}) {
		t.Errorf("the lists had %v resources, want one of %d", lengths, count)
	}
}
