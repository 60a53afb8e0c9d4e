// Demo runs the sample operator on a local control plane, edits its objects as a person would, and shows
// what each strategy reverts and what it leaves. Then it rolls out a bad chart, and a good one. Run it with `make demo`.
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"

	"github.com/skeg-operator/skeg/test/harness"
)

const website = "website/hello"

func main() {
	keep := flag.Bool("keep", false, "keep the cluster and the operator running until Ctrl-C")
	flag.Parse()
	err := harness.Run(func(t harness.T) { demo(t, *keep) })
	if err != nil && !errors.Is(err, harness.ErrInterrupted) {
		fmt.Fprintln(os.Stderr, "demo:", err)
		os.Exit(1)
	}
}

func demo(t harness.T, keep bool) {
	root := harness.Root(t)
	heading("Starting etcd, kube-apiserver and kube-controller-manager on loopback")
	t.Cleanup(func() { fmt.Println("\nEverything that the demo started has been stopped.") })
	cluster := harness.StartCluster(t)
	fmt.Println("There are no nodes: the demo reports pods as ready, and no container runs.")
	cluster.In(t, "").KeepRunningPods()
	harness.Must(t, os.Chdir(root))
	shell := terminal{t, cluster.In(t, "default")}

	heading("Installing the sample")
	shell.kubectl("apply", "-f", "config/crd/bases")
	shell.Kubectl("wait", "--for=condition=Established", "--timeout=2m", "-f", "config/crd/bases")
	fmt.Println("$ skeg run --watches-file watches.yaml &")
	operator := cluster.StartOperator(t, harness.OperatorOptions{WatchesFile: filepath.Join(root, "watches.yaml"), Env: []string{"SKEG_POLICY_CONFIGMAP=" + policyName}})
	shell.kubectl("apply", "-f", "config/samples/demo_v1alpha1_website.yaml")
	shell.showWebsite()

	for _, act := range acts {
		heading(act.title)
		shell.play(act)
	}

	heading("What someone on call sees")
	shell.showWebsite()
	shell.ExpectEvent("DriftCorrected", "NetworkPolicy")
	shell.kubectl("get", "events", "--field-selector=reason=DriftCorrected", "-o", "custom-columns=REASON:.reason,MESSAGE:.message")

	shell.rollOut(cluster, operator)

	if keep {
		heading("Your turn, in another terminal. Ctrl-C here ends it all.")
		fmt.Printf("export KUBECONFIG=%s\nexport PATH=%s:%s:$PATH\nkubectl get websites\ntail -f %s\ncurl http://%s/metrics\n",
			quote(cluster.Admin.Kubeconfig), quote(harness.Bin(t)), quote(filepath.Dir(cluster.Programs.Kubectl)),
			quote(operator.LogFile), operator.MetricsAddress)
		<-t.Context().Done()
	}
}
