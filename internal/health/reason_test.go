package health

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"
)

func TestPodReason(t *testing.T) {
	const ofDeployment = "metadata: {labels: {pod-template-hash: abc}, ownerReferences: [{kind: ReplicaSet, name: shop-web-abc, controller: true}]}\n"
	for status, want := range map[string]string{
		"containerStatuses: [{name: web, image: 'web:9', state: {waiting: {reason: ImagePullBackOff}}}]":                 "the container web cannot pull the image web:9",
		"initContainerStatuses: [{name: prepare, state: {waiting: {reason: CrashLoopBackOff}}}]":                         "the container prepare is in a crash loop",
		"containerStatuses: [{name: web, restartCount: 2, lastState: {terminated: {exitCode: 137, reason: OOMKilled}}}]": "OOMKilled, exit code 137",
		"containerStatuses: [{name: web, state: {waiting: {reason: CreateContainerConfigError, message: no such key}}}]": "no such key",
		"conditions: [{type: PodScheduled, status: 'False', message: too little memory}]":                                "cannot be scheduled: too little memory",
		"containerStatuses: [{name: web, state: {waiting: {reason: ContainerCreating}}}]":                                "",
		"containerStatuses: [{name: web, ready: true, restartCount: 2, lastState: {terminated: {exitCode: 1}}}]":         "",
	} {
		var pod corev1.Pod
		if err := yaml.UnmarshalStrict([]byte(ofDeployment+"status: {"+status+"}"), &pod); err != nil {
			t.Fatal(err)
		}
		got := PodReason(&pod)
		if got.Kind != "Deployment" || got.Name != "shop-web" || !strings.Contains(got.Cause, want) || want == "" && got.Cause != "" {
			t.Errorf("%s: got %+v", status, got)
		}
	}
}
