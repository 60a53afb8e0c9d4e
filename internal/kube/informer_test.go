package kube

import (
	"fmt"
	"sync/atomic"
	"testing"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/test/harness"
)

// The server sends 500 resources at a time.
func TestAnInformerIsSyncedOnceItHasReportedEveryPage(t *testing.T) {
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

	var reported atomic.Int32
	informer := NewInformer(func(_, _ *unstructured.Unstructured) { reported.Add(1) })
	cache.Run(informer, object.Ref{Resource: object.ConfigMaps, Namespace: ns.Name}, "fleet=large")
	<-informer.Synced()
	if reported.Load() != count || len(informer.All()) != count {
		t.Errorf("%d resources were reported and %d are held, want %d", reported.Load(), len(informer.All()), count)
	}
}
