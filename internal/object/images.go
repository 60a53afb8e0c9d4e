package object

import (
	"regexp"
	"slices"
)

// qualifiedImage ends a text with an image that has a registry and a tag or a digest, as in --reloader=example.com/reloader:v1.
var qualifiedImage = regexp.MustCompile(`(?:^|=)([a-z0-9-]+(?:\.[a-z0-9-]+)+(?::\d+)?/[a-z0-9._/-]+[:@][\w.:@-]+)$`)

// ReplaceImages puts what replace returns in place of each image in an object's spec. Those are the
// fields called `image`, and the arguments and variables with which one program is told the image of another.
func ReplaceImages(content map[string]any, replace func(image string) string) {
	replaceImages("", content["spec"], replace)
}

func replaceImages(key string, value any, replace func(string) string) any {
	switch value := value.(type) {
	case map[string]any:
		for name, field := range value {
			value[name] = replaceImages(name, field, replace)
		}
	case []any:
		for i, item := range value {
			value[i] = replaceImages(key, item, replace)
		}
	case string:
		if key == "image" && value != "" {
			return replace(value)
		}
		if at := qualifiedImage.FindStringSubmatchIndex(value); at != nil && slices.Contains([]string{"args", "command", "value"}, key) {
			return value[:at[2]] + replace(value[at[2]:])
		}
	}
	return value
}
