package api

import (
	"errors"
	"maps"
	"net/url"
	"reflect"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/gorilla/schema"

	"oodrel/daemon/config"
	"oodrel/internal/codes"
	"oodrel/internal/fault"
)

// SchemaOf describes an input or an output as JSON.
func SchemaOf(kind reflect.Type) (*jsonschema.Schema, error) {
	return jsonschema.ForType(kind, &jsonschema.ForOptions{TypeSchemas: map[reflect.Type]*jsonschema.Schema{
		reflect.TypeFor[[]byte]():    {Type: "string", ContentEncoding: "base64"},
		reflect.TypeFor[CycloneDX](): {Type: "object", Description: "a CycloneDX 1.6 document"},
		reflect.TypeFor[Duration]():  {Type: "string", Pattern: `^(0|([0-9]+(\.[0-9]+)?(ms|s|m|h))+)$`},
	}})
}

// EncodeQuery writes an input as a query, under its JSON names.
func EncodeQuery(input any) (url.Values, error) {
	encoder := schema.NewEncoder()
	encoder.SetAliasTag("json")
	values := url.Values{}
	return values, encoder.Encode(input, values)
}

// DecodeForm fills an input from a query or from multipart fields. An unknown name is an error, and so is an empty value.
func DecodeForm(input any, values url.Values) error {
	decoder := schema.NewDecoder()
	decoder.SetAliasTag("json")
	for name, given := range values {
		if config.HoldsSecret(name) || slices.ContainsFunc(given, config.HoldsSecret) {
			return StraySecret()
		}
		if slices.Contains(given, "") && !mayBeEmpty(name) {
			return emptyField(name)
		}
		// The library would follow a dotted name into nested values.
		if strings.Contains(name, ".") {
			return BadRequest("there is no field %.80q", name)
		}
	}
	problems, failed := errors.AsType[schema.MultiError](decoder.Decode(input, values))
	if !failed {
		return nil
	}
	name := slices.Min(slices.Collect(maps.Keys(problems)))
	if _, unknown := errors.AsType[schema.UnknownKeyError](problems[name]); unknown {
		return BadRequest("there is no field %.80q", name)
	}
	return BadRequest("the field %.80q cannot be %.80q", name, values.Get(name))
}

// ParseMeta reads notes that are written as key=value.
func ParseMeta(pairs []string) (map[string]string, error) {
	var meta map[string]string
	for _, pair := range pairs {
		if config.HoldsSecret(pair) {
			return nil, StraySecret()
		}
		key, value, ok := strings.Cut(pair, "=")
		if _, twice := meta[key]; !ok || twice {
			return nil, fault.New(codes.BadMeta, "the note %.80q must be key=value, with a key of its own", pair).WithHint("write it like ticket=FIN-12")
		}
		if meta == nil {
			meta = map[string]string{}
		}
		meta[key] = value
	}
	return meta, nil
}

// BadRequest is the error for an input that does not fit its operation.
func BadRequest(format string, args ...any) *fault.Error {
	return fault.New(codes.BadRequest, format, args...).WithHint("/openapi.json describes every operation")
}

// StraySecret refuses an input that would carry a secret into an error, the history or a log.
func StraySecret() *fault.Error {
	return fault.New(codes.SecretInRequest, "the request holds a token's secret outside its Authorization header; nothing of it was kept").
		WithHint("take it out; if a proxy or a job's log may have recorded it, give the token a new secret")
}
