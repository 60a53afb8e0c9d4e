package ship

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/skeg-operator/skeg/test/harness"
	"github.com/skeg-operator/skeg/test/ship/node"
	"github.com/skeg-operator/skeg/test/ship/sample"
)

func TestTheManualEndsAFightWithAnAutoscaler(t *testing.T) {
	system := cluster.Namespace(t)
	deployment := deployCSV(t, system, system.Name)
	kubelet := node.Start(t, cluster, image)
	kubelet.Running(t, image)
	sample.Install(t, system)

	_, section, _ := strings.Cut(sample.Read(t, "docs/olm.md"), "## End a fight")
	section, _, _ = strings.Cut(section, "\n## ")
	user, err := cluster.InNamespace(cluster.Admin, system.Name)
	harness.Must(t, err)
	local := strings.NewReplacer("skeg-system", system.Name, "kubectl wait", "kubectl wait --timeout="+harness.Patience.String())
	for _, block := range regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllStringSubmatch(section, -1) {
		sample.Run(t, t.TempDir(), "env", "KUBECONFIG="+user.Kubeconfig, "HOME="+t.TempDir(),
			"PATH="+filepath.Dir(cluster.Programs.Kubectl)+string(os.PathListSeparator)+os.Getenv("PATH"), "sh", "-ec", local.Replace(block[1]))
	}
	const web = "/spec/template/spec/containers/[name=web]"
	declared := harness.Field(system.Get(sample.Deployment), web+"/image")
	system.Edit(sample.Deployment, `{spec: {template: {spec: {containers: [{name: web, image: edited}]}}}}`)
	system.Expect(sample.Deployment, harness.Fields{web + "/image": declared, web + "/resources/requests/memory": "30Mi"})

	sample.Uninstall(system)
	system.Delete(deployment)
	kubelet.ExpectIdle(t)
}
