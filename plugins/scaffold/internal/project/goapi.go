package project

import (
	"errors"
	"fmt"
	"go/format"
	"path"
	"slices"
	"strings"

	"sigs.k8s.io/kubebuilder/v4/pkg/model/resource"

	"github.com/skeg-operator/skeg/plugins/scaffold/internal/yamledit"
)

const (
	mainFile        = "cmd/main.go"
	controllersRole = "controllers_role.yaml"
)

// AddGoAPI adds Go types, a controller, or both. A controller alone is for types that the project has.
func (p *Project) AddGoAPI(res resource.Resource, types, controller bool) error {
	dir, err := p.packageFor(res)
	if err != nil {
		return err
	}
	res.Path = p.Config.GetRepository() + "/" + dir
	exists, err := p.check(res)
	switch {
	case err != nil:
		return err
	case !types && !controller:
		return errors.New("with --resource=false and --controller=false there is nothing to write")
	case types && exists:
		return fmt.Errorf("the API %s exists already; to add only its controller, pass --resource=false", res.Kind)
	case !types && !exists:
		return fmt.Errorf("--resource=false adds a controller to a Go API of this project, and %s is not one", res.Kind)
	}
	// operator-sdk refuses a PROJECT with the newer field, controllers.
	res.Controller = controller
	a := api{Resource: res, Description: res.Kind + " is reconciled by a Go controller.", SampleSpec: "spec:\n  message: hello\n"}
	if types {
		err = errors.Join(p.addTypes(a, "types"), p.addManifests(a))
	} else {
		err = p.Config.UpdateResource(res)
	}
	if err != nil || !controller {
		return err
	}
	return p.addController(a)
}

// packageFor returns api/VERSION, unless another group has that: then api/GROUP/VERSION.
func (p *Project) packageFor(res resource.Resource) (string, error) {
	resources, err := p.Config.GetResources()
	prefix, dir := p.Config.GetRepository()+"/", "api/"+res.Version
	for _, other := range resources {
		if other.Path != "" && other.Group == res.Group && other.Version == res.Version {
			return strings.TrimPrefix(other.Path, prefix), nil
		}
	}
	if slices.ContainsFunc(resources, func(other resource.Resource) bool { return other.Path == prefix+dir }) {
		dir = path.Join("api", res.PackageName(), res.Version)
	}
	return dir, err
}

func (p *Project) addTypes(a api, template string) error {
	dir := strings.TrimPrefix(a.Path, p.Config.GetRepository()+"/")
	deepCopy := dir + "/zz_generated.deepcopy.go"
	for name, template := range map[string]string{dir + "/groupversion_info.go": "groupversion", deepCopy: "deepcopy_header"} {
		if !p.Tree.Exists(name) {
			p.create(name, []byte(part(template, a)))
		}
	}
	p.create(dir+"/"+a.Lower()+"_types.go", []byte(part(template, a)))
	return errors.Join(
		p.Tree.Edit(deepCopy, func(code string) (string, error) { return code + part("deepcopy", a), nil }),
		p.addToMain("imports", fmt.Sprintf("%s %q", a.ImportAlias(), a.Path)),
		p.addToMain("scheme", fmt.Sprintf("utilruntime.Must(%s.AddToScheme(scheme))", a.ImportAlias())),
	)
}

// addChartTypes gives the kind of a chart Go types, and a translator that the manager uses.
func (p *Project) addChartTypes(a api) error {
	s, err := p.settings()
	s.Typed = append(s.Typed, a.Kind)
	p.create("internal/controller/"+a.Lower()+"_chart.go", []byte(part("chart_kind", a)))
	return errors.Join(err, p.Config.EncodePluginConfig(Key, s), p.addTypes(a, "chart_types"),
		p.addToMain("imports", fmt.Sprintf("%q", p.Config.GetRepository()+"/internal/controller")),
		p.addToMain("charts", fmt.Sprintf("charts.Kinds = append(charts.Kinds, controller.%sKind())", a.Kind)),
	)
}

func (p *Project) addController(a api) error {
	p.create("internal/controller/"+a.Lower()+"_controller.go", []byte(part("controller", a)))
	var errs []error
	if !p.Tree.Exists("config/rbac/" + controllersRole) {
		errs = append(errs,
			p.addResource("config/rbac", controllersRole, part("controllers_role", a)),
			p.addResource("config/rbac", "controllers_role_binding.yaml", part("binding", "controllers-role")))
	}
	return errors.Join(append(errs,
		p.Tree.Edit("config/rbac/"+controllersRole, func(role string) (string, error) {
			if strings.Contains(role, a.Plural+"/finalizers") {
				return role, nil
			}
			return yamledit.Append(role, "rules", part("controller_rules", a))
		}),
		p.addToMain("imports", fmt.Sprintf("%q", p.Config.GetRepository()+"/internal/controller")),
		p.addToMain("builder", fmt.Sprintf(
			"if err := (&controller.%sReconciler{Client: mgr.GetClient()}).SetupWithManager(mgr); err != nil {\n\t\treturn err\n\t}", a.Kind)),
	)...)
}

// addToMain puts code before one of kubebuilder's markers, unless it is there already.
func (p *Project) addToMain(place, code string) error {
	marker := "// +kubebuilder:scaffold:" + place
	return p.Tree.Edit(mainFile, func(source string) (string, error) {
		if strings.Contains(source, code) {
			return source, nil
		}
		if !strings.Contains(source, marker) {
			return "", fmt.Errorf("the comment %q, which marks where new code goes, is missing", marker)
		}
		formatted, err := format.Source([]byte(strings.Replace(source, marker, code+"\n"+marker, 1)))
		return string(formatted), err
	})
}
