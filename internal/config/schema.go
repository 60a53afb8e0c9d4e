package config

import _ "embed" // for Schema

// Schema is the JSON Schema of a watches file, for editors. It describes the usual
// spelling of everything; [Load] accepts more.
//
//go:embed watches.schema.json
var Schema string
