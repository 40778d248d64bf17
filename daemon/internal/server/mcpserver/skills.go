package mcpserver

import (
	"cmp"
	"context"
	"fmt"
	"mime"
	"net/url"
	"path"
	"strings"
	"unicode/utf8"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"oodrel/daemon/api"
	"oodrel/daemon/client"
	"oodrel/daemon/config"
	"oodrel/internal/codes"
	"oodrel/internal/fault"
)

const (
	// skillPrompt serves each skill's own prompt too. No Agent Skill has a colon in its name.
	skillPrompt = "oodrel:skill"
	skillScheme = "skill://"
)

// agentSkills asks the daemon only when a client asks, so a new skill needs no new session, and a tool call pays nothing for them.
type agentSkills struct{ daemon *client.Client }

// offerSkills makes each Agent Skill a prompt, and its files resources.
func offerSkills(server *mcp.Server, scopes []config.Scope, daemon *client.Client) {
	if !api.SkillRead.OpenTo(scopes) {
		return
	}
	skills := agentSkills{daemon}
	server.AddPrompt(&mcp.Prompt{
		Name: skillPrompt, Description: "Follow a skill's instructions.", Arguments: []*mcp.PromptArgument{{Name: "name", Required: true}},
	}, skills.prompt)
	files := &mcp.ResourceTemplate{Name: "skill-file", Description: "A file of a skill.", URITemplate: skillScheme + "{name}/{+path}"}
	server.AddResourceTemplate(files, skills.file)
	server.AddReceivingMiddleware(skills.list)
}

func (s agentSkills) list(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
		if params, _ := request.GetParams().(*mcp.GetPromptParams); params != nil && params.Name != skillPrompt {
			name, err := url.PathUnescape(params.Name)
			if err != nil {
				return nil, fmt.Errorf("there is no prompt %.80q", params.Name)
			}
			params.Name, params.Arguments = skillPrompt, map[string]string{"name": name}
		}
		result, err := next(ctx, method, request)
		if err != nil || (method != "prompts/list" && method != "resources/list") {
			return result, err
		}
		listed, err := client.Call(s.daemon, api.SkillRead, api.SkillReadInput{}, "")
		if err != nil {
			return nil, withHint(err)
		}
		for _, skill := range listed.Skills {
			switch result := result.(type) {
			case *mcp.ListPromptsResult:
				// The name travels in a header too, where the SDK takes only ASCII.
				result.Prompts = append(result.Prompts, &mcp.Prompt{Name: url.PathEscape(skill.Name), Title: skill.Name, Description: skill.Description})
			case *mcp.ListResourcesResult:
				result.Resources = append(result.Resources, &mcp.Resource{
					Name: skill.Name, Description: skill.Description, MIMEType: "text/markdown", URI: skillURI(skill.Name) + config.InstructionsFile,
				})
			}
		}
		return result, nil
	}
}

func skillURI(name string) string { return skillScheme + url.PathEscape(name) + "/" }

func (s agentSkills) prompt(_ context.Context, request *mcp.GetPromptRequest) (*mcp.GetPromptResult, error) {
	input := api.SkillReadInput{Skill: request.Params.Arguments["name"], Path: "."}
	var body strings.Builder
	var files []string
	for more := true; more; more = input.Offset > 0 {
		page, err := client.Call(s.daemon, api.SkillRead, input, "")
		if err != nil {
			return nil, withHint(err)
		}
		body.WriteString(page.Text)
		files = append(files, page.Files...)
		input.Offset = page.Next
	}
	if files != nil {
		fmt.Fprintf(&body, "\n\n---\nThe skill %s has %s. Read these with skill_read, or below %s. Run a script with skill_run, giving script and args.\n",
			input.Skill, strings.Join(files, ", "), skillURI(input.Skill))
	}
	return &mcp.GetPromptResult{Messages: []*mcp.PromptMessage{{Role: "user", Content: &mcp.TextContent{Text: body.String()}}}}, nil
}

func (s agentSkills) file(_ context.Context, request *mcp.ReadResourceRequest) (*mcp.ReadResourceResult, error) {
	uri := request.Params.URI
	named, err := url.PathUnescape(strings.TrimPrefix(uri, skillScheme))
	if err != nil {
		return nil, mcp.ResourceNotFoundError(uri)
	}
	skill, name, _ := strings.Cut(named, "/")
	file, err := client.Call(s.daemon, api.SkillFile, api.SkillFileInput{Skill: skill, Path: name}, "")
	if fault.Is(err, codes.NoSuchSkill) || fault.Is(err, codes.NoSuchFile) {
		return nil, mcp.ResourceNotFoundError(uri)
	}
	if err != nil {
		return nil, withHint(err)
	}
	contents := &mcp.ResourceContents{URI: uri, MIMEType: "text/plain", Text: string(file.Data)}
	switch {
	case !utf8.Valid(file.Data) || strings.ContainsRune(contents.Text, 0):
		contents = &mcp.ResourceContents{URI: uri, MIMEType: cmp.Or(mime.TypeByExtension(path.Ext(name)), "application/octet-stream"), Blob: file.Data}
	case len(file.Data) == 0: // the SDK leaves empty text out, and a client needs text or a blob
		contents.Blob = []byte{}
	case path.Ext(name) == ".md":
		contents.MIMEType = "text/markdown"
	}
	return &mcp.ReadResourceResult{Contents: []*mcp.ResourceContents{contents}}, nil
}

func withHint(err error) error {
	failure := fault.From(err)
	return fmt.Errorf("%s: %s; %s", failure.Code, failure.Message, failure.Hint)
}
