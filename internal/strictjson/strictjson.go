// Package strictjson refuses what encoding/json lets pass. That ignores the case
// of a field and lets the last of two win, and either could drop a deny list.
package strictjson

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
)

// CheckFields refuses an unknown or repeated field in the decoder's next value, which must be known to
// decode into a Shape. It looks inside structs and slices of them, all of whose fields must have a json tag.
func CheckFields[Shape any](decoder *json.Decoder) error {
	return checkFields(decoder, reflect.TypeFor[Shape]())
}

func checkFields(decoder *json.Decoder, shape reflect.Type) error {
	if shape.Kind() == reflect.Pointer {
		shape = shape.Elem()
	}
	isList := shape.Kind() == reflect.Slice && shape.Elem().Kind() == reflect.Struct
	if shape.Kind() != reflect.Struct && !isList {
		return decoder.Decode(new(json.RawMessage))
	}
	if opening, err := decoder.Token(); err != nil || opening == nil {
		return err
	}
	seen := map[json.Token]bool{}
	for decoder.More() {
		member, err := memberShape(decoder, shape, seen)
		if err == nil {
			err = checkFields(decoder, member)
		}
		if err != nil {
			return err
		}
	}
	_, err := decoder.Token()
	return err
}

// memberShape returns the shape of the next item of a list, or reads the next key of an object and returns that of its value.
func memberShape(decoder *json.Decoder, shape reflect.Type, seen map[json.Token]bool) (reflect.Type, error) {
	if shape.Kind() == reflect.Slice {
		return shape.Elem(), nil
	}
	key, err := decoder.Token()
	if err != nil {
		return nil, err
	}
	if seen[key] {
		return nil, fmt.Errorf("the field %q is repeated", key)
	}
	seen[key] = true
	var known []string
	for field := range shape.Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if key == name {
			return field.Type, nil
		}
		known = append(known, name)
	}
	return nil, fmt.Errorf("unknown field %q: use %s", key, strings.Join(known, ", "))
}
