package rig

import (
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/require"
)

// Agent is the official MCP client, connected to a host.
type Agent struct {
	*mcp.ClientSession
	host *Host

	mu       sync.Mutex
	progress []string
}

type bearer string

func (b bearer) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	request.Header.Set("Authorization", "Bearer "+Secret(string(b)))
	request.Close = true // a daemon may be restarted
	return new(http.Transport).RoundTrip(request)
}

// HTTPClient sends that token's secret with each request.
func HTTPClient(token string) *http.Client { return &http.Client{Transport: bearer(token)} }

// OverHTTP reaches the daemon's /mcp.
func (h *Host) OverHTTP(token string) mcp.Transport {
	return &mcp.StreamableClientTransport{Endpoint: h.URL("/mcp"), HTTPClient: HTTPClient(token)}
}

// OverStdio runs `oodrel mcp` with these flags.
func (h *Host) OverStdio(flags ...string) mcp.Transport {
	return &mcp.CommandTransport{Command: h.Command(append(flags, "mcp")...)}
}

// Agent connects with that version of the protocol, or with "" the newest.
func (h *Host) Agent(transport mcp.Transport, protocol string) *Agent {
	h.T.Helper()
	agent := &Agent{host: h}
	client := mcp.NewClient(&mcp.Implementation{Name: "test", Version: "1"}, &mcp.ClientOptions{
		ProgressNotificationHandler: func(_ context.Context, request *mcp.ProgressNotificationClientRequest) {
			agent.mu.Lock()
			defer agent.mu.Unlock()
			agent.progress = append(agent.progress, request.Params.Message)
		},
	})
	var err error
	agent.ClientSession, err = client.Connect(context.Background(), transport, &mcp.ClientSessionOptions{ProtocolVersion: protocol})
	require.NoError(h.T, err)
	h.T.Cleanup(func() { agent.Close() })
	return agent
}

// Progress returns the steps that have been reported.
func (a *Agent) Progress() []string {
	a.mu.Lock()
	defer a.mu.Unlock()
	return slices.Clone(a.progress)
}

// Tools returns the list.
func (a *Agent) Tools() []*mcp.Tool {
	listed, err := a.ListTools(context.Background(), nil)
	require.NoError(a.host.T, err)
	return listed.Tools
}

// Try calls a tool with arguments in JSON, and asks for progress.
func (a *Agent) Try(ctx context.Context, tool, arguments string) (*mcp.CallToolResult, error) {
	call := &mcp.CallToolParams{Name: tool, Arguments: json.RawMessage(arguments)}
	call.SetProgressToken(tool)
	return a.CallTool(ctx, call)
}

// Ask returns all that a model is given for a call.
func (a *Agent) Ask(tool, arguments string) (text string, failed bool) {
	a.host.T.Helper()
	result, err := a.Try(context.Background(), tool, arguments)
	require.NoError(a.host.T, err)
	require.Len(a.host.T, result.Content, 1)
	require.Nil(a.host.T, result.StructuredContent)
	return result.Content[0].(*mcp.TextContent).Text, result.IsError
}

// OK is Ask for a call that must succeed.
func (a *Agent) OK(tool, arguments string) string {
	a.host.T.Helper()
	text, failed := a.Ask(tool, arguments)
	require.False(a.host.T, failed, text)
	return text
}
