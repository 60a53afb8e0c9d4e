package cluster

import (
	"context"
	"io"
	"net/http"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"

	"github.com/skeg-operator/skeg/internal/jsonvalue"
)

// How long a watch that cannot start waits, at most, before it tries again.
const (
	maxWatchRetry     = 15 * time.Second
	maxForbiddenRetry = 5 * time.Minute
)

// run keeps the feed filled until ctx ends.
func (f *feed) run(ctx context.Context) {
	log := f.cluster.options.Log.WithValues("resource", f.scope.Plural, "namespace", f.scope.Namespace)
	source := &source{feed: f}
	// The reflector's own messages would repeat, on every try, what is logged below once.
	quiet := logr.Discard()
	reflector := cache.NewReflectorWithOptions(source, &Snapshot{}, f, cache.ReflectorOptions{Logger: &quiet})
	delay, failing := time.Second, false
	for ctx.Err() == nil {
		err := source.follow(logr.NewContext(ctx, quiet), reflector)
		limit := maxWatchRetry
		if apierrors.IsForbidden(err) {
			limit = maxForbiddenRetry
		}
		if err == nil {
			delay = time.Second / 4
		} else {
			if !failing && ctx.Err() == nil {
				log.Info("Cannot watch; reading on each pass instead", "cause", err.Error())
			}
			f.setWorking(false)
			delay = min(2*delay, limit)
		}
		failing = err != nil
		select {
		case <-ctx.Done():
		case <-time.After(delay):
		}
	}
	f.setWorking(false)
}

// source lists and watches a feed's scope for a reflector, parsing no more of each
// object than a [Snapshot] needs.
type source struct {
	feed *feed
	// forbidden is the refusal that ended the last try, if one did.
	forbidden error
}

// follow returns when the reflector has to list again, or cannot go on.
func (s *source) follow(ctx context.Context, reflector *cache.Reflector) error {
	if s.forbidden != nil {
		// A list is of no use without the watch, and costs the server far more.
		stream, err := s.open(ctx, metav1.ListOptions{Watch: true, ResourceVersion: "0"})
		if err != nil {
			return err
		}
		_ = stream.Close()
	}
	s.forbidden = nil
	err := reflector.ListAndWatchWithContext(ctx)
	if apierrors.IsForbidden(err) {
		s.forbidden = err
	}
	if s.forbidden != nil {
		return s.forbidden
	}
	return err
}

func (s *source) open(ctx context.Context, options metav1.ListOptions) (io.ReadCloser, error) {
	scope := s.feed.scope
	options.LabelSelector = scope.Labels
	if scope.Name != "" {
		options.FieldSelector = fields.OneTermEqualSelector("metadata.name", scope.Name).String()
	}
	request := s.feed.cluster.request(http.MethodGet, Ref{Resource: scope.Resource, Namespace: scope.Namespace}).
		SpecificallyVersionedParams(&options, metav1.ParameterCodec, metav1.SchemeGroupVersion)
	if scope.View.MetadataOnly {
		kind := "PartialObjectMetadataList"
		if options.Watch {
			kind = "PartialObjectMetadata"
		}
		request.SetHeader("Accept", "application/json;as="+kind+";g=meta.k8s.io;v=v1,application/json")
	}
	return request.Stream(ctx)
}

// IsWatchListSemanticsUnSupported makes the reflector list, which every server can.
func (s *source) IsWatchListSemanticsUnSupported() bool { return true }

// List implements [cache.ListerWatcher].
func (s *source) List(options metav1.ListOptions) (runtime.Object, error) {
	return s.ListWithContext(context.Background(), options)
}

// Watch implements [cache.ListerWatcher].
func (s *source) Watch(options metav1.ListOptions) (watch.Interface, error) {
	return s.WatchWithContext(context.Background(), options)
}

// ListWithContext implements [cache.ListerWatcherWithContext].
func (s *source) ListWithContext(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
	ctx, cancel := context.WithTimeout(ctx, RequestTimeout)
	defer cancel()
	stream, err := s.open(ctx, options)
	if err != nil {
		return nil, err
	}
	defer func() { _ = stream.Close() }()
	list, decoder := &metav1.List{}, jsontext.NewDecoder(stream, jsonvalue.Lenient)
	return list, jsonvalue.Members(decoder, func(key string) error {
		switch key {
		case "metadata":
			return json.UnmarshalDecode(decoder, &list.ListMeta)
		case "items":
			return jsonvalue.Items(decoder, func() error {
				text, err := decoder.ReadValue()
				if err != nil {
					return err
				}
				snapshot, err := s.feed.parse(text.Clone())
				list.Items = append(list.Items, runtime.RawExtension{Object: snapshot})
				return err
			})
		}
		return decoder.SkipValue()
	})
}

// WatchWithContext implements [cache.ListerWatcherWithContext].
func (s *source) WatchWithContext(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
	options.Watch = true
	stream, err := s.open(ctx, options)
	if apierrors.IsForbidden(err) {
		s.forbidden = err
	}
	if err != nil {
		return nil, err
	}
	events := &eventDecoder{feed: s.feed, stream: stream, decoder: jsontext.NewDecoder(stream, jsonvalue.Lenient)}
	reporter := apierrors.NewClientErrorReporter(http.StatusInternalServerError, http.MethodGet, "ClientWatchDecoding")
	return watch.NewStreamWatcherWithLogger(logr.Discard(), events, reporter), nil
}

type eventDecoder struct {
	feed    *feed
	stream  io.Closer
	decoder *jsontext.Decoder
}

// Decode implements [watch.Decoder].
func (d *eventDecoder) Decode() (watch.EventType, runtime.Object, error) {
	var event struct {
		Type   watch.EventType `json:"type"`
		Object jsontext.Value  `json:"object"`
	}
	if err := json.UnmarshalDecode(d.decoder, &event); err != nil {
		return "", nil, err
	}
	if event.Type == watch.Error {
		status := &metav1.Status{}
		return event.Type, status, json.Unmarshal(event.Object, status)
	}
	snapshot, err := d.feed.parse(event.Object)
	return event.Type, snapshot, err
}

// Close implements [watch.Decoder].
func (d *eventDecoder) Close() { _ = d.stream.Close() }
