package object

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/skeg-operator/skeg/internal/jsonvalue"
	"github.com/skeg-operator/skeg/internal/object/fields"
)

// Sign is what shows that a [CoOwner] is at work on a field.
type Sign struct {
	Text  string
	holds func(field) bool
}

// field is one field of one object, which is all that a [Sign] can go by.
type field struct {
	pair    *Pair
	path    fields.Path
	sharing Sharing
}

func (f field) declared() any           { return f.pair.desiredAt(f.path) }
func (f field) live() any               { return f.pair.liveAt(f.path) }
func (f field) desired() map[string]any { return f.pair.View.Desired }

func both(a, b Sign) Sign {
	return Sign{a.Text + ", and " + b.Text, func(f field) bool { return a.holds(f) && b.holds(f) }}
}

var (
	always    = Sign{"always", func(field) bool { return true }}
	leftOut   = Sign{"the chart leaves it out", func(f field) bool { return f.declared() == nil }}
	leftEmpty = Sign{"the chart leaves it out or empty", func(f field) bool {
		// Older charts write a line break in base64, since an empty bundle was once invalid.
		return fields.IsEmpty(f.declared()) || f.declared() == "Cg=="
	}}
	placeholder = Sign{"the chart gives it with no value", func(f field) bool {
		last := len(f.path) - 1
		value, given := jsonvalue.Map(f.pair.desiredAt(f.path[:last]))[*f.path[last].FieldName]
		return given && fields.IsEmpty(value)
	}}
	autoscaled = Sign{"a HorizontalPodAutoscaler targets the object", func(f field) bool { return f.sharing.Autoscaled }}
	parked     = Sign{"KEDA's autoscaler has targeted the object, its ScaledObject is still there, and nobody has scaled it by hand since", func(f field) bool {
		// The API server names no manager for a zero that is set through `scale`.
		return f.sharing.EventScaled && (f.live() == int64(0) || f.pair.setBy(f.path, Manager.isAutoscaler))
	}}
	challenge = Sign{"it leads only to `" + challengePath + "`", func(f field) bool {
		paths, isRule := jsonvalue.Map(f.live(), "http")["paths"].([]any)
		if !isRule {
			paths = []any{f.live()}
		}
		return f.declared() == nil && !slices.ContainsFunc(paths, func(path any) bool {
			text, _ := jsonvalue.Map(path)["path"].(string)
			return !strings.HasPrefix(text, challengePath)
		})
	}}
	aggregated = Sign{"it has an `aggregationRule`", func(f field) bool { return f.desired()["aggregationRule"] != nil }}
	tokenType  = Sign{"it is a service account token", func(f field) bool { return f.desired()["type"] == "kubernetes.io/service-account-token" }}
	blankTLS   = Sign{"it is `tls.crt`, `tls.key` or `ca.crt` of a TLS Secret whose certificate the chart leaves empty", func(f field) bool {
		return f.desired()["type"] == "kubernetes.io/tls" && fields.IsEmpty(jsonvalue.Map(f.desired(), "data")["tls.crt"]) &&
			fields.IsEmpty(f.declared()) && slices.Contains([]string{"tls.crt", "tls.key", "ca.crt"}, *f.path[1].FieldName)
	}}
	reloaderVariable = Sign{"its name starts with `STAKATER_`", func(f field) bool {
		name, _ := jsonvalue.Map(f.live())["name"].(string)
		return strings.HasPrefix(name, "STAKATER_")
	}}
	triggered = Sign{"the chart's `" + triggerAnnotation + "` names the container, and is not paused", isTriggered}
)

const challengePath = "/.well-known/acme-challenge/"

// marked is a label or annotation of the chart's that asks for a field to be filled in.
func marked(place, key string) Sign {
	return Sign{"it is marked `" + key + "`", func(f field) bool { return jsonvalue.Map(f.desired(), "metadata", place)[key] == "true" }}
}

// claimed is an annotation that a controller puts on the objects that it works on.
func claimed(key string) Sign {
	return Sign{"it has the annotation `" + key + "`", func(f field) bool {
		return jsonvalue.Map(f.pair.View.Live, "metadata", "annotations")[key] != nil
	}}
}

func setBy(manager string) Sign {
	return Sign{"the manager `" + manager + "` set it", func(f field) bool {
		return f.pair.setBy(f.path, func(m Manager) bool { return m.Name == manager })
	}}
}

func scaledBy(manager string) Sign {
	return Sign{"the manager `" + manager + "` set it through `scale`", func(f field) bool {
		return f.pair.setBy(f.path, func(m Manager) bool { return m.Name == manager && m.Subresource == "scale" })
	}}
}

const triggerAnnotation = "image.openshift.io/triggers"

// isTriggered takes the path of a container's image. A trigger names the container by name or by index.
func isTriggered(f field) bool {
	var triggers []struct {
		FieldPath string `json:"fieldPath"`
		Paused    bool   `json:"paused"`
	}
	text, _ := jsonvalue.Map(f.desired(), "metadata", "annotations")[triggerAnnotation].(string)
	if json.Unmarshal([]byte(text), &triggers) != nil {
		return false
	}
	listPath := f.path[:len(f.path)-2]
	name := jsonvalue.Map(f.pair.desiredAt(f.path[:len(f.path)-1]))["name"]
	containers, _ := f.pair.desiredAt(listPath).([]any)
	index := slices.IndexFunc(containers, func(container any) bool { return jsonvalue.Map(container)["name"] == name })
	list := *listPath[len(listPath)-1].FieldName
	for _, trigger := range triggers {
		for _, selector := range []string{fmt.Sprintf("?(@.name==%q)", name), fmt.Sprint(index)} {
			if !trigger.Paused && strings.HasSuffix(trigger.FieldPath, "."+list+"["+selector+"].image") {
				return true
			}
		}
	}
	return false
}
