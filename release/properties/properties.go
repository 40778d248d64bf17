// Package properties tells what a Spring application's properties may be, whichever of its files and profiles apply.
package properties

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"oodrel/internal/lazy"
	"oodrel/loader"
)

// MaxBytes is far beyond any file of properties.
const MaxBytes = 4 << 20

// Source is one file, or the options or variables of a JVM.
type Source struct {
	Values map[string]string
	// Always is set unless a profile, or another file of its name, may keep it from being read.
	Always bool
	// Extra is the file's name, if Spring reads it only when told to.
	Extra string
	// yaml is set if a name with items in Values stands for a list, and is no property to Spring.
	yaml bool
}

var (
	lineOfError = lazy.Regexp(`\bline \d+`)
	unfiltered  = lazy.Regexp(`(?m)^[^#\n]*: +@[\w.-]+@`)
)

var configuration = lazy.Regexp(`^(config/([^/]+/)?)?(application|bootstrap)(-[^/]+)?\.(properties|ya?ml)$`)

// IsConfiguration reports a file that Spring Boot reads by itself, from the class path or the working directory.
func IsConfiguration(name string) bool { return configuration().MatchString(name) }

// Holds reports a file of a kind that Read takes.
func Holds(name string) bool {
	return slices.Contains([]string{".properties", ".yml", ".yaml"}, path.Ext(name))
}

// Read returns a source for each document of the file.
func Read(name string, data []byte) (sources []Source, err error) {
	if path.Ext(name) == ".properties" {
		values, err := loader.ParseProperties(data)
		return []Source{newSource(name, values)}, err
	}
	for documents := yaml.NewDecoder(bytes.NewReader(data)); ; {
		var document any
		if err := documents.Decode(&document); errors.Is(err, io.EOF) {
			return sources, nil
		} else if err != nil {
			return sources, explain(err, data)
		}
		values := map[string]string{}
		flatten(values, "", document)
		source := newSource(name, values)
		source.yaml = true
		sources = append(sources, source)
	}
}

// explain leaves out the parser's own words, which may quote a secret.
func explain(err error, data []byte) error {
	switch {
	case !utf8.Valid(data):
		return errors.New("it is not saved as UTF-8")
	case unfiltered().Match(data):
		return errors.New("it has a value such as @project.version@, which the build has not replaced")
	}
	return errors.New("it is no valid YAML, or has a key twice, at " + cmp.Or(lineOfError().FindString(err.Error()), "its start"))
}

func newSource(file string, values map[string]string) Source {
	if !IsConfiguration(file) {
		return Source{Values: values, Extra: file}
	}
	always := strings.HasPrefix(path.Base(file), "application.")
	for name := range values {
		always = always && !strings.HasPrefix(name, "spring.config.activate") && name != "spring.profiles"
	}
	return Source{Values: values, Always: always}
}

// flatten joins a list of plain values with commas, as Spring's binder takes either.
func flatten(values map[string]string, name string, node any) {
	const maxName = 1024 // or a deep file would take quadratic memory
	if len(name) > maxName {
		return
	}
	below := func(key any) string { return strings.TrimPrefix(fmt.Sprint(name, ".", key), ".") }
	switch node := node.(type) {
	case map[string]any:
		for key, value := range node {
			flatten(values, below(key), value)
		}
	case map[any]any:
		for key, value := range node {
			flatten(values, below(key), value)
		}
	case []any:
		var items []string
		for i, item := range node {
			flatten(values, fmt.Sprintf("%s[%d]", name, i), item)
			items = append(items, values[fmt.Sprintf("%s[%d]", name, i)])
		}
		values[name] = strings.Join(items, ",")
	case nil:
		values[name] = ""
	case time.Time: // which Spring leaves as it is written
		values[name] = strings.TrimSuffix(node.Format(time.RFC3339), "T00:00:00Z")
	case float64:
		values[name] = strconv.FormatFloat(node, 'f', -1, 64)
		if node == math.Trunc(node) {
			values[name] += ".0"
		}
	default:
		values[name] = fmt.Sprint(node)
	}
}

