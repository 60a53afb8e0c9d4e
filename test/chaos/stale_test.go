package chaos

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/skeg-operator/skeg/test/harness"
)

// freezeCache gives each list of a release's records that the server's cache may answer the first answer that it got.
func (p *proxy) freezeCache() (repeated *atomic.Int32) {
	var mu sync.Mutex
	answers, repeated := map[string][]byte{}, &atomic.Int32{}
	answer := func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		if answers[r.RequestURI] == nil {
			first := httptest.NewRecorder()
			p.forward.ServeHTTP(first, r)
			answers[r.RequestURI] = first.Body.Bytes()
		} else {
			repeated.Add(1)
		}
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write(answers[r.RequestURI]) // The operator may have been stopped.
	}
	p.spoil.Store(new(func(r *http.Request) http.HandlerFunc {
		if query := r.URL.Query(); query.Get("resourceVersion") == "0" && strings.HasPrefix(query.Get("labelSelector"), "owner=helm") {
			return answer
		}
		return nil
	}))
	return repeated
}

func TestAnOldRevisionInTheServersCacheIsNotBelieved(t *testing.T) {
	cluster, operator := startLone(t, "{apiVersion: v1, kind: ConfigMap, metadata: {name: main}, data: {text: '{{ .Values.text }}'}}", "")
	p, user := startProxy(t, cluster, operator.User)
	operator.User = user
	repeated := p.freezeCache()
	operator.Start(t)
	ns := cluster.Namespace(t)
	expectRepairTo := func(text string) {
		t.Helper()
		ns.Patch("cm/main", "{data: {text: scribbled}}")
		ns.Expect("cm/main", harness.Fields{"/data/text": text})
		operator.AwaitIdle(t)
	}
	for revision := 1; revision <= 3; revision++ {
		text := fmt.Sprint("draft", revision)
		ns.Apply(lone("main", "text: "+text))
		ns.Expect("lone/main", settled(revision, revision))
		expectRepairTo(text)
		operator.Stop(t)
		before := ns.Get("lone/main")
		operator.Start(t)
		operator.AwaitPasses(t, 1)
		operator.AwaitIdle(t)
		if after := ns.Get("lone/main"); after.GetResourceVersion() != before.GetResourceVersion() {
			t.Errorf("the status of revision %d was written anew after a restart: %v", revision, after)
		}
		expectRepairTo(text)
	}
	if repeated.Load() < 4 {
		t.Errorf("only %d lists got an old answer, want those after two upgrades and two restarts", repeated.Load())
	}
}
