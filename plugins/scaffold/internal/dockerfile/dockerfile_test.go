package dockerfile

import (
	"strings"
	"testing"
)

func TestConvert(t *testing.T) {
	const (
		image  = "example.com/skeg:v9"
		stock  = "FROM example.com/helm-operator:v1\n"
		copied = "\n# Skeg's programs, with a link in place of helm-operator.\nCOPY --from=" + image + " /usr/local/bin/ /usr/local/bin/\n"
		source = "FROM golang AS build\nRUN go build ./cmd/helm-operator\nFROM ubi\nCOPY --from=build /src/helm-operator /app/\n"
	)
	for name, c := range map[string]struct{ before, after, warning string }{
		"only the base changes":  {stock + "# RUN nothing\nCOPY a b\n", "FROM " + image + "\n# RUN nothing\nCOPY a b\n", ""},
		"flags and a stage name": {"from --platform=linux/amd64 a.example:5000/helm-operator:${V} AS base\nFROM base\n", "from --platform=linux/amd64 " + image + " AS base\nFROM base\n", ""},
		"an argument":            {"ARG BASE=\"a.example/ose-helm-rhel9-operator@sha256:abc\"\nFROM ${BASE}\n", "ARG BASE=\"" + image + "\"\nFROM ${BASE}\n", ""},
		"an earlier stage runs":  {"FROM alpine AS get\nRUN wget chart\n" + stock, "FROM alpine AS get\nRUN wget chart\nFROM " + image + "\n", ""},
		"a step runs":            {stock + "run \\\n  microdnf update", stock + "run \\\n  microdnf update\n" + copied, "keeps its base"},
		"in a stage before":      {"FROM helm-operator AS a\nRUN true\nFROM a\n", "FROM helm-operator AS a\nRUN true\nFROM a\n" + copied, "keeps its base"},
		"a shell starts it":      {stock + "ENTRYPOINT helm-operator run\n", stock + "ENTRYPOINT /usr/local/bin/helm-operator run\n" + copied, "keeps its base"},
		"from source": {source + `ENTRYPOINT ["/app/helm-operator", \` + "\n" + `  "run"]` + "\nUSER 1\n",
			source + `ENTRYPOINT ["/usr/local/bin/helm-operator", \` + "\n" + `  "run"]` + "\nUSER 1\n" + copied, "can go"},
		"under another name":          {source + `ENTRYPOINT ["/manager", "run"]`, source + `ENTRYPOINT ["/usr/local/bin/helm-operator", "run"]` + "\n" + copied, "can go"},
		"a wrapper":                   {stock + `ENTRYPOINT ["/start.sh"]`, stock + `ENTRYPOINT ["/start.sh"]` + "\n" + copied, "line 2 of the Dockerfile starts a program of your own"},
		"a script with its arguments": {stock + `ENTRYPOINT ["/start.sh", "run"]`, stock + `ENTRYPOINT ["/start.sh", "run"]` + "\n" + copied, "a program of your own"},
		"a script in its directory":   {stock + `ENTRYPOINT ["/helm-operator/go"]`, stock + `ENTRYPOINT ["/helm-operator/go"]` + "\n" + copied, "a program of your own"},
		"a build on the stock base":   {stock + "COPY mine /usr/local/bin/helm-operator\n", stock + "COPY mine /usr/local/bin/helm-operator\n" + copied, "can go"},
		"an unknown base": {"FROM ours:1\n", "FROM ours:1\n" + copied + `ENTRYPOINT ["/usr/local/bin/helm-operator", "run", "--watches-file=./watches.yaml"]` + "\n",
			"had no ENTRYPOINT"},
	} {
		got, warnings, err := Convert(c.before, image)
		if err != nil || got != c.after || !strings.Contains(strings.Join(warnings, "\n"), c.warning) || (warnings == nil) != (c.warning == "") {
			t.Errorf("%s: got %v, %q and:\n%s", name, err, warnings, got)
		}
		if again, _, _ := Convert(got, image); again != got {
			t.Errorf("%s: a second run gives:\n%s", name, again)
		}
	}
	if _, _, err := Convert("COPY a b", image); err == nil {
		t.Error("a file with no FROM was converted")
	}
}