// OfCommand reads a JVM's arguments and variables. Options that variables carry count too.
func OfCommand(arguments, variables []string) Source {
	values := map[string]string{}
	for _, pair := range variables {
		name, value, _ := strings.Cut(pair, "=")
		values[name] = value
		if strings.HasSuffix(name, "_OPTIONS") {
			arguments = slices.Concat(strings.Fields(value), arguments)
		}
	}
	for _, argument := range arguments {
		if strings.HasPrefix(argument, "-D") || strings.HasPrefix(argument, "--") {
			name, value, _ := strings.Cut(argument[2:], "=")
			values[name] = value
		} else if strings.HasPrefix(argument, "@") {
			values["spring.config.import"] = argument // a file of further options
		}
	}
	return Source{Values: values, Always: true}
}

// Set is all the sources of one application.
type Set struct {
	// Unknown says why there may be further properties, or is "". Imports is that too, if the application itself asks for them.
	Unknown, Imports string
	values, extras   map[string][]string
	always, plain    map[string]bool
	files            []string
}

// key is the same for all the spellings of a name, that of a variable included.
func key(name string) string {
	return strings.Map(func(r rune) rune {
		if strings.ContainsRune(".-_[]", r) {
			return -1
		}
		return r
	}, strings.ToLower(name))
}

// Join makes a Set. Unknown is as in Set.
func Join(sources []Source, unknown string) *Set {
	s := &Set{Unknown: unknown, values: map[string][]string{}, extras: map[string][]string{}, always: map[string]bool{}, plain: map[string]bool{}}
	for _, source := range sources {
		s.files = append(s.files, path.Base(source.Extra))
		for _, name := range slices.Sorted(maps.Keys(source.Values)) {
			s.values[key(name)] = append(s.values[key(name)], strings.TrimSpace(source.Values[name]))
			s.extras[key(name)] = append(s.extras[key(name)], source.Extra)
			s.always[key(name)] = s.always[key(name)] || source.Always
			_, hasItems := source.Values[name+"[0]"]
			s.plain[key(name)] = s.plain[key(name)] || !source.yaml || !hasItems
		}
	}
	for _, name := range []string{"import", "location", "additional-location", "name"} {
		if s.HasBelow("spring.config." + name) {
			s.Imports = "spring.config." + name + " is set"
		}
	}
	if s.Has("spring.application.json") {
		s.Imports = "spring.application.json is set"
	}
	s.Unknown = cmp.Or(s.Imports, s.Unknown)
	return s
}

// Has reports a property that some source sets.
func (s *Set) Has(name string) bool { return len(s.Values(name)) > 0 }

// IsList reports a property that is only ever a YAML list, which Spring's binder takes and a placeholder does not.
func (s *Set) IsList(name string) bool { return s.Has(name) && !s.plain[key(name)] }

// HasExtra reports a source whose Extra is a file of that name, in whichever directory.
func (s *Set) HasExtra(file string) bool { return slices.Contains(s.files, path.Base(file)) }

// HasBelow reports a property whose name begins so.
func (s *Set) HasBelow(prefix string) bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(s.values)), func(name string) bool { return strings.HasPrefix(name, key(prefix)) })
}

// Values lists what the sources give for a property.
func (s *Set) Values(name string) []string { return s.values[key(name)] }

// Extras has the Extra of each source that sets the property.
func (s *Set) Extras(name string) []string { return s.extras[key(name)] }

// MayDiffer reports whether some source gives the property another value than this.
func (s *Set) MayDiffer(name, from string) bool {
	return slices.ContainsFunc(s.Values(name), func(value string) bool { return !strings.EqualFold(value, from) })
}

// Value returns what the property is sure to be. That is "" for one that is set nowhere.
func (s *Set) Value(name string) (value string, sure bool) {
	value, agreed := s.Written(name)
	return value, agreed && s.Unknown == ""
}

// Written is Value as far as the known sources go.
func (s *Set) Written(name string) (value string, agreed bool) {
	if !s.Has(name) {
		return "", true
	}
	value = s.Values(name)[0]
	return value, s.always[key(name)] && !s.MayDiffer(name, value) && !strings.Contains(value, "${")
}
