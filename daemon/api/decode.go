package api

import (
	"bytes"
	"encoding/json"
	"errors"
	"reflect"
	"slices"
	"strings"
)

// DecodeJSON fills an input from one JSON object. An unknown field is an error, and so is one without a value.
func DecodeJSON(input any, data []byte) error {
	data = bytes.TrimSpace(data)
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(input)
	wrongType, isWrongType := errors.AsType[*json.UnmarshalTypeError](err)
	switch {
	case isWrongType && wrongType.Field != "":
		return BadRequest("the field %q cannot be a JSON %s", wrongType.Field[strings.LastIndex(wrongType.Field, ".")+1:], wrongType.Value)
	case isWrongType, err == nil && (data[0] != '{' || decoder.InputOffset() != int64(len(data))):
		return BadRequest("the input must be one JSON object")
	case err != nil:
		return BadRequest("the input is not the JSON that this operation takes: %.200s", strings.TrimPrefix(err.Error(), "json: "))
	}
	var fields map[string]blankness
	_ = json.Unmarshal(data, &fields) // it has just been decoded
	for name, value := range fields {
		if (value.empty || (value.null && !isNullable(input, name))) && !mayBeEmpty(name) {
			return emptyField(name)
		}
	}
	return nil
}

// blankness looks at a value without keeping a copy of it.
type blankness struct{ empty, null bool }

func (b *blankness) UnmarshalJSON(value []byte) error {
	b.empty, b.null = string(value) == `""`, string(value) == "null"
	return nil
}

// isNullable reports a list, an object or an optional setting, for which the OpenAPI document allows null.
func isNullable(input any, name string) bool {
	return slices.ContainsFunc(reflect.VisibleFields(reflect.TypeOf(input).Elem()), func(field reflect.StructField) bool {
		tagged, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		return tagged == name && slices.Contains([]reflect.Kind{reflect.Slice, reflect.Map, reflect.Pointer}, field.Type.Kind())
	})
}

// mayBeEmpty names the fields in which nothing means something: the only app, no text, or the first page.
func mayBeEmpty(field string) bool {
	return slices.Contains([]string{"app", "text", "new", "cursor", "after"}, field)
}

// emptyField keeps an unset variable in a script from turning the rollback of a jar into that of a release,
// or a dry run into a real one.
func emptyField(name string) error {
	return BadRequest("the field %.80q is empty or null", name).WithHint("give it a value, or leave it out")
}
