package harness_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1 "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/skeg-operator/skeg/test/controlplane"
	"github.com/skeg-operator/skeg/test/harness"
)

// Tests that assert "no request" or "no such field" pass vacuously if these helpers go blind.

func TestAUsersRequestsAreAuthorizedAndCounted(t *testing.T) {
	cluster := harness.StartCluster(t)
	cluster.DefineKind(t, harness.Kind{Name: "Blog"})
	ns := cluster.Namespace(t)
	ns.Create("{apiVersion: v1, kind: ConfigMap, metadata: {name: theme}}\n---\n{apiVersion: test.skeg.dev/v1, kind: Blog, metadata: {name: news}}")
	ns.Expect("blog/news", nil)
	ns.Expect("sa/default", nil) // The controller manager is running.

	user, err := cluster.ServiceAccount(t.Context(), ns.Name, "robot")
	harness.Must(t, err)
	maps := corev1.NewForConfigOrDie(user.Config).ConfigMaps(ns.Name)
	remove := func() error { return maps.Delete(t.Context(), "theme", metav1.DeleteOptions{}) }
	if err := remove(); !apierrors.IsForbidden(err) {
		t.Fatalf("without a role, got %v", err)
	}
	harness.Must(t, cluster.Grant(t.Context(), user, ns.Name,
		rbacv1.PolicyRule{APIGroups: []string{""}, Resources: []string{"configmaps"}, Verbs: []string{"delete"}}))
	harness.Eventually(t, remove)
	harness.Eventually(t, func() error {
		requests, err := cluster.Requests(user)
		if !slices.ContainsFunc(requests, func(r controlplane.Request) bool {
			return r.IsWrite() && r.Code == 200 && r.Resource == "configmaps" && r.Namespace == ns.Name && r.Name == "theme"
		}) {
			return errors.Join(errors.New("the deletion is not in the audit log"), err)
		}
		return nil
	})
}

func TestFieldsTellMatchesFromMismatches(t *testing.T) {
	object := harness.Decode(t, `{apiVersion: v1, kind: Thing, a/b: 1, list: [{name: x, size: 2}, {name: z, tags: [red]}]}`)[0]
	for path, values := range map[string]struct{ right, wrong any }{
		"/a~1b":               {1, "1"},
		"/list/#":             {2, 0},
		"/list/0/size":        {harness.Present, nil},
		"/list/[name=z]/tags": {harness.YAML("[red]"), harness.YAML("[]")},
		"/list/1":             {harness.Containing("red", "z"), harness.Containing("red", "blue")},
		"/list/[name=q]/size": {nil, harness.Present},
	} {
		if err := (harness.Fields{path: values.right}).Check(object); err != nil {
			t.Error(err)
		}
		if (harness.Fields{path: values.wrong}).Check(object) == nil {
			t.Errorf("%s matches %v", path, values.wrong)
		}
	}
}

func TestRunCleansUpAfterAFailure(t *testing.T) {
	var order []string
	err := harness.Run(func(t harness.T) {
		t.Cleanup(func() { order = append(order, "first") })
		t.Cleanup(func() { order = append(order, "second") })
		t.Fatalf("no luck")
	})
	if err == nil || err.Error() != "no luck" || strings.Join(order, " ") != "second first" {
		t.Errorf("got %v after the clean-ups %q", err, order)
	}
}
