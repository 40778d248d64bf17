package mcpserver

import (
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"oodrel/daemon/api"
	"oodrel/internal/lazy"
)

// rareTools are only named in the list. A new operation is listed until it is put here.
var rareTools = []api.Spec{
	api.Version.Spec, api.Whoami.Spec, api.Doctor.Spec, api.Lookup.Spec, api.ReloadConfig.Spec, api.Where.Spec, api.SBOM.Spec,
	api.Promote.Spec, api.Abort.Spec, api.Prune.Spec, api.Recover.Spec, api.Repair.Spec, api.Adopt.Spec, api.Eject.Spec, api.Verify.Spec,
	api.Authors.Spec, api.Ship.Spec, api.ReleaseReport.Spec, api.Freeze.Spec, api.Unfreeze.Spec, api.Pin.Spec, api.Unpin.Spec,
	api.Start.Spec, api.Stop.Spec, api.Restart.Spec, api.Audit.Spec, api.AuditVerify.Spec, api.Webhooks.Spec, api.WebhookPing.Spec,
	api.Generate.Spec, api.Provision.Spec, api.SandboxStatus.Spec, api.JobList.Spec, api.JobCancel.Spec, api.FileRestore.Spec,
	api.WorkspaceCreate.Spec, api.WorkspaceBind.Spec, api.WorkspaceUnbind.Spec, api.WorkspaceFork.Spec, api.WorkspaceDiff.Spec, api.WorkspaceDrop.Spec,
	api.WorkspaceChanges.Spec, api.SkillShow.Spec, api.SkillInstall.Spec, api.SkillUninstall.Spec,
	api.FleetPause.Spec, api.FleetResume.Spec, api.FleetAbort.Spec, api.FleetForget.Spec,
}

// rareFields are left out of the list wherever they are optional. A call may still have them.
var rareFields = []string{
	"wait", "detach", "meta", "key", "level", "canary", "canary_time", "sticky", "bake", "allow", "reason", "put_back", "irreversible",
	"all", "digests", "waves", "min_healthy", "ship", "package", "reviewed",
}

// plainFields recur so often that the list leaves them to speak for themselves.
var plainFields = []string{"workspace", "app", "dry_run", fullField}

// aboutHTTP finds a summary's later sentences that mean nothing to a caller who is shown the tool.
var aboutHTTP = lazy.Regexp(` [A-Z][^.]*\b(scopes?|WebSocket)\b[^.]*\.`)

func isRare(spec api.Spec) bool {
	return slices.ContainsFunc(rareTools, func(rare api.Spec) bool { return rare.Name == spec.Name })
}

func (b *toolbox) inFull(spec api.Spec) *mcp.Tool {
	hints := &mcp.ToolAnnotations{ReadOnlyHint: spec.Method == http.MethodGet, OpenWorldHint: new(false)}
	if !hints.ReadOnlyHint {
		hints.DestructiveHint = new(!spec.Additive)
	}
	return &mcp.Tool{Name: toolName(spec), Description: spec.Summary, InputSchema: b.schemas[spec.Name], Annotations: hints}
}

// inBrief allows further properties, which the API then judges.
func (b *toolbox) inBrief(spec api.Spec) *mcp.Tool {
	whole := b.schemas[spec.Name]
	brief := &jsonschema.Schema{Type: "object", Properties: map[string]*jsonschema.Schema{}, Required: whole.Required}
	for _, name := range whole.PropertyOrder {
		if b.hides(spec, name) && !slices.Contains(whole.Required, name) {
			continue
		}
		field := *whole.Properties[name]
		if len(field.Types) == 2 && field.Types[0] == "null" {
			field.Type, field.Types = field.Types[1], nil
		}
		if slices.Contains(plainFields, name) {
			field.Description = ""
		}
		brief.Properties[name] = &field
		brief.PropertyOrder = append(brief.PropertyOrder, name)
	}
	tool := b.inFull(spec)
	tool.Description, tool.InputSchema = aboutHTTP().ReplaceAllString(spec.Summary, ""), brief
	return tool
}

func (b *toolbox) hides(spec api.Spec, field string) bool {
	switch field {
	case "app":
		return len(b.self.Apps) == 1 && !strings.HasPrefix(spec.Name, "fleet/")
	case fullField: // nobody should repeat a change to learn more of it
		return spec.Method != http.MethodGet
	}
	return slices.Contains(rareFields, field)
}

func (b *toolbox) shortenList(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
		result, err := next(ctx, method, request)
		list, isList := result.(*mcp.ListToolsResult)
		if err != nil || !isList {
			return result, err
		}
		var listed []*mcp.Tool
		for _, tool := range list.Tools {
			if spec, isOperation := b.find(tool.Name); !isOperation {
				listed = append(listed, tool)
			} else if b.canUse(spec) && !isRare(spec) {
				listed = append(listed, b.inBrief(spec))
			}
		}
		list.Tools = listed
		return list, nil
	}
}

// addWayToTheRest has a tool that calls the others, since most hosts let a model call only what is listed.
func (b *toolbox) addWayToTheRest(server *mcp.Server) {
	var rest []string
	for _, spec := range b.specs {
		if b.canUse(spec) && isRare(spec) {
			rest = append(rest, toolName(spec))
		}
	}
	slices.Sort(rest)
	server.AddTool(&mcp.Tool{
		Name:        "tool_describe",
		Description: "Give a tool's whole schema: listed ones take further fields. Not listed: " + strings.Join(rest, " "),
		InputSchema: json.RawMessage(`{"type":"object","properties":{"tool":{"type":"string"}},"required":["tool"]}`),
		Annotations: &mcp.ToolAnnotations{ReadOnlyHint: true, OpenWorldHint: new(false)},
	}, func(_ context.Context, request *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		spec, _, err := b.named(request)
		if err != nil {
			return refusal(err)
		}
		return result(b.inFull(spec), false)
	})
	changes := slices.ContainsFunc(b.specs, func(spec api.Spec) bool { return spec.Method != http.MethodGet })
	server.AddTool(&mcp.Tool{
		Name:        "tool_call",
		Description: "Call any tool, with the arguments that tool_describe gives.",
		InputSchema: json.RawMessage(`{"type":"object","properties":{"tool":{"type":"string"},"arguments":{"type":"object"}},"required":["tool"]}`),
		Annotations: &mcp.ToolAnnotations{ReadOnlyHint: !changes, OpenWorldHint: new(false)},
	}, func(ctx context.Context, request *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		spec, arguments, err := b.named(request)
		if err != nil {
			return refusal(err)
		}
		return b.call(ctx, request, spec, arguments)
	})
}

// named finds the operation that a call is about. It takes the API's name too, which hints use.
func (b *toolbox) named(request *mcp.CallToolRequest) (api.Spec, json.RawMessage, error) {
	var in struct {
		Tool      string          `json:"tool"`
		Arguments json.RawMessage `json:"arguments"`
	}
	if err := api.DecodeJSON(&in, request.Params.Arguments); err != nil {
		return api.Spec{}, nil, api.BadRequest("%w", err).WithHint(`write it like {"tool": "release_show", "arguments": {"release": "v1"}}`)
	}
	spec, known := b.find(strings.ReplaceAll(in.Tool, "/", "_"))
	if !known {
		return spec, nil, api.BadRequest("this token has no tool %.80q", in.Tool).WithHint("the description of tool_describe names those that are not listed")
	}
	return spec, in.Arguments, nil
}
