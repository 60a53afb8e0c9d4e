package kube

import (
	"context"
	"errors"
	"io"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/rest"

	"github.com/skeg-operator/skeg/internal/jsonvalue"
	"github.com/skeg-operator/skeg/internal/object"
)

// source lists and watches a scope, for a reflector.
//
// It differs from client-go's in trusting no resource version across a broken watch. etcd may have
// been restored meanwhile, and a watch from a version that no longer exists waits in silence. So
// only a watch that has run its full time is taken up again, and every list is a consistent one.
type source struct {
	client *Client
	scope  Scope
	// parse makes what is cached of an object's JSON, which it may keep.
	parse func(text []byte) (runtime.Object, error)
	// broke, if set, is called when a watch ends before its time.
	broke func()
	// guard is nil unless the scope is guarded.
	guard *watchGuard
	// watching, if set, is called when a watch has begun.
	watching func()

	broken atomic.Bool
	// lastError is how the latest request went.
	lastError error
	// pages is the list so far, for the guard.
	pages collectionState
}

func (s *source) open(ctx context.Context, options metav1.ListOptions) (io.ReadCloser, error) {
	ref := s.scope.Ref
	options.LabelSelector, options.FieldSelector = s.scope.Labels, s.scope.Fields
	if ref.Name != "" {
		options.FieldSelector = fields.OneTermEqualSelector("metadata.name", ref.Name).String()
	}
	request := s.client.request(http.MethodGet, object.Ref{Resource: ref.Resource, Namespace: ref.Namespace}).
		SpecificallyVersionedParams(&options, metav1.ParameterCodec, metav1.SchemeGroupVersion)
	if s.scope.View.MetadataOnly {
		kind := "PartialObjectMetadataList"
		if options.Watch {
			kind = "PartialObjectMetadata"
		}
		request = onlyMetadata(request, kind)
	}
	stream, err := request.Stream(ctx)
	s.client.noteIfUnanswered(ctx, err)
	if s.guard != nil {
		if apierrors.IsServiceUnavailable(err) {
			// A guarded watch is of a CRD's kind or of Secrets, so the 503 cannot be an aggregated API's. The API server is down or starting.
			s.client.server.noteUnanswered(time.Now())
		}
		// After a restore, the refusals of a server that is starting must not end the hold on writes.
		err = s.client.unlessStarting(ctx, err)
	}
	s.lastError = err
	if err != nil {
		s.guard.failed(err)
	} else if options.Watch && s.watching != nil {
		s.watching()
	}
	return stream, err
}

// IsWatchListSemanticsUnSupported makes the reflector list, which every server can.
func (s *source) IsWatchListSemanticsUnSupported() bool { return true }

// List implements client-go's ListerWatcher.
func (s *source) List(options metav1.ListOptions) (runtime.Object, error) {
	return s.ListWithContext(context.Background(), options)
}

// Watch implements client-go's ListerWatcher.
func (s *source) Watch(options metav1.ListOptions) (watch.Interface, error) {
	return s.WatchWithContext(context.Background(), options)
}

// ListWithContext implements client-go's ListerWatcherWithContext.
func (s *source) ListWithContext(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	options.ResourceVersion = ""
	stream, err := s.open(ctx, options)
	if err != nil {
		return nil, err
	}
	defer stream.Close()
	var page struct {
		Metadata metav1.ListMeta  `json:"metadata"`
		Items    []jsontext.Value `json:"items"`
	}
	if err := json.UnmarshalRead(stream, &page, jsonvalue.Lenient); err != nil {
		return nil, err
	}
	list := &metav1.List{ListMeta: page.Metadata, Items: make([]runtime.RawExtension, len(page.Items))}
	for i, text := range page.Items {
		list.Items[i].Object, err = s.parse(text)
		if err != nil {
			return nil, err
		}
	}
	s.broken.Store(false)
	if s.guard != nil {
		s.gather(list, options.Continue == "")
	}
	return list, nil
}

// gather gives the guard a list once it has all its pages.
func (s *source) gather(page *metav1.List, isFirst bool) {
	if isFirst {
		s.pages = collectionState{version: page.ResourceVersion, objects: map[types.UID]objectState{}}
	}
	for _, item := range page.Items {
		s.pages.note(watch.Added, item.Object)
	}
	if page.Continue == "" {
		s.guard.listed(s.pages)
	}
}

// WatchWithContext implements client-go's ListerWatcherWithContext.
func (s *source) WatchWithContext(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
	if s.broken.Load() {
		return nil, apierrors.NewResourceExpired("the last watch broke")
	}
	options.Watch = true
	events := &eventDecoder{source: s, due: time.Now()}
	if options.TimeoutSeconds != nil {
		events.due = events.due.Add(time.Duration(*options.TimeoutSeconds) * time.Second)
	}
	stream, err := s.open(ctx, options)
	if isRefusal(err) {
		// The server has been there all along, so etcd cannot have been restored.
		s.broken.Store(true)
		return nil, err
	}
	if err != nil {
		s.breakOff()
		return nil, err
	}
	events.stream, events.decoder = stream, jsontext.NewDecoder(stream, jsonvalue.Lenient)
	reporter := apierrors.NewClientErrorReporter(http.StatusInternalServerError, http.MethodGet, "ClientWatchDecoding")
	return watch.NewStreamWatcherWithLogger(logr.Discard(), events, reporter), nil
}

// noteOutage is for a watch that was cut off. That may be the only sign of a restart: a server accepts
// connections long before it answers, so no request has to fail. The few guarded watches are enough to tell.
func (s *source) noteOutage() {
	if s.guard != nil {
		s.client.server.noteUnanswered(time.Now())
	}
}

func (s *source) breakOff() {
	s.broken.Store(true)
	s.guard.broke()
	if s.broke != nil {
		s.broke()
	}
}

type eventDecoder struct {
	source *source
	// due is when the server is to end the watch.
	due     time.Time
	stream  io.Closer
	decoder *jsontext.Decoder
	closed  atomic.Bool
}

// Decode implements [watch.Decoder].
func (d *eventDecoder) Decode() (watch.EventType, runtime.Object, error) {
	var event struct {
		Type   watch.EventType `json:"type"`
		Object jsontext.Value  `json:"object"`
	}
	if err := json.UnmarshalDecode(d.decoder, &event); err != nil {
		// The server ends a watch that has run its time between two events.
		if orderly := errors.Is(err, io.EOF) && !time.Now().Before(d.due); !orderly && !d.closed.Load() {
			d.source.noteOutage()
			d.source.breakOff()
		}
		return "", nil, err
	}
	if event.Type == watch.Error {
		d.source.breakOff()
		status := &metav1.Status{}
		return event.Type, status, json.Unmarshal(event.Object, status)
	}
	parsed, err := d.source.parse(event.Object)
	if err == nil {
		d.source.guard.saw(event.Type, parsed)
	}
	return event.Type, parsed, err
}

// Close implements [watch.Decoder].
func (d *eventDecoder) Close() {
	d.closed.Store(true)
	_ = d.stream.Close()
}

func onlyMetadata(request *rest.Request, as string) *rest.Request {
	return request.SetHeader("Accept", "application/json;as="+as+";g=meta.k8s.io;v=v1,application/json")
}
