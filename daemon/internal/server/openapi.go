package server

import (
	"fmt"
	"net/http"
	"reflect"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/labstack/echo/v4"

	"oodrel/daemon/api"
	"oodrel/daemon/config"
	"oodrel/internal/fault"
)

type openAPI struct {
	OpenAPI string `json:"openapi"`
	Info    struct {
		Title   string `json:"title"`
		Version string `json:"version"`
	} `json:"info"`
	Paths      map[string]map[string]operation `json:"paths"`
	Components struct {
		Schemas         map[string]*jsonschema.Schema `json:"schemas"`
		SecuritySchemes map[string]securityScheme     `json:"securitySchemes"`
	} `json:"components"`
}

type securityScheme struct {
	Type   string `json:"type"`
	Scheme string `json:"scheme"`
}

type operation struct {
	OperationID string                      `json:"operationId"`
	Summary     string                      `json:"summary"`
	Security    []map[string][]config.Scope `json:"security"`
	Parameters  []parameter                 `json:"parameters,omitempty"`
	RequestBody *body                       `json:"requestBody,omitempty"`
	Responses   map[string]body             `json:"responses"`
}

type parameter struct {
	Name     string             `json:"name"`
	In       string             `json:"in"`
	Required bool               `json:"required,omitempty"`
	Schema   *jsonschema.Schema `json:"schema"`
}

type body struct {
	Description string           `json:"description"`
	Content     map[string]media `json:"content"`
	// Required is for a request's body alone.
	Required bool `json:"required,omitempty"`
}

type media struct {
	Schema *jsonschema.Schema `json:"schema"`
}

func jsonBody(description string, schema *jsonschema.Schema) body {
	return body{Description: description, Content: map[string]media{echo.MIMEApplicationJSON: {schema}}}
}

func fileSchema() *jsonschema.Schema { return &jsonschema.Schema{Type: "string", Format: "binary"} }

func (d *openAPI) answerBody(description string, kind reflect.Type) (body, error) {
	if kind == reflect.TypeFor[api.Bytes]() {
		return body{Description: "The file's bytes.", Content: map[string]media{echo.MIMEOctetStream: {fileSchema()}}}, nil
	}
	schema, err := d.reference(kind)
	return jsonBody(description, schema), err
}

// describe derives the OpenAPI document from the operation table.
func describe(version string) (*openAPI, error) {
	document := &openAPI{OpenAPI: "3.1.0", Paths: map[string]map[string]operation{}}
	document.Info.Title, document.Info.Version = "oodrel", version
	document.Components.Schemas = map[string]*jsonschema.Schema{}
	document.Components.SecuritySchemes = map[string]securityScheme{"token": {"http", "bearer"}}
	for _, spec := range api.Table() {
		described, err := document.describeOperation(spec)
		if err != nil {
			return nil, fmt.Errorf("describing %s: %w", spec.Name, err)
		}
		document.Paths[api.Prefix+spec.Name] = map[string]operation{strings.ToLower(spec.Method): described}
	}
	return document, nil
}

func (d *openAPI) describeOperation(spec api.Spec) (operation, error) {
	described := operation{OperationID: strings.ReplaceAll(spec.Name, "/", "_"), Summary: spec.Summary}
	for _, scope := range spec.Scopes {
		described.Security = append(described.Security, map[string][]config.Scope{"token": {scope}})
	}
	input, err := api.SchemaOf(spec.Input)
	if err != nil {
		return described, err
	}
	done, err := d.answerBody("Done.", spec.Output)
	if err != nil {
		return described, err
	}
	failure, err := d.answerBody("Refused or failed.", reflect.TypeFor[fault.Error]())
	described.Responses = map[string]body{"200": done, "default": failure}
	if spec.Method == http.MethodGet {
		for _, name := range input.PropertyOrder {
			described.Parameters = append(described.Parameters, parameter{name, "query", slices.Contains(input.Required, name), input.Properties[name]})
		}
		return described, err
	}
	described.RequestBody = new(jsonBody("The input.", input))
	described.RequestBody.Required = len(input.Required) > 0
	done.Description = "Not ended: detached, or awaiting approval."
	if input.Properties["detach"] != nil || spec.Output == api.FleetRollout.Output {
		described.Responses["202"] = done
		described.Parameters = []parameter{{Name: api.KeyHeader, In: "header", Schema: &jsonschema.Schema{Type: "string"}}}
	}
	if input.Properties["signatures"] != nil { // it goes with files
		described.RequestBody.Content["multipart/form-data"] = media{multipartSchema(input)}
	}
	return described, err
}

// reference registers an output's schema by name.
func (d *openAPI) reference(kind reflect.Type) (*jsonschema.Schema, error) {
	schema, err := api.SchemaOf(kind)
	if err != nil {
		return nil, err
	}
	allowNewFields(schema)
	d.Components.Schemas[kind.Name()] = schema
	return &jsonschema.Schema{Ref: "#/components/schemas/" + kind.Name()}, nil
}

// allowNewFields keeps a generated client working when an answer gains a field.
func allowNewFields(schema *jsonschema.Schema) {
	if schema.Properties != nil {
		schema.AdditionalProperties = nil
	}
	if schema.Items != nil {
		allowNewFields(schema.Items)
	}
	for _, property := range schema.Properties {
		allowNewFields(property)
	}
}

func multipartSchema(input *jsonschema.Schema) *jsonschema.Schema {
	form := input.CloneSchemas()
	form.PropertyOrder = nil
	delete(form.Properties, "stored")
	delete(form.Properties, "signatures")
	form.Properties[api.SignatureField] = &jsonschema.Schema{Type: "array", Items: fileSchema(), Description: "files named JAR.minisig"}
	form.Properties["meta"] = &jsonschema.Schema{Type: "array", Items: &jsonschema.Schema{Type: "string"}, Description: "notes as key=value"}
	form.Properties[api.RequestField] = &jsonschema.Schema{Type: "string", Description: "the JSON input, as the first part, in place of the other text fields"}
	for _, role := range api.Roles() {
		form.Properties[string(role)] = &jsonschema.Schema{Type: "array", Items: fileSchema()}
	}
	return form
}
