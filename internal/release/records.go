package release

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	helmrelease "helm.sh/helm/v3/pkg/release"
	"helm.sh/helm/v3/pkg/storage/driver"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/skeg-operator/skeg/internal/cluster"
)

const recordPrefix = "sh.helm.release.v1."

// recordView files the Secrets named sh.helm.release.v1.NAME.vN under their release.
var recordView = &cluster.View{MetadataOnly: true, Group: func(namespace, secret string) string {
	return namespace + "/" + secret[:max(strings.LastIndex(secret, ".v"), 0)]
}}

func recordName(release string, revision int) string {
	return fmt.Sprintf("%s%s.v%d", recordPrefix, release, revision)
}

func recordsOf(c *cluster.Cluster, namespace, release string) cluster.Interest {
	secrets := cluster.Ref{Resource: cluster.Secrets, Namespace: c.WatchNamespace(namespace)}
	return (&cluster.Scope{Ref: secrets, Labels: "owner=helm", View: recordView}).In(namespace, recordName(release, 0))
}

// recordStore is the Secret client under Helm's storage driver. The records stay
// ordinary Helm Secrets; it adds the inputs annotation, and lets a new revision take
// the place of one that never finished.
type recordStore struct {
	corev1client.SecretInterface
	// known holds the records as last read or written, by name.
	known map[string]*corev1.Secret
	// hidden are the records that Helm does not see, and may overwrite.
	hidden []string
	// annotation returns the inputs of a revision that is being created.
	annotation func() string
	// created lists the records made through this store, and wrote tells of any write.
	created []string
	wrote   bool
}

// List implements [corev1client.SecretInterface].
func (s *recordStore) List(ctx context.Context, options metav1.ListOptions) (*corev1.SecretList, error) {
	list, err := s.SecretInterface.List(ctx, options)
	if err != nil {
		return nil, err
	}
	for _, secret := range list.Items {
		s.known[secret.Name] = &secret
	}
	list.Items = slices.DeleteFunc(list.Items, func(secret corev1.Secret) bool { return slices.Contains(s.hidden, secret.Name) })
	return list, nil
}

// Create implements [corev1client.SecretInterface].
func (s *recordStore) Create(ctx context.Context, secret *corev1.Secret, options metav1.CreateOptions) (created *corev1.Secret, err error) {
	if size := len(secret.Data["release"]); size > corev1.MaxSecretSize {
		return nil, fmt.Errorf("the release is too large for a Secret: its record has %d bytes, and the limit is %d (1 MiB); "+
			"leave files out of the chart with .helmignore, or split it", size, corev1.MaxSecretSize)
	}
	if annotation := s.annotation(); annotation != "" {
		secret.Annotations = map[string]string{inputsAnnotation: annotation}
	}
	if old := s.known[secret.Name]; old != nil && slices.Contains(s.hidden, secret.Name) {
		secret.ResourceVersion = old.ResourceVersion
		created, err = s.SecretInterface.Update(ctx, secret, metav1.UpdateOptions{})
	} else {
		created, err = s.SecretInterface.Create(ctx, secret, options)
	}
	if err == nil {
		s.hidden = slices.DeleteFunc(slices.Clone(s.hidden), func(name string) bool { return name == secret.Name })
		s.known[secret.Name], s.created, s.wrote = created, append(s.created, secret.Name), true
	}
	return created, err
}

// Update implements [corev1client.SecretInterface]. Helm writes each record anew,
// which would drop its annotations.
func (s *recordStore) Update(ctx context.Context, secret *corev1.Secret, options metav1.UpdateOptions) (*corev1.Secret, error) {
	if old := s.known[secret.Name]; old != nil {
		secret.Annotations = maps.Clone(old.Annotations)
	}
	s.wrote = true
	return s.SecretInterface.Update(ctx, secret, options)
}

// watchedDriver shows each new revision to a function before it is stored.
type watchedDriver struct {
	driver.Driver
	creating func(*helmrelease.Release) error
}

// Create implements [driver.Driver].
func (d watchedDriver) Create(key string, revision *helmrelease.Release) error {
	if err := d.creating(revision); err != nil {
		return err
	}
	return d.Driver.Create(key, revision)
}

// Query implements [driver.Driver]. An uninstall that was cut short has run its
// pre-delete hooks, and may have deleted what they need, so they do not run again.
func (d watchedDriver) Query(labels map[string]string) ([]*helmrelease.Release, error) {
	revisions, err := d.Driver.Query(labels)
	for _, revision := range revisions {
		for _, hook := range revision.Hooks {
			if revision.Info != nil && revision.Info.Status == helmrelease.StatusUninstalling {
				hook.Events = slices.DeleteFunc(hook.Events, func(event helmrelease.HookEvent) bool { return event == helmrelease.HookPreDelete })
			}
		}
	}
	return revisions, err
}
