// Package mcpserver offers the operation table as MCP tools. Each call of one is a call of the API, so
// it is permitted, counted and recorded like any other.
package mcpserver

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"sync"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"oodrel/daemon/api"
	"oodrel/daemon/client"
	"oodrel/daemon/config"
	"oodrel/internal/fault"
)

// maxOutput is how much of a job's output a model gets unasked.
const maxOutput = 16 << 10

const instructions = `oodrel changes, builds and releases the jars of a JVM application.
Start with workspace_list, which also shows the guardrails. Find code with fs_search and fs_read, change it with fs_edit,
check it with compile and test, and ship it with deploy. The outcome awaiting_approval means that a person must approve:
once approval_list shows that, call release_activate. An error has a stable code, and a hint on what to do next.
Do not work around a guardrail or a budget: tell the user.`

// LocalScopes keeps an agent that has no token, and so the rights of the host, from approving for itself.
var LocalScopes = []config.Scope{config.Read, config.Push, config.Operate, config.Build}

var inputSchemas = sync.OnceValues(func() (map[string]*jsonschema.Schema, error) {
	schemas := map[string]*jsonschema.Schema{}
	for _, spec := range api.Table() {
		var err error
		if schemas[spec.Name], err = api.SchemaOf(spec.Input); err != nil {
			return nil, fmt.Errorf("describing %s: %w", spec.Name, err)
		}
	}
	return schemas, nil
})

// New has the tools that these scopes can use.
func New(version string, scopes []config.Scope, daemon *client.Client) (*mcp.Server, error) {
	schemas, err := inputSchemas()
	if err != nil {
		return nil, err
	}
	server := mcp.NewServer(&mcp.Implementation{Name: "oodrel", Version: version}, &mcp.ServerOptions{
		Instructions: instructions, Capabilities: &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{}},
	})
	for _, spec := range api.Table() {
		if spec.ForPrograms || !spec.OpenTo(scopes) {
			continue
		}
		reads := spec.Method == http.MethodGet
		server.AddTool(&mcp.Tool{
			Name: strings.ReplaceAll(spec.Name, "/", "_"), Description: spec.Summary, InputSchema: schemas[spec.Name],
			Annotations: &mcp.ToolAnnotations{ReadOnlyHint: reads, DestructiveHint: new(!reads && !spec.Additive), OpenWorldHint: new(false)},
		}, func(_ context.Context, request *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			return call(daemon, spec, request.Params.Arguments)
		})
	}
	return server, nil
}

// call gives a failure to the model, which can act on its hint.
func call(daemon *client.Client, spec api.Spec, arguments json.RawMessage) (*mcp.CallToolResult, error) {
	answer, failure := daemon.CallJSON(spec, arguments)
	var err error
	if answer == nil {
		answer, err = json.Marshal(fault.From(failure))
	} else if spec.Output == api.JobGet.Output {
		answer, err = shorten(answer)
	}
	return &mcp.CallToolResult{IsError: failure != nil, StructuredContent: answer, Content: []mcp.Content{&mcp.TextContent{Text: string(answer)}}}, err
}

func shorten(job json.RawMessage) (json.RawMessage, error) {
	var fields map[string]json.RawMessage
	var output string
	if json.Unmarshal(job, &fields) != nil || json.Unmarshal(fields["output"], &output) != nil || len(output) <= maxOutput {
		return job, nil
	}
	fields["output"], _ = json.Marshal(strings.ToValidUTF8(output[len(output)-maxOutput:], "")) // it is a string
	fields["output_cut"] = json.RawMessage("true")
	return json.Marshal(fields)
}

// ServeHTTP answers one request. It keeps no session, so each is held to its own token.
func ServeHTTP(server *mcp.Server, w http.ResponseWriter, request *http.Request) {
	// A page that rebinds a name to this host has no token, and a proxy in front passes another Host on.
	options := &mcp.StreamableHTTPOptions{Stateless: true, JSONResponse: true, DisableLocalhostProtection: true}
	mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, options).ServeHTTP(w, request)
}

// ServeStdio lasts until standard input ends.
func ServeStdio(server *mcp.Server) error {
	return server.Run(context.Background(), &mcp.StdioTransport{})
}
