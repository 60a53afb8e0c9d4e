// Package kube is the operator's access to the API server: a [Client] for each identity, and
// the [Cache] and [Discovery] that all of them share. Objects stay JSON text until someone
// needs their fields, which keeps both the cache and its upkeep small.
package kube

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/transport"

	"github.com/skeg-operator/skeg/internal/backoff"
	"github.com/skeg-operator/skeg/internal/fence"
	"github.com/skeg-operator/skeg/internal/inflight"
	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/pool"
)

// requestTimeout bounds every request but a watch.
const requestTimeout = time.Minute

// Client makes requests as one identity. It remembers no object, and is safe for concurrent use.
type Client struct {
	config *rest.Config
	rest   *rest.RESTClient
	fence  *fence.Fence
	// These are shared by all the clients on this connection.
	guard  *restoreGuard
	limit  *inflight.Limit
	server *serverState
	// interruption, if set, is asked before each write.
	interruption func() error
	// yielder, if set, is told of a request that is slow.
	yielder *pool.Yielder
	// user is who the client impersonates, if anyone.
	user string
	// manager is the field manager of its writes, if that is not the operator.
	manager string
	// retrying clients repeat a request after a transient error.
	retrying bool
	// readOnly clients send no write but a dry run.
	readOnly bool
	// onForbiddenDryRun is as in [Client.ReadOnly].
	onForbiddenDryRun func()
}

// NewClient returns the operator's own client. Its writes wait at the fence, if there is one.
func NewClient(config *rest.Config, lease *fence.Fence) (*Client, error) {
	config = rest.CopyConfig(config)
	// The server's priority and fairness does the limiting.
	config.QPS, config.RateLimiter = -1, nil
	config.DisableCompression = true
	if config.UserAgent == "" {
		config.UserAgent = object.FieldManager
	}
	httpClient, err := rest.HTTPClientFor(config)
	if err != nil {
		return nil, fmt.Errorf("connecting to the cluster: %w", err)
	}
	raw := rest.CopyConfig(config)
	raw.ContentConfig = rest.ContentConfig{ContentType: "application/json", NegotiatedSerializer: scheme.Codecs.WithoutConversion()}
	client, err := rest.UnversionedRESTClientForConfigAndClient(raw, httpClient)
	if err != nil {
		return nil, fmt.Errorf("connecting to the cluster: %w", err)
	}
	return &Client{config: config, rest: client, fence: lease, guard: newRestoreGuard(), limit: &inflight.Limit{}, server: &serverState{}}, nil
}

// As returns a client that acts as a service account, over the same connection.
func (c *Client) As(account types.NamespacedName) *Client {
	impersonating := *c
	impersonating.user = "system:serviceaccount:" + account.Namespace + ":" + account.Name
	return &impersonating
}

// Managing returns a client that writes under another field manager than the operator's.
func (c *Client) Managing(manager string) *Client {
	managing := *c
	managing.manager = manager
	return &managing
}

// Yielding returns a client for work that gives up its permit if a request is slow.
func (c *Client) Yielding(yielder *pool.Yielder) *Client {
	yielding := *c
	yielding.yielder = yielder
	return &yielding
}

// Yielder returns the one that [Client.Yielding] was given, or nil.
func (c *Client) Yielder() *pool.Yielder {
	return c.yielder
}

// Retrying returns a client that repeats a request a few times after a [Transient] error. It is for
// work that should not be given up, and so rolled back, over one lost request.
func (c *Client) Retrying() *Client {
	retrying := *c
	retrying.retrying = true
	return &retrying
}

// ErrInterrupted is in the error of a write that was not sent, because its work is to stop for now.
var ErrInterrupted = errors.New("the work is interrupted")

// Interruptible returns a client that sends no write while interruption gives an error. With nil, it is never interrupted.
func (c *Client) Interruptible(interruption func() error) *Client {
	interruptible := *c
	interruptible.interruption = interruption
	return &interruptible
}

// ReadOnly returns a client that refuses every write but a dry run, for the commands that promise to store nothing.
// If onForbiddenDryRun is set, it is told of each dry run that the user's role does not allow, which then fails with [object.ErrNoDryRun].
func (c *Client) ReadOnly(onForbiddenDryRun func()) *Client {
	readOnly := *c
	readOnly.readOnly = true
	readOnly.onForbiddenDryRun = onForbiddenDryRun
	return &readOnly
}

