package server

import (
	"log"
	"net/http"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"oodrel/daemon/internal/auth"
	"oodrel/daemon/internal/server/a2aserver"
	"oodrel/daemon/internal/server/mcpserver"
)

// Handler is the whole API. A request keeps the configuration that it began with.
type Handler struct {
	current  atomic.Pointer[server]
	throttle auth.Throttle
	// handshakes has reports of its own, so that a port scan does not hide refused tokens.
	handshakes auth.Throttle
	budgets    auth.Budgets
	mcpCalls   mcpserver.Calls
	// tasks is made when it is first needed.
	tasks func() *a2aserver.Server
}

// New returns the handler of the whole API.
func New(options Options) *Handler {
	h := &Handler{tasks: sync.OnceValue(func() *a2aserver.Server {
		return a2aserver.New(filepath.Join(options.Apps.Config.StateDir, "tasks"), options.Log)
	})}
	h.current.Store(newServer(h, options))
	return h
}

// Replace serves new requests with another configuration, and ends those whose token is gone.
func (h *Handler) Replace(options Options) {
	h.current.Swap(newServer(h, options)).Tokens.Retire(options.Tokens)
}

func (h *Handler) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	h.current.Load().echo.ServeHTTP(w, request)
}

// ErrorLog is for the http.Server, which writes a line for each handshake that fails.
func (h *Handler) ErrorLog() *log.Logger { return log.New(errorWriter{h}, "", 0) }

type errorWriter struct{ handler *Handler }

func (w errorWriter) Write(line []byte) (int, error) {
	s, message := w.handler.current.Load(), strings.TrimSpace(string(line))
	if !strings.HasPrefix(message, "http: TLS handshake error") {
		s.Log.Warn(message)
		return len(line), nil
	}
	if strings.HasSuffix(message, ": EOF") { // a balancer that only tries the port
		return len(line), nil
	}
	s.Refused("tls_handshake")
	if s.mayReport(&w.handler.handshakes) {
		s.Log.Warn(message[:min(len(message), 500)], "code", "tls_handshake")
	}
	return len(line), nil
}

func (s *server) mayReport(budget *auth.Throttle) bool {
	allowed, last := budget.MayReport(time.Now())
	if last {
		s.Log.Warn("too many strangers are refused to log each; for the rest of this minute, only oodrel_access_refusals_total counts them")
	}
	return allowed
}
