package object

import (
	"slices"

	"github.com/skeg-operator/skeg/internal/object/fields"
	"github.com/skeg-operator/skeg/internal/object/pointer"
)

// CoOwner is a field that others legitimately set, so that it is never drift.
type CoOwner struct {
	// Kinds are written Kind.group. None means any kind.
	Kinds []string
	// Path is an `ignore` path.
	Path string
	// When is the sign without which the row does not apply.
	When   Sign
	Reason string
	// outlivesChart keeps the live value through an upgrade that stops rendering the field.
	outlivesChart bool
	pattern       pointer.Pattern
}

var (
	webhookKinds  = []string{"MutatingWebhookConfiguration.admissionregistration.k8s.io", "ValidatingWebhookConfiguration.admissionregistration.k8s.io"}
	rolloutsClaim = both(claimed("argo-rollouts.argoproj.io/managed-by-rollouts"), leftOut)
	enforcerClaim = both(setBy("admissionsenforcer"), leftOut)
)

// CoOwners is the table of co-owned fields. It names fields and not just managers, since
// one manager does several things: kubectl-rollout restarts, but also pauses.
var CoOwners = parsed([]CoOwner{
	{Path: "/spec/replicas", When: autoscaled, outlivesChart: true,
		Reason: "The autoscaler sets the count."},
	{Path: "/spec/replicas", When: leftOut, outlivesChart: true,
		Reason: "Leaving it out is how a chart lets others scale."},
	{Path: "/spec/replicas", When: scaledBy("keda"), outlivesChart: true,
		Reason: "KEDA scales from zero itself, and deletes its autoscaler while it is paused."},
	{Path: "/spec/replicas", When: parked, outlivesChart: true,
		Reason: "KEDA is paused at zero. The API server names no manager for a zero that is set through `scale`."},
	{Kinds: []string{"Deployment.apps"}, Path: "/spec/replicas", When: setBy("rollouts-controller"), outlivesChart: true,
		Reason: "Argo Rollouts scales down the Deployment that a Rollout takes its pods from."},

	{Path: "/spec/template/metadata/annotations/kubectl.kubernetes.io~1restartedAt", When: leftOut,
		Reason: "`kubectl rollout restart` sets it; removing it would restart the pods again."},
	{Path: "/spec/template/metadata/annotations/cattle.io~1timestamp", When: leftOut,
		Reason: "Rancher redeploys in the same way."},
	{Path: "/spec/template/metadata/annotations/reloader.stakater.com~1last-reloaded-from", When: both(setBy("Reloader"), leftOut),
		Reason: "Reloader restarts pods with it."},
	{Path: "/spec/template/spec/containers/*/env/*", When: both(reloaderVariable, setBy("Reloader")),
		Reason: "That is Reloader's other way to restart pods."},
	{Kinds: []string{"Deployment.apps"}, Path: "/spec/paused", When: claimed("deployment.reloader.stakater.com/paused-at"),
		Reason: "Reloader pauses a Deployment to gather several changes into one restart."},
	{Kinds: []string{"Rollout.argoproj.io"}, Path: "/spec/restartAt", When: leftOut,
		Reason: "This is how a Rollout is restarted."},
	{Kinds: []string{"Deployment.apps"}, Path: "/metadata/annotations/deployment.kubernetes.io~1revision", When: always,
		Reason: "The deployment controller counts in it. A chart has it by being exported from a cluster."},

	{Path: "/spec/template/spec/containers/*/image", When: triggered,
		Reason: "OpenShift sets it from an image stream."},
	{Path: "/spec/template/spec/initContainers/*/image", When: triggered,
		Reason: "OpenShift sets it from an image stream."},
	{Kinds: []string{"CronJob.batch"}, Path: "/spec/jobTemplate/spec/template/spec/*/*/image", When: triggered,
		Reason: "OpenShift sets it from an image stream."},
	{Kinds: []string{"Job.batch"}, Path: "/spec/ttlSecondsAfterFinished", When: leftOut,
		Reason: "A policy gives Jobs a time to live."},

	{Kinds: []string{"Service"}, Path: "/spec/selector/rollouts-pod-template-hash", When: rolloutsClaim,
		Reason: "Argo Rollouts steers traffic with it."},
	{Kinds: []string{"DestinationRule.networking.istio.io"}, Path: "/spec/subsets/*/labels/rollouts-pod-template-hash", When: rolloutsClaim,
		Reason: "Argo Rollouts steers traffic with it."},
	{Kinds: []string{"Service"}, Path: "/spec/loadBalancerIP", When: placeholder,
		Reason: "A load balancer's controller fills it in."},
	{Kinds: []string{"Endpoints"}, Path: "/subsets", When: leftEmpty,
		Reason: "A controller, or the database's leader, fills them in."},

	{Kinds: []string{"PersistentVolumeClaim"}, Path: "/spec/volumeName", When: leftEmpty,
		Reason: "The volume controller binds the claim."},
	{Kinds: []string{"PersistentVolumeClaim"}, Path: "/spec/storageClassName", When: leftOut,
		Reason: "The default class is filled in, also later."},
	{Kinds: []string{"PersistentVolume"}, Path: "/spec/claimRef/*", When: leftEmpty,
		Reason: "The volume controller binds the volume."},
	{Kinds: []string{"ClusterRole.rbac.authorization.k8s.io"}, Path: "/rules", When: aggregated,
		Reason: "The aggregation controller writes the rules."},

	{Kinds: webhookKinds, Path: "/webhooks/*/namespaceSelector/matchExpressions/[key=kubernetes.azure.com~1managedby]", When: enforcerClaim,
		Reason: "AKS keeps webhooks out of its own namespaces."},
	{Kinds: webhookKinds, Path: "/webhooks/*/namespaceSelector/matchExpressions/[key=control-plane]", When: enforcerClaim,
		Reason: "AKS keeps webhooks out of its own namespaces."},
	{Kinds: webhookKinds, Path: "/webhooks/*/clientConfig/caBundle", When: leftEmpty,
		Reason: "A CA injector fills it in; without it the webhook is unreachable."},
	{Kinds: []string{"CustomResourceDefinition.apiextensions.k8s.io"}, Path: "/spec/conversion/webhook/clientConfig/caBundle", When: leftEmpty,
		Reason: "A CA injector fills it in."},
	{Kinds: []string{"APIService.apiregistration.k8s.io"}, Path: "/spec/caBundle", When: leftEmpty,
		Reason: "A CA injector fills it in."},
	{Kinds: []string{"ConfigMap"}, Path: "/data/service-ca.crt", When: both(marked("annotations", "service.beta.openshift.io/inject-cabundle"), leftEmpty),
		Reason: "OpenShift injects its service CA."},
	{Kinds: []string{"ConfigMap"}, Path: "/data/ca-bundle.crt", When: both(marked("labels", "config.openshift.io/inject-trusted-cabundle"), leftEmpty),
		Reason: "OpenShift injects the cluster's trusted CAs."},
	{Kinds: []string{"Secret"}, Path: "/data/*", When: blankTLS,
		Reason: "A certificate controller fills it in."},
	{Kinds: []string{"Secret"}, Path: "/data/*", When: both(tokenType, leftEmpty),
		Reason: "The token controller fills it in."},
	{Kinds: []string{"ServiceAccount"}, Path: "/secrets/*", When: leftOut,
		Reason: "The platform appends tokens."},
	{Kinds: []string{"ServiceAccount"}, Path: "/imagePullSecrets/*", When: leftOut,
		Reason: "The platform appends pull secrets."},
})

func parsed(rows []CoOwner) []CoOwner {
	for i := range rows {
		rows[i].pattern = pointer.MustParse(rows[i].Path)
	}
	return rows
}

// coOwned returns the fields for which a row holds, and notes those that outlive the chart's value.
func (p *Pair) coOwned(sharing Sharing) []fields.Path {
	var paths []fields.Path
	kind := p.Ref.GroupKind().String()
	for i := range CoOwners {
		row := &CoOwners[i]
		if len(row.Kinds) > 0 && !slices.Contains(row.Kinds, kind) {
			continue
		}
		for _, path := range p.View.Expand(row.pattern) {
			if !row.When.holds(field{p, path, sharing}) {
				continue
			}
			paths = append(paths, path)
			if row.outlivesChart {
				p.lasting = append(p.lasting, path)
			}
		}
	}
	return paths
}
