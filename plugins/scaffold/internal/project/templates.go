package project

import (
	"embed"
	"fmt"
	"io/fs"
	"strings"
	"text/template"

	"sigs.k8s.io/yaml"
)

// templateFiles holds whole directories for `init` (base, then helm or hybrid), and parts.
//
//go:embed templates
var templateFiles embed.FS

// render executes one of templateFiles. They are fixed, and all run by the tests, so an error is a bug.
func render(name string, data any) string {
	functions := template.FuncMap{"text": text, "indent": indent, "part": part}
	parts := template.Must(template.New("").Funcs(functions).ParseFS(templateFiles, "templates/parts/*"))
	source, err := templateFiles.ReadFile(name)
	var result strings.Builder
	if err == nil {
		err = template.Must(parts.New(name).Parse(string(source))).Execute(&result, data)
	}
	if err != nil {
		panic(fmt.Sprintf("template %s: %v", name, err))
	}
	return result.String()
}

func part(name string, data any) string {
	return render("templates/parts/"+name+".tmpl", data)
}

// createAll renders a directory of templates into the project's root.
func (p *Project) createAll(dir string, data any) error {
	root := "templates/" + dir
	return fs.WalkDir(templateFiles, root, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			p.create(strings.TrimSuffix(strings.TrimPrefix(name, root+"/"), ".tmpl"), []byte(render(name, data)))
		}
		return err
	})
}

// text writes a string as a YAML scalar on one line, in quotes only if it needs them.
func text(value string) string {
	if encoded, err := yaml.Marshal(value); err == nil && string(encoded) == value+"\n" && !strings.Contains(value, "\n") {
		return value
	}
	return fmt.Sprintf("%+q", value)
}

func indent(width int, lines string) string {
	var result strings.Builder
	for line := range strings.Lines(lines) {
		result.WriteString(strings.Repeat(" ", width) + line)
	}
	return result.String()
}
