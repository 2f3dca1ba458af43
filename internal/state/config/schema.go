package config

import _ "embed"

// Schema is the JSON Schema of a policy file. It is for editors: [Parse] checks more, and has the last word.
//
//go:embed remit.schema.json
var Schema []byte
