package chaos

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/skeg-operator/skeg/test/controlplane"
	"github.com/skeg-operator/skeg/test/harness"
)

// proxy stands between the operator and the test's own API server. It counts the open watches and, while
// disturbing, spoils one request in five.
type proxy struct {
	disturbing         atomic.Bool
	disturbed, watches atomic.Int64

	// spoil, if set, is asked about each request that is not a watch, and says how to fail it.
	spoil atomic.Pointer[func(*http.Request) http.HandlerFunc]

	forward http.Handler
	mu      sync.Mutex
	random  *rand.Rand
	cut     chan struct{}
}

// startProxy returns the proxy, and the same user with a kubeconfig that leads through it.
func startProxy(t *testing.T, cluster *harness.Cluster, user *controlplane.User) (*proxy, *controlplane.User) {
	target, err := url.Parse(cluster.URL)
	harness.Must(t, err)
	forward := httputil.NewSingleHostReverseProxy(target)
	forward.FlushInterval, forward.ErrorLog = -1, log.New(io.Discard, "", 0)
	forward.Transport, err = rest.TransportFor(user.Config)
	harness.Must(t, err)
	p := &proxy{forward: forward, random: rand.New(rand.NewPCG(*seed, 1)), cut: make(chan struct{})}

	server := cluster.ServeTLS(t, p)
	t.Cleanup(p.cutWatches)
	kubeconfig, err := os.ReadFile(user.Kubeconfig)
	harness.Must(t, err)
	dir := harness.WriteFiles(t, cluster.TempDir(t), map[string]string{"kubeconfig": strings.ReplaceAll(string(kubeconfig), cluster.URL, server)})
	behind := *user
	behind.Kubeconfig = filepath.Join(dir, "kubeconfig")
	return p, &behind
}

// cutWatches breaks every watch that is open now.
func (p *proxy) cutWatches() {
	p.mu.Lock()
	defer p.mu.Unlock()
	close(p.cut)
	p.cut = make(chan struct{})
}

func (p *proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	p.mu.Lock()
	draw, delay, cut := p.random.IntN(30), time.Duration(p.random.IntN(1000))*time.Millisecond, p.cut
	p.mu.Unlock()
	isWatch := r.URL.Query().Get("watch") == "true"
	if isWatch {
		p.watches.Add(1)
		defer p.watches.Add(-1)
		ctx, cancel := context.WithCancel(r.Context())
		defer cancel()
		go func() {
			select {
			case <-cut:
				cancel()
			case <-ctx.Done():
			}
		}()
		r = r.WithContext(ctx)
	}
	if spoil := p.spoil.Load(); spoil != nil && !isWatch {
		if fail := (*spoil)(r); fail != nil {
			fail(w, r)
			return
		}
	}
	if draw > 5 || !p.disturbing.Load() {
		p.forward.ServeHTTP(w, r)
		return
	}
	p.disturbed.Add(1)
	switch {
	case draw == 0:
		time.Sleep(delay)
		p.forward.ServeHTTP(w, r)
	case draw == 1 && !isWatch:
		p.loseAnswer(w, r)
	case draw <= 2:
		panic(http.ErrAbortHandler)
	case draw == 3 && r.Method != http.MethodGet:
		refuse(w, http.StatusConflict, metav1.StatusReasonConflict)
	case draw <= 4:
		w.Header().Set("Retry-After", "1")
		refuse(w, http.StatusTooManyRequests, metav1.StatusReasonTooManyRequests)
	default:
		refuse(w, http.StatusInternalServerError, metav1.StatusReasonInternalError)
	}
}

// hold keeps the next of some writes, each named by its method and path, from the server. Await returns once
// all have come, and after release each gets its answer.
func (p *proxy) hold(t *testing.T, answers map[string]http.HandlerFunc) (await, release func()) {
	var mu sync.Mutex
	held, release := context.WithCancel(t.Context())
	p.spoil.Store(new(func(r *http.Request) http.HandlerFunc {
		mu.Lock()
		defer mu.Unlock()
		write := r.Method + " " + r.URL.Path
		answer := answers[write]
		if answer == nil || r.URL.Query().Has("dryRun") {
			return nil
		}
		delete(answers, write)
		return func(w http.ResponseWriter, r *http.Request) {
			<-held.Done()
			answer(w, r)
		}
	}))
	return func() {
		harness.Eventually(t, func() error {
			mu.Lock()
			defer mu.Unlock()
			if len(answers) > 0 {
				return fmt.Errorf("these writes have not come: %q", slices.Sorted(maps.Keys(answers)))
			}
			return nil
		})
	}, release
}

// loseAnswer lets a request take effect, and breaks the connection.
func (p *proxy) loseAnswer(_ http.ResponseWriter, r *http.Request) {
	p.forward.ServeHTTP(httptest.NewRecorder(), r)
	panic(http.ErrAbortHandler)
}

func refuse(w http.ResponseWriter, code int32, reason metav1.StatusReason) {
	sendStatus(w, metav1.Status{Status: metav1.StatusFailure, Code: code, Reason: reason, Message: "the proxy refuses: " + string(reason)})
}

func sendStatus(w http.ResponseWriter, status metav1.Status) {
	status.TypeMeta = metav1.TypeMeta{APIVersion: "v1", Kind: "Status"}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(int(status.Code))
	_ = json.NewEncoder(w).Encode(status) // The client may have gone.
}
