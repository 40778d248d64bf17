package toolchain

import (
	"cmp"
	"context"
	"io/fs"
	"log/slog"
	"net/http"
	"net/url"
	"os"
	"strings"
	"sync"
	"time"

	"oodrel/internal/text"
)

const (
	relayPrefix  = "/mirror/"
	maxFetches   = 16
	maxPathBytes = 1024
	fetchLimit   = 30 * time.Minute
	repeatPause  = 10 * time.Second
)

type relay struct {
	mirrors *Mirrors
	log     *slog.Logger
	clients map[*source]*http.Client
	slots   chan struct{}

	mutex  sync.Mutex
	logged map[complaint]time.Time
}

type complaint struct {
	route  string
	status int
}

// Relay serves GET and HEAD of /mirror/ID/PATH from the real mirrors. Maven shows only the status
// of a failure, so the cause also goes to log.
func (m *Mirrors) Relay(log *slog.Logger) http.Handler {
	h := &relay{
		mirrors: m, log: cmp.Or(log, slog.New(slog.DiscardHandler)),
		clients: map[*source]*http.Client{}, slots: make(chan struct{}, maxFetches), logged: map[complaint]time.Time{},
	}
	roots, err := trusted(m.jdk)
	if err != nil {
		h.log.Warn("the JDK's authorities are not trusted", "reason", err)
	}
	for _, s := range m.sources {
		h.clients[s] = s.client(roots)
	}
	return h
}

func (h *relay) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodGet && r.Method != http.MethodHead {
		w.Header().Set("Allow", "GET, HEAD")
		h.fail(w, "", http.StatusMethodNotAllowed, "mirrors can only be read")
		return
	}
	rest, ok := strings.CutPrefix(r.URL.EscapedPath(), relayPrefix)
	route, name, _ := strings.Cut(rest, "/")
	// EscapedPath is well formed.
	route, _ = url.PathUnescape(route)
	name, _ = url.PathUnescape(name)
	s := h.mirrors.source(route)
	switch {
	case !ok || s == nil:
		h.fail(w, "", http.StatusNotFound, "no such mirror")
	case !staysInside(name):
		h.fail(w, route, http.StatusForbidden, "the path is not that of a file in the mirror")
	default:
		h.fetch(w, r, s, name)
	}
}

// staysInside also refuses what some servers read as "..": backslashes, "..;", ".. " and a second layer of escapes.
func staysInside(name string) bool {
	for segment := range strings.SplitSeq(name, "/") {
		if strings.Trim(segment, ". ") == "" {
			return false
		}
	}
	return len(name) <= maxPathBytes && fs.ValidPath(name) && !strings.ContainsAny(name, `\;%?#`) && !strings.ContainsFunc(name, text.IsControl)
}

func (h *relay) fetch(w http.ResponseWriter, r *http.Request, s *source, name string) {
	ctx, cancel := context.WithTimeout(r.Context(), fetchLimit)
	defer cancel()
	select {
	case h.slots <- struct{}{}:
		defer func() { <-h.slots }()
	case <-ctx.Done():
		h.fail(w, s.route, http.StatusServiceUnavailable, "too many downloads at once")
		return
	}
	// A writer without deadlines still ends with its connection.
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(fetchLimit))

	status, cause := http.StatusNotFound, ""
	for _, next := range []*source{s.first, s} {
		if next != nil && status == http.StatusNotFound {
			status, cause = h.ask(ctx, w, r, next, name)
			cause = next.explain(cause)
		}
	}
	switch status {
	case http.StatusOK:
	case http.StatusNotFound:
		// Maven asks each repository in turn, so this is no news.
		http.NotFound(w, r)
	default:
		h.fail(w, s.route, status, cause)
	}
}

func (h *relay) ask(ctx context.Context, w http.ResponseWriter, r *http.Request, s *source, name string) (status int, cause string) {
	switch {
	case s.unusable != "":
		return http.StatusForbidden, s.unusable
	case s.base.Scheme == "file":
		return serveFile(w, r, s.dir(), name)
	}
	return serveRemote(ctx, w, h.clients[s], r.Method, s.base, name)
}

func serveFile(w http.ResponseWriter, r *http.Request, dir, name string) (status int, cause string) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return http.StatusBadGateway, "the mirror's directory cannot be opened"
	}
	defer root.Close()
	// Looking comes first, because opening a named pipe would block.
	info, err := root.Stat(name)
	if os.IsNotExist(err) || err == nil && !info.Mode().IsRegular() {
		return http.StatusNotFound, ""
	}
	file, err := root.Open(name)
	if err != nil || info == nil {
		return http.StatusForbidden, "the file cannot be read, or is a link that leaves the mirror"
	}
	defer file.Close()
	http.ServeContent(w, r, name, info.ModTime(), file)
	return http.StatusOK, ""
}

// fail logs each kind of failure only now and then, since a build can repeat it without end.
func (h *relay) fail(w http.ResponseWriter, route string, status int, cause string) {
	cause = text.Escape(cause, "")
	h.mutex.Lock()
	key := complaint{route, status}
	due := time.Since(h.logged[key]) >= repeatPause
	if due {
		h.logged[key] = time.Now()
	}
	h.mutex.Unlock()
	if due {
		h.log.Warn("mirror request failed", "mirror", text.Escape(route, ""), "status", status, "reason", cause)
	}
	http.Error(w, "oodrel: "+cause, status)
}