func (c *Client) sendDryRun(ctx context.Context, request *rest.Request, shares ...inflight.Share) ([]byte, error) {
	response, err := c.send(ctx, request, shares...)
	if c.onForbiddenDryRun != nil && isAuthRefusal(err) {
		c.onForbiddenDryRun()
		return nil, object.ErrNoDryRun
	}
	return response, err
}

func (c *Client) request(verb string, ref object.Ref) *rest.Request {
	request := c.rest.Verb(verb).AbsPath(object.GroupVersionPath(ref.GroupVersion())).
		SetHeader("Content-Type", "application/json").
		NamespaceIfScoped(ref.Namespace, ref.Namespace != "").Resource(ref.Plural)
	if ref.Name != "" {
		request = request.Name(ref.Name)
	}
	if c.user != "" {
		request = request.SetHeader(transport.ImpersonateUserHeader, c.user)
	}
	return request
}

const maxTries = 4

var retryBackoff = backoff.Policy{First: 200 * time.Millisecond, Max: time.Second}

// ErrRepeated is in the error of a write that was sent more than once. An earlier try may have taken effect.
var ErrRepeated = errors.New("the request was repeated")

type repeatedError struct{ cause error }

func (e repeatedError) Error() string     { return e.cause.Error() }
func (e repeatedError) Unwrap() error     { return e.cause }
func (repeatedError) Is(other error) bool { return other == ErrRepeated }

func (c *Client) send(ctx context.Context, request *rest.Request, shares ...inflight.Share) ([]byte, error) {
	return c.repeat(ctx, shares, func() ([]byte, error) { return c.sendOnce(ctx, request) })
}

func (c *Client) sendWrite(ctx context.Context, request *rest.Request, shares ...inflight.Share) ([]byte, error) {
	if c.readOnly {
		return nil, errors.New("this command writes nothing")
	}
	return c.repeat(ctx, shares, func() ([]byte, error) {
		err := c.awaitSafeToWrite(ctx)
		if err == nil && c.interruption != nil {
			err = c.interruption()
		}
		if err != nil {
			return nil, err
		}
		return c.sendOnce(ctx, request)
	})
}

// awaitSafeToWrite returns once neither the guard nor the fence holds writes. Either may close while the other is waited for.
func (c *Client) awaitSafeToWrite(ctx context.Context) error {
	for {
		if err := c.guard.await(ctx); err != nil {
			return err
		}
		if err := c.fence.Await(ctx); err != nil || !c.guard.isHolding() {
			return err
		}
	}
}

// repeat sends a request within the limit on those in flight. A retrying client does so a few times.
func (c *Client) repeat(ctx context.Context, shares []inflight.Share, send func() ([]byte, error)) ([]byte, error) {
	defer c.yielder.IfSlow()()
	try := func() ([]byte, error) {
		body, err := c.limit.Within(ctx, shares, send)
		return body, c.unlessStarting(ctx, err)
	}
	body, err := try()
	for failures := 1; c.retrying && failures < maxTries && Transient(err); failures++ {
		if !backoff.Sleep(ctx, retryBackoff.After(failures)) {
			return nil, err
		}
		body, err = try()
		if err != nil {
			err = repeatedError{err}
		}
	}
	return body, err
}

func (c *Client) sendOnce(ctx context.Context, request *rest.Request) ([]byte, error) {
	return bodyOf(request, do(ctx, request))
}

func do(ctx context.Context, request *rest.Request) rest.Result {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	return request.Do(ctx)
}

// bodyOf returns the body of a request's result, or the server's own account of its failure.
func bodyOf(request *rest.Request, result rest.Result) ([]byte, error) {
	err := result.Error()
	if err == nil {
		return result.Raw()
	}
	if _, answered := errors.AsType[*apierrors.StatusError](err); !answered && request.Error() == nil {
		err = &net.OpError{Op: "request", Err: err}
	}
	return nil, err
}

// Transient reports whether an error says nothing about the request itself: the server was
// busy, down or out of reach, or so was a webhook.
func Transient(err error) bool {
	if status, ok := errors.AsType[*apierrors.StatusError](err); ok {
		return status.ErrStatus.Code >= http.StatusInternalServerError || status.ErrStatus.Code == http.StatusTooManyRequests
	}
	_, unanswered := errors.AsType[net.Error](err)
	return unanswered || errors.Is(err, ErrUnreachable) || errors.Is(err, errStarting) || errors.Is(err, context.Canceled)
}
