package expression

import (
	"regexp"
	"strings"

	"github.com/google/cel-go/cel"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apiservercel "k8s.io/apiserver/pkg/cel"
	"k8s.io/utils/ptr"
)

// Schemas gives the OpenAPI schema of each variable by its name.
type Schemas map[string]apiextensionsv1.JSONSchemaProps

// Misfits returns what is sure to go wrong with an expression if its variables have some schemas:
// a field that they cannot have, or an operator that does not take a field's type.
func (e *Expression) Misfits(schemas Schemas) ([]string, error) {
	env := baseEnvironment()
	var declared []*apiservercel.DeclType
	var variables []cel.EnvOption
	for name, schema := range schemas {
		declaration := declare("type_of_"+name, schema)
		declared = append(declared, declaration)
		variables = append(variables, cel.Variable(name, declaration.CelType()))
	}
	provided, err := apiservercel.NewDeclTypeProvider(declared...).EnvOptions(env.CELTypeProvider())
	if err == nil {
		env, err = env.Extend(append(provided, variables...)...)
	}
	if err != nil {
		return nil, err
	}
	_, issues := env.Compile(e.text)
	var misfits []string
	for _, fault := range issues.Errors() {
		// The two results of a condition may differ in type, as may the items of a list. At run time that does no harm.
		isHarmless := strings.Contains(fault.Message, "_?_:_") || indexOfObject.MatchString(fault.Message)
		isWrongType := strings.Contains(fault.Message, "no matching overload") && !isHarmless
		if isWrongType || strings.Contains(fault.Message, "undefined field") {
			misfits = append(misfits, fault.Message)
		}
	}
	return misfits, nil
}

// indexOfObject is the complaint about spec["size"]. At run time an object is a map, which takes an index.
var indexOfObject = regexp.MustCompile(`'_\[\??_\]' applied to '\(type_of_`)

var identifier = regexp.MustCompile(`^[A-Za-z_]\w*$`)

func declare(name string, schema apiextensionsv1.JSONSchemaProps) *apiservercel.DeclType {
	const unbounded = -1
	switch {
	case schema.Type == "string":
		return apiservercel.StringType
	case schema.Type == "integer":
		return apiservercel.IntType
	case schema.Type == "boolean":
		return apiservercel.BoolType
	case schema.Type == "array" && schema.Items != nil && schema.Items.Schema != nil:
		return apiservercel.NewListType(declare(name+"_item", *schema.Items.Schema), unbounded)
	case len(schema.Properties) == 0, ptr.Deref(schema.XPreserveUnknownFields, false):
		return apiservercel.DynType
	}
	fields := map[string]*apiservercel.DeclField{}
	for key, property := range schema.Properties {
		if !identifier.MatchString(key) {
			// Only an index reads that field, and an object's type takes none.
			return apiservercel.DynType
		}
		fields[key] = apiservercel.NewDeclField(key, declare(name+"_"+key, property), false, nil, nil)
	}
	return apiservercel.NewObjectType(name, fields)
}
