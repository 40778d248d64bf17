// Package a2aserver offers the skills to other agents over A2A. A task is a job that it starts and
// follows through the API, with the rights of whoever has sent the message.
package a2aserver

import (
	"context"
	"encoding/json"
	"log/slog"
	"net/http"

	"github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2asrv"

	"oodrel/daemon/api"
	"oodrel/daemon/client"
	"oodrel/internal/disk"
)

// Path is where messages go, and CardPath where the card is.
const Path, CardPath = "/a2a", a2asrv.WellKnownAgentCardPath

// Card describes the skills that can run.
func Card(origin, version string, skills []api.Skill) *a2a.AgentCard {
	card := &a2a.AgentCard{
		Name: "oodrel", Version: version, Capabilities: a2a.AgentCapabilities{Streaming: true}, Skills: []a2a.AgentSkill{},
		Description:          "Compiles, tests, builds and deploys a JVM application's workspaces in a sandbox. It has no model: send a JSON object like the examples.",
		SupportedInterfaces:  []*a2a.AgentInterface{a2a.NewAgentInterface(origin+Path, a2a.TransportProtocolJSONRPC)},
		DefaultInputModes:    []string{"application/json", "text/plain"},
		DefaultOutputModes:   []string{"application/json", "text/plain"},
		SecuritySchemes:      a2a.NamedSecuritySchemes{"token": a2a.HTTPAuthSecurityScheme{Scheme: "Bearer"}},
		SecurityRequirements: a2a.SecurityRequirementsOptions{{"token": {}}},
	}
	for _, skill := range skills {
		if len(skill.Findings) > 0 {
			continue
		}
		example := api.SkillRunInput{
			Skill: skill.Metadata.ID, WorkspaceInput: api.WorkspaceInput{Workspace: "/srv/workspaces/PROJECT"}, Parameters: map[string]string{},
		}
		for _, parameter := range skill.Spec.Parameters {
			example.Parameters[parameter.Name] = parameter.Description
		}
		if len(skill.Scripts) > 0 {
			example.Script, example.Args = skill.Scripts[0], []string{"ARGUMENT"}
		}
		written, _ := json.Marshal(example) // strings only
		card.Skills = append(card.Skills, a2a.AgentSkill{
			ID: skill.Metadata.ID, Name: skill.Metadata.Name, Description: skill.Metadata.Description,
			Tags: append([]string{}, skill.Spec.Capabilities...), Examples: []string{string(written)},
		})
	}
	return card
}

// sender is whoever a request is from.
type sender struct {
	name   string
	daemon *client.Client
	origin string
}

type senderKey struct{}

func senderOf(ctx context.Context) sender { return ctx.Value(senderKey{}).(sender) }

// Server keeps the tasks of one state directory.
type Server struct {
	store   *store
	handler http.Handler
}

// New reads the tasks that earlier daemons have left in dir.
func New(dir string, log *slog.Logger) *Server {
	tasks := openStore(disk.Host(), dir, log)
	quiet := slog.New(slog.DiscardHandler) // each job is logged where it runs
	sdk := a2asrv.NewHandler(executor{}, a2asrv.WithTaskStore(tasks), a2asrv.WithLogger(quiet))
	return &Server{tasks, a2asrv.NewJSONRPCHandler(&handler{RequestHandler: sdk, store: tasks})}
}

// Serve answers the request of a caller that has been admitted. Only that caller sees its tasks.
func (s *Server) Serve(w http.ResponseWriter, request *http.Request, caller string, daemon *client.Client) {
	ctx := context.WithValue(request.Context(), senderKey{}, sender{caller, daemon, Origin(request)})
	s.store.endOrphans(ctx, endAsItsJob)
	s.handler.ServeHTTP(w, request.WithContext(ctx))
}

// Origin is the address by which a request has reached this host, or a proxy in front of it.
func Origin(request *http.Request) string {
	if request.TLS != nil || request.Header.Get("X-Forwarded-Proto") == "https" {
		return "https://" + request.Host
	}
	return "http://" + request.Host
}
