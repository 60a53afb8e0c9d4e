// Package dockerfile makes the image of a Helm operator run Skeg. It changes single words, and adds lines at the end.
package dockerfile

import (
	"errors"
	"fmt"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/moby/buildkit/frontend/dockerfile/parser"
)

const (
	programs = "/usr/local/bin/"
	// operator is where the stock image has its program, and Skeg's a link to its own.
	operator = programs + "helm-operator"
)

var (
	// stockImage matches the image of helm-operator, or of a vendor's build of it.
	stockImage = regexp.MustCompile(`(?:^|/)(?:ose-)?helm(?:-rhel\d+)?-operator(?:[:@]|$)`)
	// startsOperator matches a call of helm-operator, or of any program with its arguments. One of the groups is the program.
	startsOperator = regexp.MustCompile(`([^\s"'\[]*helm-operator)(?:["'\s]|$)|([^\s"'\[]+)(?:"\s*,\s*"|\s+)run\b`)
)

// file is a parsed Dockerfile, as far as it bears on the final image.
type file struct {
	lines []string
	// base is the image that the last stage starts from, through any earlier stages. It is named by origin, a FROM or an ARG.
	base   string
	origin *parser.Node
	// steps are the instructions that lead from there to the final image, and others those of all other stages.
	steps, others []*parser.Node
}

func is(node *parser.Node, instructions ...string) bool {
	return slices.Contains(instructions, strings.ToUpper(node.Value))
}

func words(node *parser.Node) []string {
	var all []string
	for next := node.Next; next != nil; next = next.Next {
		all = append(all, next.Value)
	}
	return all
}

func parse(text string) (*file, error) {
	parsed, err := parser.Parse(strings.NewReader(text))
	if err != nil {
		return nil, err
	}
	f := &file{lines: slices.Collect(strings.Lines(text))}
	stages, arguments := map[string]*file{}, map[string]*parser.Node{}
	var stage *file
	for _, node := range parsed.AST.Children {
		given := words(node)
		switch {
		case is(node, "FROM") && len(given) > 0:
			stage = startStage(node, given[0], arguments, stages)
			if len(given) == 3 {
				stages[strings.ToLower(given[2])] = stage
			}
		case stage != nil:
			stage.steps, f.others = append(stage.steps, node), append(f.others, node)
		case is(node, "ARG") && len(given) > 0:
			name, _, _ := strings.Cut(given[0], "=")
			arguments[name] = node
		}
	}
	if stage == nil {
		return nil, errors.New("it has no FROM")
	}
	f.base, f.origin, f.steps = stage.base, stage.origin, stage.steps
	f.others = slices.DeleteFunc(f.others, func(node *parser.Node) bool { return slices.Contains(f.steps, node) })
	return f, nil
}

func startStage(from *parser.Node, image string, arguments map[string]*parser.Node, stages map[string]*file) *file {
	if earlier := stages[strings.ToLower(image)]; earlier != nil {
		return &file{base: earlier.base, origin: earlier.origin, steps: slices.Clone(earlier.steps)}
	}
	// An argument stands for the whole image if nothing is left without it.
	if argument := arguments[strings.Trim(image, "${}")]; argument != nil && os.Expand(image, func(string) string { return "" }) == "" {
		_, value, _ := strings.Cut(words(argument)[0], "=")
		return &file{base: strings.Trim(value, `"'`), origin: argument}
	}
	return &file{base: image, origin: from}
}

// edit changes the text of an instruction, which may take several lines.
func (f *file) edit(node *parser.Node, change func(string) string) {
	lines := f.lines[node.StartLine-1 : node.EndLine]
	text := change(strings.Join(lines, ""))
	clear(lines)
	lines[0] = text
}

// needsBase reports whether the image needs more of its base than Skeg's has: a shell, or other programs.
func (f *file) needsBase() bool {
	// Another stage may start from the same image, and run something.
	return slices.ContainsFunc(f.others, func(node *parser.Node) bool { return is(node, "RUN") && f.origin.StartLine < node.StartLine }) ||
		slices.ContainsFunc(f.steps, func(node *parser.Node) bool {
			if is(node, "ENTRYPOINT") && node.Attributes["json"] {
				return path.Base(strings.Join(words(node)[:min(len(words(node)), 1)], "")) != path.Base(operator)
			}
			if given := words(node); is(node, "COPY", "ADD") && len(given) > 0 {
				// It would put another build of helm-operator over Skeg.
				return slices.Contains([]string{operator, path.Clean(programs)}, path.Clean(given[len(given)-1]))
			}
			return is(node, "RUN", "SHELL", "HEALTHCHECK", "ENTRYPOINT")
		})
}

// Convert returns a Dockerfile whose image runs Skeg, from the given image, and what its author has to know.
func Convert(text, image string) (converted string, warnings []string, err error) {
	f, err := parse(text)
	if err != nil || strings.Contains(text, image[:strings.LastIndex(image, ":")+1]) {
		return text, nil, err
	}
	isStock := stockImage.MatchString(f.base)
	if isStock && !f.needsBase() {
		f.edit(f.origin, func(line string) string { return strings.Replace(line, f.base, image, 1) })
		return strings.Join(f.lines, ""), nil, nil
	}
	addition := fmt.Sprintf("# Skeg's programs, with a link in place of helm-operator.\nCOPY --from=%s %s %s\n", image, programs, programs)
	warnings = []string{"the Dockerfile keeps its base image, and copies Skeg's programs in; steps that build or fetch helm-operator can go"}
	switch entry, program := f.entryPoint(); {
	case entry == nil && !isStock:
		addition += fmt.Sprintf("ENTRYPOINT [%q, \"run\", \"--watches-file=./watches.yaml\"]\n", operator)
		warnings = append(warnings, "the Dockerfile had no ENTRYPOINT; check that the new one finds watches.yaml")
	case entry == nil:
	case program != "" && path.Ext(program) != ".sh":
		f.edit(entry, func(lines string) string { return strings.Replace(lines, program, operator, 1) })
		if path.Base(program) != path.Base(operator) {
			warnings = append(warnings, fmt.Sprintf("the image now starts %s in place of %s; if that is more than a build of helm-operator, undo this", operator, program))
		}
	default:
		warnings = append(warnings, fmt.Sprintf("line %d of the Dockerfile starts a program of your own: have that run %s, or Skeg does not run", entry.StartLine, operator))
	}
	return appendTo(strings.Join(f.lines, ""), addition), warnings, nil
}

// entryPoint also returns the program in it that is started as helm-operator is, or "".
func (f *file) entryPoint() (*parser.Node, string) {
	for _, instruction := range []string{"ENTRYPOINT", "CMD"} {
		for _, node := range slices.Backward(f.steps) {
			if is(node, instruction) && (instruction == "ENTRYPOINT" || !stockImage.MatchString(f.base)) {
				groups := startsOperator.FindStringSubmatch(node.Original)
				return node, strings.Join(groups[min(len(groups), 1):], "")
			}
		}
	}
	return nil, ""
}

// AddStrategies gives the image of a hybrid operator the built-in strategies.
func AddStrategies(text, image string) string {
	if strings.Contains(text, "skeg-strategy-") {
		return text
	}
	return appendTo(text, fmt.Sprintf("COPY --from=%s %sskeg-strategy-* %s\nENV SKEG_STRATEGY_DIR=%s\n", image, programs, programs, programs))
}

func appendTo(text, lines string) string {
	return strings.TrimRight(text, "\n") + "\n\n" + lines
}
