package generated_test

import (
	"maps"
	"slices"
	"strings"
	"text/template"

	"github.com/Masterminds/sprig/v3"

	"github.com/skeg-operator/skeg/internal/generated"
)

// tester is what testing.T and rapid.T have in common.
type tester interface {
	Helper()
	Fatal(...any)
}

// output is one render of a template.
type output struct {
	// text is what the template printed. It stands for all objects other than Secrets.
	text    string
	secrets map[string]generated.Secret
	draws   generated.Draws
}

func (o output) list() []generated.Secret {
	var secrets []generated.Secret
	for _, id := range slices.Sorted(maps.Keys(o.secrets)) {
		secrets = append(secrets, o.secrets[id])
	}
	return secrets
}

// get returns a key of the Secret that `put` writes to.
func (o output) get(key string) string {
	return o.secrets["ns/main"].Data[key]
}

// set edits that Secret, as a person would.
func (o output) set(key, text string) {
	o.secrets["ns/main"].Data[key] = text
}

// render runs a template, which fills Secrets with `put KEY TEXT` and `putIn NAME KEY TEXT`.
func render(t tester, source string, values any, replay *generated.Replay) output {
	t.Helper()
	secrets := map[string]generated.Secret{}
	putIn := func(name, key, text string) string {
		id := "ns/" + name
		if _, found := secrets[id]; !found {
			secrets[id] = generated.Secret{ID: id, Data: map[string]string{}}
		}
		secrets[id].Data[key] = text
		return ""
	}
	recorder := generated.NewRecorder(replay)
	chart := template.New("chart").Funcs(sprig.TxtFuncMap()).Funcs(recorder.Funcs())
	chart.Funcs(template.FuncMap{
		"putIn": putIn,
		"put":   func(key, text string) string { return putIn("main", key, text) },
		"include": func(name string, values any) (string, error) {
			var text strings.Builder
			err := chart.ExecuteTemplate(&text, name, values)
			return text.String(), err
		},
	})
	if _, err := chart.Parse(source); err != nil {
		t.Fatal(err)
	}
	var text strings.Builder
	if err := chart.Execute(&text, values); err != nil {
		t.Fatal(err)
	}
	return output{text: text.String(), secrets: secrets, draws: recorder.Draws()}
}

// keep renders a template, and returns the replay that would keep the live values.
func keep(t tester, source string, values any, live output) (output, *generated.Replay) {
	t.Helper()
	first := render(t, source, values, nil)
	return first, first.draws.Keep(first.list(), live.secrets, first.text)
}

// upgrade renders a template over live Secrets, as the operator does.
func upgrade(t tester, source string, values any, live output) output {
	t.Helper()
	first, replay := keep(t, source, values, live)
	if replay == nil {
		return first
	}
	second := render(t, source, values, replay)
	if err := replay.Check(second.list()); err != nil {
		t.Fatal(err)
	}
	return second
}

// asFile returns a template that puts the result of another in the key "file".
func asFile(source string) string {
	return `{{ define "file" }}` + source + `{{ end }}{{ include "file" . | put "file" }}`
}
