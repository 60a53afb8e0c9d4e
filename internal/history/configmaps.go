package history

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/skeg-operator/skeg/internal/backoff"
	"github.com/skeg-operator/skeg/internal/jsonvalue"
	"github.com/skeg-operator/skeg/internal/kube"
	"github.com/skeg-operator/skeg/internal/object"
)

// Each log is a ConfigMap, and not a Secret, so that it can be read by someone who may not read the operator's keys.
const (
	// namespaceLabel is on every one, and has the namespace of its resource.
	namespaceLabel = "skeg.dev/history-of-namespace"
	// expiryAnnotation is when its oldest entry expires.
	expiryAnnotation = "skeg.dev/next-expiry"
	logKey           = "history.json"
)

// ConfigMaps are the logs in one operator's namespace. They remember nothing.
type ConfigMaps struct {
	Client    *kube.Client
	Namespace string
}

func (c ConfigMaps) ref(name string) object.Ref {
	return object.Ref{Resource: object.ConfigMaps, Namespace: c.Namespace, Name: name}
}

func nameOf(resource object.Reference) string {
	// Text can always be encoded.
	digest, _ := jsonvalue.Digest(resource.Key().String())
	return "skeg-history-" + digest[:20]
}

// logIn returns an empty log for a ConfigMap that is damaged, so that a new one can begin.
func logIn(stored *corev1.ConfigMap) Log {
	var log Log
	if jsonvalue.DecodeInto([]byte(stored.Data[logKey]), &log) != nil {
		return Log{}
	}
	return log
}

// List returns the logs of the resources in a namespace and of those that have none, or all logs if the namespace is empty.
func (c ConfigMaps) List(ctx context.Context, namespace string, now time.Time) ([]Log, error) {
	selector := namespaceLabel
	if namespace != "" {
		selector += " in (" + namespace + ",)"
	}
	var list corev1.ConfigMapList
	text, err := c.Client.List(ctx, c.ref(""), selector)
	if err == nil {
		err = jsonvalue.DecodeInto(text, &list)
	}
	logs := make([]Log, len(list.Items))
	for i := range list.Items {
		logs[i] = logIn(&list.Items[i])
		logs[i].Expire(now)
	}
	return logs, err
}

// update changes one log, and deletes it if that leaves it empty. It returns when its oldest entry expires.
func (c ConfigMaps) update(ctx context.Context, name string, change func(*Log)) (expiry time.Time, _ error) {
	var stored corev1.ConfigMap
	text, err := c.Client.Read(ctx, c.ref(name))
	if text != nil {
		err = jsonvalue.DecodeInto(text, &stored)
	}
	if err != nil {
		return expiry, err
	}
	log := logIn(&stored)
	change(&log)
	if len(log.Entries) == 0 {
		return expiry, c.Client.Delete(ctx, c.ref(name), metav1.Preconditions{ResourceVersion: &stored.ResourceVersion}, "")
	}
	expiry = log.Entries[0].Time.Add(MaxAge)
	next := &corev1.ConfigMap{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: object.ConfigMaps.Kind},
		ObjectMeta: metav1.ObjectMeta{
			Name:            name,
			ResourceVersion: stored.ResourceVersion,
			Labels:          map[string]string{namespaceLabel: log.Resource.Namespace},
			Annotations:     map[string]string{expiryAnnotation: expiry.Format(time.RFC3339)},
		},
		Data: map[string]string{logKey: string(encode(log))},
	}
	write := c.Client.Update
	if text == nil {
		write = c.Client.Create
	}
	_, err = write(ctx, c.ref(name), next, kube.Store)
	return expiry, err
}

// expire drops the old entries of all logs. It returns when the next one expires, or the zero time if there is none.
func (c ConfigMaps) expire(ctx context.Context, now time.Time) (next time.Time, _ error) {
	listed, err := c.Client.ListMetadata(ctx, c.ref(""), namespaceLabel)
	if err != nil {
		return next, err
	}
	for _, stored := range listed {
		// One with no readable time is due.
		expiry, _ := time.Parse(time.RFC3339, stored.Annotations[expiryAnnotation])
		if !expiry.After(now) {
			if expiry, err = c.update(ctx, stored.Name, func(log *Log) { log.Expire(now) }); err != nil {
				return next, err
			}
		}
		next = backoff.Earliest(next, expiry)
	}
	return next, nil
}
