package mcpserver

import (
	"context"
	"encoding/json"
	"net/http"
	"reflect"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"oodrel/daemon/api"
	"oodrel/internal/fault"
)

// fullField asks for the API's answer as it is. The API never sees it.
const fullField = "full"

func addFull(schema *jsonschema.Schema) {
	if schema.Properties == nil {
		schema.Properties = map[string]*jsonschema.Schema{}
	}
	schema.Properties[fullField] = &jsonschema.Schema{Type: "boolean", Description: "the whole answer, which can be long"}
	schema.PropertyOrder = append(schema.PropertyOrder, fullField)
}

// asked is what a call's arguments say of how it is to be followed and answered.
type asked struct {
	Full      bool   `json:"full"`
	Workspace string `json:"workspace"`
	Limit     *int   `json:"limit"`
	Lines     *int   `json:"lines"`
}

// readArguments returns those that are the API's. Whatever is wrong with them, the API says.
func readArguments(arguments json.RawMessage) (wanted asked, rest json.RawMessage) {
	var fields map[string]json.RawMessage
	_ = json.Unmarshal(arguments, &fields)
	_ = json.Unmarshal(arguments, &wanted)
	if full := string(fields[fullField]); full != "true" && full != "false" {
		return wanted, arguments
	}
	delete(fields, fullField)
	rest, _ = json.Marshal(fields) // they came as JSON
	return wanted, rest
}

// hasOutcome reports an answer that is an operation or a job, or holds one's fields.
func hasOutcome(spec api.Spec) bool {
	field, found := spec.Output.FieldByName("Outcome")
	return found && field.Type == reflect.TypeOf(api.Operation{}.Outcome)
}

// call gives a failure to the model, which can act on its hint.
func (b *toolbox) call(ctx context.Context, request *mcp.CallToolRequest, spec api.Spec, arguments json.RawMessage) (*mcp.CallToolResult, error) {
	wanted, arguments := readArguments(arguments)
	var answer json.RawMessage
	var failure error
	if spec.Method == http.MethodPost && (hasOutcome(spec) || spec.Output == api.FleetRollout.Output) {
		answer, failure = b.follow(ctx, request, spec, wanted, arguments)
	} else {
		answer, failure = b.daemon.CallJSON(spec, arguments, "")
	}
	if answer == nil {
		return refusal(failure)
	}
	if wanted.Full {
		return result(answer, failure != nil)
	}
	return result(shorten(spec, wanted, answer), failure != nil)
}

func refusal(err error) (*mcp.CallToolResult, error) { return result(fault.From(err), true) }

// result is text alone, which every client shows to its model. Structured content would be the same again.
func result(answer any, failed bool) (*mcp.CallToolResult, error) {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(answer); err != nil {
		return nil, err
	}
	return &mcp.CallToolResult{IsError: failed, Content: []mcp.Content{&mcp.TextContent{Text: strings.TrimSpace(text.String())}}}, nil
}
