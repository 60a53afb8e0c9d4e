package chaos

import (
	"errors"
	"fmt"
	"sync"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic/dynamicinformer"
	"k8s.io/client-go/tools/cache"

	"github.com/skeg-operator/skeg/test/harness"
)

// witness watches each claim, Secret and workload from its creation on, and notes if one is deleted,
// regenerated or rolled while its release is wanted, however briefly.
type witness struct {
	mu       sync.Mutex
	released map[string]bool
	seen     int
	losses   []error
}

func startWitness(t *testing.T, cluster *harness.Cluster, namespace string) *witness {
	w := &witness{released: map[string]bool{}}
	informers := dynamicinformer.NewFilteredDynamicSharedInformerFactory(cluster.Client, 0, namespace,
		func(options *metav1.ListOptions) { options.LabelSelector = "precious" })
	for resource, path := range map[schema.GroupVersionResource]string{
		{Version: "v1", Resource: "secrets"}:                    "/data",
		{Version: "v1", Resource: "persistentvolumeclaims"}:     "/metadata/deletionTimestamp",
		{Group: "apps", Version: "v1", Resource: "deployments"}: "/spec/template",
	} {
		essence := func(item any) string {
			object := item.(*unstructured.Unstructured)
			return string(object.GetUID()) + " " + harness.JSON(harness.Field(object, path))
		}
		_, err := informers.ForResource(resource).Informer().AddEventHandler(cache.ResourceEventHandlerFuncs{
			AddFunc: func(any) {
				w.mu.Lock()
				defer w.mu.Unlock()
				w.seen++
			},
			UpdateFunc: func(before, after any) {
				if essence(before) != essence(after) {
					w.note(resource, after, fmt.Sprintf("went from %s to %s", essence(before), essence(after)))
				}
			},
			DeleteFunc: func(item any) { w.note(resource, item, "was deleted") },
		})
		harness.Must(t, err)
	}
	informers.Start(t.Context().Done())
	informers.WaitForCacheSync(t.Context().Done())
	return w
}

// release says that the named release is about to be deleted.
func (w *witness) release(name string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.released[name] = true
}

func (w *witness) note(resource schema.GroupVersionResource, item any, what string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if id, err := cache.DeletionHandlingObjectToName(item); err != nil || !w.released[id.Name] {
		w.losses = append(w.losses, errors.Join(fmt.Errorf("%s %s %s", resource.Resource, id.Name, what), err))
	}
}

func (w *witness) verdict() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.seen == 0 {
		return errors.New("the witness saw no object")
	}
	return errors.Join(w.losses...)
}
