// Package mcpserver offers the operation table as MCP tools. Each call of one is a call of the API, so
// it is permitted, counted and recorded like any other. A model pays for every word, so the list has
// the common tools and fields, and an answer the gist; both say how to get the rest.
package mcpserver

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"oodrel/daemon/api"
	"oodrel/daemon/client"
	"oodrel/daemon/config"
)

const (
	introduction = "oodrel changes, builds and releases the jars of a JVM application. "
	onBuilding   = "Start with workspace_list, which also shows the guardrails. "
	onApproval   = "After awaiting_approval, a person must approve; once approval_list shows that, call release_activate. "
	onFailures   = "An error has a code and a hint. Do not work around a guardrail or a budget: tell the user."
)

// LocalScopes keeps an agent that has no token, and so the rights of the host, from approving for itself.
var LocalScopes = []config.Scope{config.Read, config.Push, config.Operate, config.Build}

var inputSchemas = sync.OnceValues(func() (map[string]*jsonschema.Schema, error) {
	schemas := map[string]*jsonschema.Schema{}
	for _, spec := range api.Table() {
		schema, err := api.SchemaOf(spec.Input)
		if err != nil {
			return nil, fmt.Errorf("describing %s: %w", spec.Name, err)
		}
		if isShortened(spec) {
			addFull(schema)
		}
		schemas[spec.Name] = schema
	}
	return schemas, nil
})

// toolbox is the operations as one caller has them.
type toolbox struct {
	self    api.WhoamiOutput
	daemon  *client.Client
	schemas map[string]*jsonschema.Schema
	// specs holds all that the scopes allow, so that a call of an unusable one gets the API's reason.
	specs []api.Spec
}

func toolName(spec api.Spec) string { return strings.ReplaceAll(spec.Name, "/", "_") }

func (b *toolbox) find(name string) (api.Spec, bool) {
	if i := slices.IndexFunc(b.specs, func(spec api.Spec) bool { return toolName(spec) == name }); i >= 0 {
		return b.specs[i], true
	}
	return api.Spec{}, false
}

func (b *toolbox) canUse(spec api.Spec) bool {
	return spec.OpenTo(b.self.Scopes) && !slices.Contains(b.self.Unusable, spec.Name)
}

func (b *toolbox) instructions() string {
	text := introduction
	if b.canUse(api.FileRead.Spec) {
		text += onBuilding
	}
	if b.canUse(api.Approvals.Spec) && b.canUse(api.Activate.Spec) {
		text += onApproval
	}
	return text + onFailures
}

// New has the tools that this caller can use.
func New(version string, self api.WhoamiOutput, daemon *client.Client) (*mcp.Server, error) {
	schemas, err := inputSchemas()
	if err != nil {
		return nil, err
	}
	box := &toolbox{self: self, daemon: daemon, schemas: schemas}
	server := mcp.NewServer(&mcp.Implementation{Name: "oodrel", Version: version}, &mcp.ServerOptions{
		Instructions: box.instructions(), Capabilities: &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{}},
	})
	for _, spec := range api.Table() {
		if spec.ForPrograms || !spec.OpenTo(self.Scopes) {
			continue
		}
		box.specs = append(box.specs, spec)
		server.AddTool(box.inFull(spec), func(ctx context.Context, request *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			return box.call(ctx, request, spec, request.Params.Arguments)
		})
	}
	box.addWayToTheRest(server)
	server.AddReceivingMiddleware(box.shortenList)
	offerSkills(server, self.Scopes, daemon)
	return server, nil
}

// ServeStdio lasts until standard input ends.
func ServeStdio(server *mcp.Server) error {
	return server.Run(context.Background(), &mcp.StdioTransport{})
}
