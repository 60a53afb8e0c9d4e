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
	// Source is the code, or else the manual, of the controller that writes the field.
	Source string
	// outlivesChart keeps the live value through an upgrade that stops rendering the field.
	outlivesChart bool
	pattern       pointer.Pattern
}

var (
	webhookKinds    = []string{"MutatingWebhookConfiguration.admissionregistration.k8s.io", "ValidatingWebhookConfiguration.admissionregistration.k8s.io"}
	virtualServices = []string{"VirtualService.networking.istio.io"}
	ingresses       = []string{"Ingress.networking.k8s.io"}
	knativeClaim    = both(setBy("webhook"), leftOut)
	rolloutsClaim   = both(claimed("argo-rollouts.argoproj.io/managed-by-rollouts"), leftOut)
	enforcerClaim   = both(setBy("admissionsenforcer"), leftOut)
)

// countPath stands for the field that a kind's `scale` subresource writes. That is this very field in most kinds.
const countPath = "/spec/replicas"

// CoOwners is the table of co-owned fields. It names fields and not just managers, since
// one manager does several things: kubectl-rollout restarts, but also pauses.
var CoOwners = parsed([]CoOwner{
	{Path: countPath, When: autoscaled, outlivesChart: true,
		Reason: "The autoscaler sets the count.",
		Source: "kubernetes/kubernetes: pkg/controller/podautoscaler/horizontal.go"},
	{Path: countPath, When: leftOut, outlivesChart: true,
		Reason: "Leaving it out is how a chart lets others scale.",
		Source: "https://kubernetes.io/docs/concepts/workloads/controllers/deployment/#replicas"},
	{Path: countPath, When: scaledBy("keda"), outlivesChart: true,
		Reason: "KEDA scales from zero itself, and deletes its autoscaler while it is paused.",
		Source: "kedacore/keda: pkg/scaling/executor/scale_scaledobjects.go"},
	{Path: countPath, When: parked, outlivesChart: true,
		Reason: "KEDA is paused, and has deleted its autoscaler.",
		Source: "kedacore/keda: controllers/keda/scaledobject_controller.go"},
	{Kinds: []string{"Deployment.apps"}, Path: "/spec/replicas", When: setBy("flagger"), outlivesChart: true,
		Reason: "Flagger parks its target at zero between two analyses.",
		Source: "fluxcd/flagger: pkg/canary/deployment_controller.go"},
	{Kinds: []string{"DaemonSet.apps"}, Path: "/spec/template/spec/nodeSelector/flagger.app~1scale-to-zero", When: setBy("flagger"),
		Reason: "That is how Flagger parks a DaemonSet.",
		Source: "fluxcd/flagger: pkg/canary/daemonset_controller.go"},
	{Kinds: []string{"Deployment.apps"}, Path: "/spec/replicas", When: setBy("rollouts-controller"), outlivesChart: true,
		Reason: "Argo Rollouts scales down the Deployment that a Rollout takes its pods from.",
		Source: "argoproj/argo-rollouts: rollout/scale_utils.go"},

	{Path: "/spec/template/metadata/annotations/kubectl.kubernetes.io~1restartedAt", When: leftOut,
		Reason: "`kubectl rollout restart` sets it; removing it would restart the pods again.",
		Source: "kubernetes/kubectl: pkg/polymorphichelpers/objectrestarter.go"},
	{Path: "/spec/template/metadata/annotations/cattle.io~1timestamp", When: leftOut,
		Reason: "Rancher redeploys in the same way.",
		Source: "rancher/dashboard: shell/dialog/RedeployWorkloadDialog.vue"},
	{Path: "/spec/template/metadata/annotations/reloader.stakater.com~1last-reloaded-from", When: both(setBy("Reloader"), leftOut),
		Reason: "Reloader restarts pods with it.",
		Source: "stakater/Reloader: internal/pkg/handler/upgrade.go"},
	{Path: "/spec/template/spec/containers/*/env/*", When: both(reloaderVariable, setBy("Reloader")),
		Reason: "That is Reloader's other way to restart pods.",
		Source: "stakater/Reloader: internal/pkg/handler/upgrade.go"},
	{Kinds: []string{"Deployment.apps"}, Path: "/spec/paused", When: claimed("deployment.reloader.stakater.com/paused-at"),
		Reason: "Reloader pauses a Deployment to gather several changes into one restart.",
		Source: "stakater/Reloader: internal/pkg/handler/pause_deployment.go"},
	{Kinds: []string{"Rollout.argoproj.io"}, Path: "/spec/restartAt", When: leftOut,
		Reason: "This is how a Rollout is restarted.",
		Source: "argoproj/argo-rollouts: pkg/kubectl-argo-rollouts/cmd/restart/restart.go"},
	{Kinds: []string{"Deployment.apps"}, Path: "/metadata/annotations/deployment.kubernetes.io~1revision", When: always,
		Reason: "The deployment controller counts in it. A chart has it by being exported from a cluster.",
		Source: "kubernetes/kubernetes: pkg/controller/deployment/util/deployment_util.go"},

	{Path: "/spec/template/spec/containers/*/image", When: triggered,
		Reason: "OpenShift sets it from an image stream.",
		Source: "openshift/library-go: pkg/image/trigger/annotations.go"},
	{Path: "/spec/template/spec/initContainers/*/image", When: triggered,
		Reason: "OpenShift sets it from an image stream.",
		Source: "openshift/library-go: pkg/image/trigger/annotations.go"},
	{Kinds: []string{"CronJob.batch"}, Path: "/spec/jobTemplate/spec/template/spec/*/*/image", When: triggered,
		Reason: "OpenShift sets it from an image stream.",
		Source: "openshift/library-go: pkg/image/trigger/annotations.go"},
	{Kinds: []string{"Job.batch"}, Path: "/spec/ttlSecondsAfterFinished", When: leftOut,
		Reason: "A policy gives Jobs a time to live.",
		Source: "kyverno/policies: other/add-ttl-jobs/add-ttl-jobs.yaml"},

	{Kinds: []string{"Service"}, Path: "/spec/selector/rollouts-pod-template-hash", When: rolloutsClaim,
		Reason: "Argo Rollouts steers traffic with it.",
		Source: "argoproj/argo-rollouts: rollout/service.go"},
	{Kinds: []string{"DestinationRule.networking.istio.io"}, Path: "/spec/subsets/*/labels/rollouts-pod-template-hash", When: rolloutsClaim,
		Reason: "Argo Rollouts steers traffic with it.",
		Source: "argoproj/argo-rollouts: rollout/trafficrouting/istio/istio.go"},
	{Kinds: virtualServices, Path: "/spec/*/*/route/*/weight", When: setBy("rollouts-controller"),
		Reason: "Argo Rollouts shifts traffic with it.",
		Source: "argoproj/argo-rollouts: rollout/trafficrouting/istio/istio.go"},
	{Kinds: virtualServices, Path: "/spec/http/*", When: both(setBy("rollouts-controller"), leftOut),
		Reason: "Argo Rollouts adds routes for headers and mirrors.",
		Source: "argoproj/argo-rollouts: rollout/trafficrouting/istio/istio.go"},
	{Kinds: []string{"HTTPRoute.gateway.networking.k8s.io"}, Path: "/spec/rules/*/backendRefs/*/weight", When: setBy("gatewayAPI"),
		Reason: "Argo Rollouts' plugin shifts traffic with it.",
		Source: "argoproj-labs/rollouts-plugin-trafficrouter-gatewayapi: pkg/plugin/httproute.go"},
	{Kinds: []string{"Service"}, Path: "/spec/selector", When: setBy("flagger"),
		Reason: "Flagger points the Service at its primary pods.",
		Source: "fluxcd/flagger: pkg/router/kubernetes_default.go"},
	{Kinds: []string{"Service"}, Path: "/spec/ports", When: setBy("flagger"),
		Reason: "Flagger gives the Service the ports of its Canary.",
		Source: "fluxcd/flagger: pkg/router/kubernetes_default.go"},
	{Kinds: ingresses, Path: "/spec/rules/*/http/paths/*", When: both(setBy("cert-manager-challenges"), challenge),
		Reason: "cert-manager answers a challenge there.",
		Source: "cert-manager/cert-manager: pkg/issuer/acme/http/ingress.go"},
	{Kinds: ingresses, Path: "/spec/rules/*", When: both(setBy("cert-manager-challenges"), challenge),
		Reason: "cert-manager adds a rule for a host that has none.",
		Source: "cert-manager/cert-manager: pkg/issuer/acme/http/ingress.go"},
	{Kinds: []string{"Service"}, Path: "/spec/loadBalancerIP", When: placeholder,
		Reason: "A load balancer's controller fills it in.",
		Source: "kube-vip/kube-vip-cloud-provider: pkg/provider/loadBalancer.go"},
	{Kinds: []string{"Endpoints"}, Path: "/subsets", When: leftEmpty,
		Reason: "A controller, or the database's leader, fills them in.",
		Source: "patroni/patroni: patroni/dcs/kubernetes.py"},

	{Kinds: []string{"PersistentVolumeClaim"}, Path: "/spec/volumeName", When: leftEmpty,
		Reason: "The volume controller binds the claim.",
		Source: "kubernetes/kubernetes: pkg/controller/volume/persistentvolume/pv_controller.go"},
	{Kinds: []string{"PersistentVolumeClaim"}, Path: "/spec/storageClassName", When: leftOut,
		Reason: "The default class is filled in, also later.",
		Source: "kubernetes/kubernetes: pkg/controller/volume/persistentvolume/pv_controller.go"},
	{Kinds: []string{"PersistentVolume"}, Path: "/spec/claimRef/*", When: leftEmpty,
		Reason: "The volume controller binds the volume.",
		Source: "kubernetes/component-helpers: storage/volume/pv_helpers.go"},
	{Kinds: []string{"ClusterRole.rbac.authorization.k8s.io"}, Path: "/rules", When: aggregated,
		Reason: "The aggregation controller writes the rules.",
		Source: "kubernetes/kubernetes: pkg/controller/clusterroleaggregation/clusterroleaggregation_controller.go"},

	{Kinds: webhookKinds, Path: "/webhooks/*/namespaceSelector/matchExpressions/[key=kubernetes.azure.com~1managedby]", When: enforcerClaim,
		Reason: "AKS keeps webhooks out of its own namespaces.",
		Source: "https://learn.microsoft.com/en-us/azure/aks/faq"},
	{Kinds: webhookKinds, Path: "/webhooks/*/namespaceSelector/matchExpressions/[key=control-plane]", When: enforcerClaim,
		Reason: "AKS keeps webhooks out of its own namespaces.",
		Source: "https://learn.microsoft.com/en-us/azure/aks/faq"},
	{Kinds: webhookKinds, Path: "/webhooks/*/namespaceSelector/matchExpressions/[key=webhooks.knative.dev~1exclude]", When: knativeClaim,
		Reason: "Knative's webhook lets namespaces opt out.",
		Source: "knative/pkg: webhook/resourcesemantics/validation/reconcile_config.go"},
	{Kinds: webhookKinds, Path: "/webhooks/*/rules", When: both(setBy("webhook"), leftEmpty),
		Reason: "Knative's webhook registers its own kinds.",
		Source: "knative/pkg: webhook/resourcesemantics/validation/reconcile_config.go"},
	{Kinds: webhookKinds, Path: "/webhooks/*/clientConfig/service/path", When: knativeClaim,
		Reason: "Knative's webhook registers its own path.",
		Source: "knative/pkg: webhook/resourcesemantics/validation/reconcile_config.go"},
	{Kinds: webhookKinds, Path: "/webhooks/*/failurePolicy", When: setBy("pilot-discovery"),
		Reason: "istiod turns its webhook strict once that works.",
		Source: "istio/istio: pkg/webhooks/validation/controller/controller.go"},
	{Kinds: webhookKinds, Path: "/webhooks/*/failurePolicy", When: setBy("kube-webhook-certgen"),
		Reason: "The Job that makes the certificate turns the webhook strict.",
		Source: "kubernetes/ingress-nginx: images/kube-webhook-certgen/rootfs/pkg/k8s/k8s.go"},
	{Kinds: webhookKinds, Path: "/webhooks/*/clientConfig/caBundle", When: leftEmpty,
		Reason: "A CA injector fills it in; without it the webhook is unreachable.",
		Source: "cert-manager/cert-manager: pkg/controller/cainjector/injectables.go"},
	{Kinds: []string{"CustomResourceDefinition.apiextensions.k8s.io"}, Path: "/spec/conversion/webhook/clientConfig/caBundle", When: leftEmpty,
		Reason: "A CA injector fills it in.",
		Source: "cert-manager/cert-manager: pkg/controller/cainjector/injectables.go"},
	{Kinds: []string{"APIService.apiregistration.k8s.io"}, Path: "/spec/caBundle", When: leftEmpty,
		Reason: "A CA injector fills it in.",
		Source: "cert-manager/cert-manager: pkg/controller/cainjector/injectables.go"},
	{Kinds: []string{"ConfigMap"}, Path: "/data/service-ca.crt", When: both(marked("annotations", "service.beta.openshift.io/inject-cabundle"), leftEmpty),
		Reason: "OpenShift injects its service CA.",
		Source: "openshift/service-ca-operator: pkg/controller/cabundleinjector/configmap.go"},
	{Kinds: []string{"ConfigMap"}, Path: "/data/service-ca.crt", When: both(marked("annotations", "service.alpha.openshift.io/inject-cabundle"), leftEmpty),
		Reason: "OpenShift injects its service CA.",
		Source: "openshift/service-ca-operator: pkg/controller/cabundleinjector/configmap.go"},
	{Kinds: []string{"ConfigMap"}, Path: "/data/ca-bundle.crt", When: both(marked("labels", "config.openshift.io/inject-trusted-cabundle"), leftEmpty),
		Reason: "OpenShift injects the cluster's trusted CAs.",
		Source: "openshift/cluster-network-operator: pkg/controller/configmap_ca_injector/controller.go"},
	{Kinds: []string{"Secret"}, Path: "/data/*", When: blankTLS,
		Reason: "A certificate controller fills it in.",
		Source: "cert-manager/cert-manager: pkg/controller/certificates/issuing/internal/secret.go"},
	{Kinds: []string{"Secret"}, Path: "/data/*", When: both(tokenType, leftEmpty),
		Reason: "The token controller fills it in.",
		Source: "kubernetes/kubernetes: pkg/controller/serviceaccount/tokens_controller.go"},
	{Kinds: []string{"ServiceAccount"}, Path: "/secrets/*", When: leftOut,
		Reason: "OpenShift appends its pull secret.",
		Source: "openshift/openshift-controller-manager: pkg/internalregistry/controllers/service_account_controller.go"},
	{Kinds: []string{"ServiceAccount"}, Path: "/imagePullSecrets/*", When: leftOut,
		Reason: "OpenShift appends its pull secret.",
		Source: "openshift/openshift-controller-manager: pkg/internalregistry/controllers/service_account_controller.go"},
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
		pattern := row.pattern
		if row.Path == countPath && sharing.Count != nil {
			pattern = sharing.Count
		}
		for _, path := range p.View.Expand(pattern) {
			// An item that others insert shifts the chart's own.
			path = fields.ByContent(path, p.View.Live, p.View.Schema)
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
