package worker

import (
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"golang.org/x/net/netutil"
)

// maxConnections keeps a build from using up the daemon's descriptors.
const maxConnections = 64

// Gateway serves the one port by which a sandbox reaches the host. The zero value is shut.
type Gateway struct{ handler atomic.Pointer[http.Handler] }

// Open lets requests through to the handler, until shut is called.
func (g *Gateway) Open(handler http.Handler) (shut func()) {
	g.handler.Store(&handler)
	return func() { g.handler.Store(nil) }
}

// Serve returns when the listener is closed.
func (g *Gateway) Serve(listener net.Listener) {
	server := &http.Server{ReadHeaderTimeout: 30 * time.Second, IdleTimeout: 10 * time.Second, MaxHeaderBytes: 32 << 10, Handler: http.HandlerFunc(g.serve)}
	defer server.Close()
	_ = server.Serve(netutil.LimitListener(listener, maxConnections)) // it ends with its sandbox
}

func (g *Gateway) serve(w http.ResponseWriter, request *http.Request) {
	if handler := g.handler.Load(); handler != nil {
		(*handler).ServeHTTP(w, request)
	} else {
		http.Error(w, "oodrel: this job has no network", http.StatusForbidden)
	}
}
