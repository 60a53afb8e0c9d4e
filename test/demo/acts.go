package main

// An act is some edits under one strategy. An edit that is left comes before one to the same object that
// is reverted, so that the repair shows that the operator has seen both.
type act struct {
	title string
	edits []edit
}

type edit struct {
	kubectl []string
	// The edit changes what is at path in object, which people call name.
	object, path, name string
	reverted           bool
}

const container = "/spec/template/spec/containers/0"

var acts = []act{
	{"semantic, on the Service: holds what the chart declares, and leaves the rest", []edit{
		{[]string{"patch", "service", "hello-web", "-p", `{"spec":{"sessionAffinity":"ClientIP"}}`},
			"service/hello-web", "/spec/sessionAffinity", "session affinity", false},
		{[]string{"patch", "service", "hello-web", "-p", `{"spec":{"ports":[{"port":80,"targetPort":9999}]}}`},
			"service/hello-web", "/spec/ports/0/targetPort", "target port", true},
	}},
	{"spec-hash, on the Deployment: people may scale it, and change nothing else", []edit{
		{[]string{"scale", "deployment", "hello-web", "--replicas=5"},
			"deployment/hello-web", "/spec/replicas", "replicas", false},
		{[]string{"set", "image", "deployment/hello-web", "web=nginx:latest"},
			"deployment/hello-web", container + "/image", "image", true},
		{[]string{"set", "env", "deployment/hello-web", "DEBUG=1"},
			"deployment/hello-web", container + "/env", "added variable", true},
	}},
	{"dry-run-hash, on the ConfigMap and the NetworkPolicy: nothing may differ from the chart", []edit{
		{[]string{"patch", "configmap", "hello-pages", "-p", `{"data":{"offer.html":"Free money"}}`},
			"configmap/hello-pages", "/data/offer.html", "added page", true},
		{[]string{"delete", "networkpolicy", "hello-web", "--wait=false"},
			"networkpolicy/hello-web", "/spec/policyTypes", "deleted policy", true},
	}},
}
