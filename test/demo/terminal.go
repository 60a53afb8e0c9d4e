package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	"golang.org/x/term"

	"github.com/skeg-operator/skeg/test/harness"
)

// terminal runs commands and shows them as a person would have typed them.
type terminal struct {
	t harness.T
	*harness.Namespace
}

func (s terminal) kubectl(args ...string) {
	typed := "$ kubectl"
	for _, arg := range args {
		typed += " " + quote(arg)
	}
	fmt.Println(typed)
	printOutput(s.Kubectl(args...))
}

// skeg runs a command in the operator's project, and expects an exit status.
func (s terminal) skeg(operator *harness.Operator, status int, args ...string) {
	fmt.Println("$ skeg", strings.Join(args, " "))
	command := exec.CommandContext(s.t.Context(), operator.Program, args...)
	command.Dir, command.Env = filepath.Dir(operator.WatchesFile), []string{"KUBECONFIG=" + operator.User.Kubeconfig, "TMPDIR=" + operator.TempDir}
	output, err := command.CombinedOutput()
	printOutput(string(output))
	if command.ProcessState.ExitCode() != status {
		s.t.Fatalf("unexpected outcome: %v", err)
	}
}

func printOutput(text string) {
	fmt.Println("  " + strings.ReplaceAll(strings.TrimRight(text, "\n"), "\n", "\n  "))
}

func (s terminal) showWebsite() {
	s.ExpectCondition(website, "Drifted", "False", "InSync")
	s.ExpectCondition(website, "Ready", "True", "")
	s.kubectl("get", "websites")
}

// play makes the act's edits, and reports what it then reads from the cluster.
func (s terminal) play(a act) {
	value := func(e edit) any { return harness.Field(s.Get(e.object), e.path) }
	before := make([]any, len(a.edits))
	for i, e := range a.edits {
		before[i] = value(e)
		s.kubectl(e.kubectl...)
		if e.reverted {
			s.Expect(e.object, harness.Fields{e.path: before[i]})
		}
	}
	for i, e := range a.edits {
		was, is := show(before[i]), show(value(e))
		switch {
		case (was == is) != e.reverted:
			s.t.Fatalf("unexpected outcome: %s was %s and is %s", e.name, was, is)
		case e.reverted:
			fmt.Printf("%s %s: %s again\n", styled("32", "=> reverted"), e.name, is)
		default:
			fmt.Printf("%s %s: %s, in place of %s\n", styled("33", "=> left    "), e.name, is, was)
		}
	}
}

func show(value any) string {
	if value == nil {
		return "absent"
	}
	return harness.JSON(value)
}

func heading(text string) { fmt.Printf("\n%s\n", styled("1", "# "+text)) }

func styled(code, text string) string {
	if os.Getenv("NO_COLOR") != "" || !term.IsTerminal(int(os.Stdout.Fd())) {
		return text
	}
	return "\x1b[" + code + "m" + text + "\x1b[0m"
}

var plainWord = regexp.MustCompile(`^[\w./:=,-]+$`)

// quote makes text one word for a POSIX shell.
func quote(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
