package mcpserver

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"io"
	"net/http"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const sessionHeader = "Mcp-Session-Id"

// Calls holds the calls that run over HTTP. Before the protocol of 2026-07-28, a client cancels one by
// a request of its own; since then, by hanging up. The zero value is ready.
type Calls struct {
	// running maps a callName to its context.CancelFunc.
	running sync.Map
}

// callName has the session, since two agents with one token number their calls alike.
type callName struct{ caller, session, id string }

// envelope is as much of a message as decides how it is served.
type envelope struct {
	ID     json.RawMessage `json:"id"`
	Method string          `json:"method"`
	Params struct {
		RequestID json.RawMessage `json:"requestId"`
		Meta      struct {
			ProgressToken any `json:"progressToken"`
		} `json:"_meta"`
	} `json:"params"`
}

// ServeHTTP answers one request. A session is only a name, so each request is held to its own token.
func (c *Calls) ServeHTTP(server *mcp.Server, caller string, w http.ResponseWriter, request *http.Request) {
	// The SDK reads it again, and says what is wrong with it.
	body, _ := io.ReadAll(request.Body)
	request.Body = io.NopCloser(io.MultiReader(bytes.NewReader(body), request.Body))
	var message envelope
	_ = json.Unmarshal(body, &message)

	session := request.Header.Get(sessionHeader)
	switch {
	case message.Method == "initialize":
		w.Header().Set(sessionHeader, rand.Text())
	case message.Method == "notifications/cancelled":
		if cancel, runs := c.running.Load(callName{caller, session, string(message.Params.RequestID)}); runs {
			cancel.(context.CancelFunc)()
		}
	case message.Method == "tools/call" && session != "":
		cancelled, cancel := context.WithCancel(context.Background())
		defer cancel()
		name := callName{caller, session, string(message.ID)}
		c.running.Store(name, cancel)
		defer c.running.Delete(name)
		server.AddReceivingMiddleware(endWith(cancelled))
	}
	w.Header().Set("X-Accel-Buffering", "no") // nginx would hold the progress back
	options := &mcp.StreamableHTTPOptions{
		Stateless: true, JSONResponse: message.Params.Meta.ProgressToken == nil, PropagateRequestCancellation: true,
		DisableLocalhostProtection: true, // a page that rebinds a name to this host has no token, and a proxy in front passes another Host on
	}
	mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, options).ServeHTTP(w, request)
}

func endWith(cancelled context.Context) mcp.Middleware {
	return func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
			ctx, cancel := context.WithCancel(ctx)
			defer cancel()
			defer context.AfterFunc(cancelled, cancel)()
			return next(ctx, method, request)
		}
	}
}
