package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"embed"
	"errors"
	"io/fs"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/skeg-operator/skeg"
)

//go:embed all:chart
var files embed.FS

const watches = `- {group: example.skeg.dev, version: v1, kind: Wiki}`

var wikiKind = schema.GroupVersionKind{Group: "example.skeg.dev", Version: "v1", Kind: "Wiki"}

// Wiki is the custom resource. Its status has only the fields that this program sets.
type Wiki struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Title string `json:"title"`
		Team  string `json:"team"`
	} `json:"spec"`
	Status struct {
		PasswordSecret string             `json:"passwordSecret,omitempty"`
		Conditions     []metav1.Condition `json:"conditions,omitempty"`
	} `json:"status"`
}

type chartValues struct {
	Title    string `json:"title"`
	Language string `json:"language"`
}

type wikis struct{ client client.Client }

func (w wikis) options(sources ...source.Source) skeg.Options {
	// The name is a valid path, which is all that Sub checks.
	chart, _ := fs.Sub(files, "chart")
	return skeg.Options{Watches: []byte(watches), Kinds: []skeg.Kind{{
		GVK:             wikiKind,
		Chart:           chart,
		Translator:      skeg.Translate(w.translate),
		PostRenderer:    labelWithTeam,
		Before:          []skeg.Extension{skeg.Extend(w.createPassword)},
		After:           []skeg.Extension{skeg.Extend(announce)},
		BeforeUninstall: []skeg.Extension{skeg.Extend(refuseIfHeld)},
		AfterUninstall:  []skeg.Extension{skeg.Extend(w.deletePassword)},
		Watches:         sources,
		PauseAnnotation: "example.skeg.dev/paused",
		BriefStatus:     true,
	}}}
}

// translate takes the language from a label of the namespace.
func (w wikis) translate(ctx context.Context, wiki *Wiki) (chartValues, error) {
	var namespace corev1.Namespace
	err := w.client.Get(ctx, client.ObjectKey{Name: wiki.Namespace}, &namespace)
	return chartValues{Title: wiki.Spec.Title, Language: cmp.Or(namespace.Labels["language"], "en")}, err
}

// inNamespace names the Wikis that a change to a namespace bears on.
func (w wikis) inNamespace(ctx context.Context, namespace *corev1.Namespace) []reconcile.Request {
	var list unstructured.UnstructuredList
	list.SetGroupVersionKind(wikiKind)
	if err := w.client.List(ctx, &list, client.InNamespace(namespace.Name)); err != nil {
		log.FromContext(ctx).Error(err, "Cannot list the Wikis")
	}
	var requests []reconcile.Request
	for _, wiki := range list.Items {
		requests = append(requests, reconcile.Request{NamespacedName: client.ObjectKeyFromObject(&wiki)})
	}
	return requests
}

// labelWithTeam sets what the chart has no value for.
func labelWithTeam(_ context.Context, rendered skeg.Rendered) ([]*unstructured.Unstructured, error) {
	wiki, err := skeg.As[Wiki](rendered.Resource)
	if err != nil {
		return nil, err
	}
	for _, object := range rendered.Objects {
		object.SetLabels(labels.Merge(object.GetLabels(), labels.Set{"team": wiki.Spec.Team}))
	}
	return rendered.Objects, nil
}

func passwordOf(wiki *Wiki) *corev1.Secret {
	return &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: wiki.Namespace, Name: "wiki-" + string(wiki.UID)}}
}

// createPassword keeps the password out of the release, and so out of its records.
func (w wikis) createPassword(ctx context.Context, wiki *Wiki) error {
	if wiki.Status.PasswordSecret != "" {
		return nil
	}
	secret := passwordOf(wiki)
	secret.StringData = map[string]string{"password": rand.Text()}
	if err := client.IgnoreAlreadyExists(w.client.Create(ctx, secret)); err != nil {
		return err
	}
	wiki.Status.PasswordSecret = secret.Name
	return nil
}

func (w wikis) deletePassword(ctx context.Context, wiki *Wiki) error {
	return client.IgnoreNotFound(w.client.Delete(ctx, passwordOf(wiki)))
}

func announce(_ context.Context, wiki *Wiki) error {
	meta.SetStatusCondition(&wiki.Status.Conditions, metav1.Condition{Type: "Published", Status: metav1.ConditionTrue, Reason: "Published", Message: wiki.Spec.Title})
	return nil
}

func refuseIfHeld(_ context.Context, wiki *Wiki) error {
	if wiki.Labels["hold"] != "" {
		return errors.New("the wiki has the label hold")
	}
	return nil
}
