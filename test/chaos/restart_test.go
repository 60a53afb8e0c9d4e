package chaos

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// notYetAuthorized is the answer of a server that has not read its roles yet.
func notYetAuthorized(w http.ResponseWriter, _ *http.Request) {
	sendStatus(w, apierrors.NewForbidden(schema.GroupResource{}, "", errors.New(`User "operator" cannot do this`)).Status())
}

// The server comes back so soon that no request fails. Only the watches break.
func TestTheRefusalsAfterAQuickRestartFailNoUpgrade(t *testing.T) {
	cluster, operator := startLone(t, play, "upgrade: {retries: 0}")
	p, user := startProxy(t, cluster, operator.User)
	operator.User = user
	operator.Start(t)
	ns := cluster.Namespace(t)
	deployAs(ns, 1, "act: first")

	var restarted atomic.Bool
	listedAgain, noteList := context.WithCancel(t.Context())
	defer noteList()
	p.spoil.Store(new(func(r *http.Request) http.HandlerFunc {
		writesRecord := r.Method == http.MethodPost && strings.HasSuffix(r.URL.Path, ns.Name+"/secrets")
		switch {
		case r.URL.Path == "/readyz":
			return notYetAuthorized
		case writesRecord && !restarted.Swap(true):
			return func(w http.ResponseWriter, r *http.Request) {
				p.cutWatches()
				<-listedAgain.Done()
				notYetAuthorized(w, r)
			}
		case strings.HasSuffix(r.URL.Path, "/lones") && restarted.Load():
			noteList()
		}
		return nil
	}))
	deployAs(ns, 2, "act: second")
	if !restarted.Load() {
		t.Error("the upgrade has met no restart")
	}
}
