package egress

import (
	"context"
	"log/slog"
	"net/http"
	"sync"
	"time"

	"oodrel/internal/text"
)

const linesPerMinute = 300

// budget bounds one kind of log line, and counts what it leaves out.
type budget struct {
	mutex         sync.Mutex
	since         time.Time
	used, omitted int
}

func (b *budget) take(log *slog.Logger) bool {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if time.Since(b.since) >= time.Minute {
		b.since, b.used = time.Now(), 0
	}
	if b.used < linesPerMinute {
		b.used++
		return true
	}
	b.omitted++
	if b.omitted == 1 {
		log.Warn("egress log is flooded; connections are only counted for up to a minute")
		time.AfterFunc(time.Minute-time.Since(b.since), func() { b.flush(log) })
	}
	return false
}

func (b *budget) flush(log *slog.Logger) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if b.omitted > 0 {
		log.Warn("egress connections not logged", "count", b.omitted)
		b.omitted = 0
	}
}

// record keeps two budgets, so that a flood of refusals cannot hide a connection that was made.
func (p *Proxy) record(host, port string, v verdict) {
	message, level, lines := "egress refused", slog.LevelWarn, &p.refusedLines
	switch v.status {
	case 0:
		message, level, lines = "egress allowed", slog.LevelInfo, &p.allowedLines
	case http.StatusBadGateway:
		message = "egress failed"
	}
	address := ""
	if v.address.IsValid() {
		address = v.address.String()
	}
	if lines.take(p.log) {
		p.log.Log(context.Background(), level, message, "host", harmless(host), "port", harmless(port), "address", address, "reason", v.reason)
	}
}

func harmless(s string) string { return text.Escape(s[:min(len(s), maxNameBytes)], "") }
