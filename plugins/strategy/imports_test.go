package strategy_test

import (
	"os/exec"
	"regexp"
	"strings"
	"testing"
)

func TestTheSDKAndItsTestKitStayLight(t *testing.T) {
	out, err := exec.CommandContext(t.Context(), "go", "list", "-deps", ".", "../strategytest").CombinedOutput()
	if err != nil || !strings.Contains(string(out), "go-plugin") {
		t.Fatalf("%v: %s", err, out)
	}
	heavy := regexp.MustCompile(`(?m)^(helm\.sh|k8s\.io|sigs\.k8s\.io/controller-runtime|github\.com/prometheus)/.*`)
	if found := heavy.FindAllString(string(out), -1); len(found) > 0 {
		t.Errorf("they link %v", found)
	}
}
