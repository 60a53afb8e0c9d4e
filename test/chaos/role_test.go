package chaos

import (
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/skeg-operator/skeg/test/harness"
)

// operatorRole is what the manual asks for, for the two charts. It is far from an admin's.
func operatorRole() []rbacv1.PolicyRule {
	const manage = "get list watch create update patch delete"
	allow := func(verbs, group, resources string) rbacv1.PolicyRule {
		return rbacv1.PolicyRule{Verbs: strings.Fields(verbs), APIGroups: []string{group}, Resources: strings.Fields(resources)}
	}
	return []rbacv1.PolicyRule{
		allow("get list watch patch", harness.Group, "ledgers twins vaults"),
		allow("patch", harness.Group, "ledgers/status twins/status vaults/status"),
		allow("update", harness.Group, "ledgers/finalizers twins/finalizers vaults/finalizers"),
		allow(manage, harness.Group, "receipts"),
		allow(manage, "", "secrets configmaps persistentvolumeclaims"),
		allow(manage, "apps", "deployments statefulsets"),
		allow(manage, rbacv1.GroupName, "clusterroles"),
		allow("get list watch create delete", "", "pods"),
		allow("list watch create", "", "events"),
		allow("get list watch", "storage.k8s.io", "storageclasses"),
		allow("list watch", "autoscaling", "horizontalpodautoscalers"),
		allow("list watch", "apiextensions.k8s.io", "customresourcedefinitions"),
		allow("list watch", "apiregistration.k8s.io", "apiservices"),
		allow("get create update", "coordination.k8s.io", "leases"),
	}
}
