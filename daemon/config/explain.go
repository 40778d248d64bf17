package config

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"oodrel/internal/text"
)

// misreadValues finds what the decoder takes in silence: a key with no value, which would mean the
// default or "no limit", and a fraction, which would be cut to a whole number.
func misreadValues(node *yaml.Node, key string) (problems []string) {
	holds := func(kind reflect.Kind) bool {
		return slices.ContainsFunc(fieldsOf(""), func(f reflect.StructField) bool { return f.Tag.Get("yaml") == key && f.Type.Kind() == kind })
	}
	switch {
	case key == "":
	case node.ShortTag() == "!!null" && !holds(reflect.Struct): // a section may have all its keys commented out
		return []string{fmt.Sprintf("line %d: %s has no value; give it one, or take it out", node.Line, key)}
	case node.ShortTag() == "!!float" && holds(reflect.Int):
		return []string{fmt.Sprintf("line %d: found the number `%s` where a whole number belongs", node.Line, node.Value)}
	}
	for i, child := range node.Content {
		switch {
		case node.Kind == yaml.SequenceNode:
			problems = append(problems, misreadValues(child, "an item of "+key)...)
		case node.Kind == yaml.DocumentNode:
			problems = append(problems, misreadValues(child, "")...)
		case i%2 == 1:
			problems = append(problems, misreadValues(child, node.Content[i-1].Value)...)
		}
	}
	return problems
}

// explain puts the decoder's errors, which speak of Go types, into the file's terms.
func explain(err error) []string {
	typeErrors, ok := errors.AsType[*yaml.TypeError](err)
	if !ok {
		return []string{strings.TrimPrefix(err.Error(), "yaml: ")}
	}
	notFound := regexp.MustCompile(`(?s)^(line \d+): field (.*) not found in type config\.(\w+)$`)
	wording := strings.NewReplacer(
		"cannot unmarshal ", "found ", "!!str", "the text", "!!int", "the number", "!!float", "the number", "!!bool", "the value",
		"!!seq", "a list", "!!map", "a mapping", "into time.Duration", "where a duration such as 0s, 30s, 5m or 168h belongs",
		"into map[string]string", "where a mapping such as {NAME: value} belongs",
		"into []string", "where a list such as [a, b] belongs", "into []config.", "where a list belongs, each item a ",
		"into bool", "where true or false belongs",
		"into int", "where a whole number belongs", "into string", "where text belongs", "into config.", "in place of the section ")
	var problems []string
	for _, message := range typeErrors.Errors {
		match := notFound.FindStringSubmatch(message)
		if match == nil {
			problems = append(problems, wording.Replace(message))
			continue
		}
		problems = append(problems, unknownKey(match[1], match[2], match[3]))
	}
	return problems
}

func unknownKey(line, key, typeName string) string {
	keys := keysOf(typeName)
	advice := "the keys here are " + strings.Join(keys, ", ")
	if nearest := text.Nearest(key, keys); nearest != "" {
		advice = fmt.Sprintf("did you mean %q?", nearest)
	}
	return fmt.Sprintf("%s: unknown key %q; %s", line, key, advice)
}

func keysOf(typeName string) (keys []string) {
	for _, field := range fieldsOf(typeName) {
		keys = append(keys, field.Tag.Get("yaml"))
	}
	return keys
}

// fieldsOf lists the fields of the section with that Go type, or with no name, of all sections.
func fieldsOf(typeName string) []reflect.StructField {
	named := cmp.Or(typeName, "none")
	return slices.Concat(fieldsBelow(reflect.TypeFor[Config](), typeName), fieldsBelow(reflect.TypeFor[Project](), named),
		fieldsBelow(reflect.TypeFor[Skill](), named))
}

func fieldsBelow(kind reflect.Type, typeName string) (fields []reflect.StructField) {
	switch kind.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Map:
		return fieldsBelow(kind.Elem(), typeName)
	case reflect.Struct:
		for field := range kind.Fields() {
			if field.Tag.Get("yaml") != "-" && (typeName == "" || strings.EqualFold(kind.Name(), typeName)) {
				fields = append(fields, field)
			}
			fields = append(fields, fieldsBelow(field.Type, typeName)...)
		}
	}
	return fields
}
