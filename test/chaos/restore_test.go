package chaos

import (
	"fmt"
	"testing"

	"github.com/skeg-operator/skeg/test/harness"
)

func TestAfterEtcdIsRestoredWhatTheServerListsIsTheTruth(t *testing.T) {
	cluster, operator := startLone(t, "{apiVersion: v1, kind: ConfigMap, metadata: {name: '{{ .Release.Name }}'}, data: {text: '{{ .Values.text }}'}}", "")
	operator.Start(t)
	for _, bump := range []int{0, 2000} {
		t.Run(fmt.Sprint("with a bump of ", bump), func(t *testing.T) {
			ns := cluster.Namespace(t)
			ns.Create(lone("main", "text: kept"))
			ns.Expect("lone/main", settled(1, 1))
			harness.Must(t, cluster.Backup(t.Context()))
			// The operator's caches get far ahead of the backup.
			for i := range 100 {
				ns.Patch("lone/main", fmt.Sprintf("{metadata: {labels: {beat: '%d'}}}", i))
			}
			ns.Patch("lone/main", "{spec: {text: lost}}")
			ns.Create(lone("lost", "text: lost"))
			ns.Expect("lone/main", settled(2, 2))
			ns.Expect("lone/lost", settled(1, 1))

			harness.Must(t, cluster.Restore(t.Context(), bump))
			ns.Patch("cm/main", "{data: {text: scribbled}}")
			ns.Expect("cm/main", harness.Fields{"/data/text": "kept"})
			ns.Patch("lone/main", "{spec: {text: later}}")
			ns.Expect("lone/main", settled(2, 2))
			operator.AwaitIdle(t)
			harness.Must(t, ns.Check("cm/main", harness.Fields{"/data/text": "later"}))
			if ghost := ns.Get("cm/lost"); ghost != nil {
				t.Errorf("a resource that the restore has removed was deployed: %v", ghost)
			}
		})
	}
}
