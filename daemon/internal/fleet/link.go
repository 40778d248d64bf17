package fleet

import (
	"context"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/nats-io/nkeys"

	"oodrel/daemon/config"
	"oodrel/internal/codes"
	"oodrel/internal/fault"
	"oodrel/internal/text"
)

// callTime bounds one call of NATS. An election of its own takes longer, so callers try again.
const callTime = 3 * time.Second

// Link is one process's connection. It dials when it is first needed, and then for ever.
type Link struct {
	config *config.Fleet
	log    *slog.Logger
	// instance tells this process from another that has the same name.
	instance string

	standings

	mu      sync.Mutex
	conn    *nats.Conn
	buckets *buckets
}

// NewLink returns nil for a host that is in no fleet.
func NewLink(cfg *config.Fleet, log *slog.Logger) *Link {
	if cfg == nil {
		return nil
	}
	return &Link{config: cfg, log: log, instance: rand.Text()[:10]}
}

// Close ends the connection.
func (l *Link) Close() {
	if l == nil {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.conn != nil {
		l.conn.Close()
	}
}

// noRoom has the codes of JetStream for the limits of an account, a server and a stream.
var noRoom = []jetstream.ErrorCode{10002, 10047, 10077}

func unreachable(err error) error {
	if _, known := errors.AsType[*fault.Error](err); known || err == nil {
		return err
	}
	if refusal, isAPI := errors.AsType[*jetstream.APIError](err); isAPI && slices.Contains(noRoom, refusal.ErrorCode) {
		return fault.New(codes.DiskFull, "NATS has no room: %w", err).WithHint("raise max_bytes of the bucket %s, or the account's storage", jarsBucket)
	}
	if errors.Is(err, nats.ErrReconnectBufExceeded) { // there is no such buffer
		err = nats.ErrDisconnected
	}
	return fault.New(codes.FleetUnreachable, "NATS does not answer as it should: %w", err).
		WithHint("check fleet.nats, and that the servers run with JetStream; each host goes on serving, and `oodrel rollback` works on it")
}

// options read their files at each dial, so renewed credentials need no restart.
func (l *Link) options() []nats.Option {
	cfg := l.config.NATS
	options := []nats.Option{
		nats.Name("oodrel " + l.config.Name), nats.MaxReconnects(-1), nats.ReconnectWait(min(l.config.Heartbeat, 2*time.Second)), nats.IgnoreAuthErrorAbort(),
		nats.PingInterval(max(l.config.Heartbeat, 2*time.Second)),
		// What could not be sent at once is out of date by the time that it could.
		nats.ReconnectBufSize(-1),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { l.log.Debug("NATS reports", "error", err) }),
	}
	if cfg.CredsFile != "" {
		options = append(options, credentials(cfg.CredsFile))
	}
	if cfg.CAFile != "" {
		options = append(options, nats.ClientTLSConfig(nil, func() (*x509.CertPool, error) {
			authorities, err := config.ReadAuthorities(cfg.CAFile)
			return authorities.Pool(), err
		}))
	}
	if cfg.CertFile != "" {
		options = append(options, nats.ClientTLSConfig(func() (tls.Certificate, error) {
			pair, err := config.ReadKeyPair(cfg.CertFile, cfg.KeyFile)
			if err != nil {
				return tls.Certificate{}, err
			}
			return *pair, nil
		}, nil))
	}
	return options
}

func credentials(file string) nats.Option {
	return nats.UserJWT(func() (string, error) {
		content, err := text.ReadFile(file)
		if err != nil {
			return "", err
		}
		return nkeys.ParseDecoratedJWT([]byte(content))
	}, func(nonce []byte) ([]byte, error) {
		content, err := text.ReadFile(file)
		if err != nil {
			return nil, err
		}
		key, err := nkeys.ParseDecoratedUserNKey([]byte(content))
		if err != nil {
			return nil, err
		}
		return key.Sign(nonce)
	})
}

func (l *Link) open(ctx context.Context) (_ *buckets, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.conn == nil || l.conn.IsClosed() {
		if l.conn, err = nats.Connect(strings.Join(l.config.NATS.Servers, ","), l.options()...); err != nil {
			return nil, unreachable(err)
		}
		l.buckets = nil
		// Over TLS, only NATS 2.12 and later tell a client of the other servers.
		if l.conn.ConnectedClusterName() != "" && len(l.conn.Servers()) == 1 {
			l.log.Warn("this host knows one server of a NATS cluster, and loses its fleet with that server", "server", l.conn.ConnectedUrlRedacted(),
				"hint", "list every server in fleet.nats.servers, unless that address stands for all")
		}
	}
	if l.buckets == nil {
		l.buckets, err = l.bind(ctx)
	}
	return l.buckets, unreachable(err)
}

// forget has the buckets looked up again, in case NATS has lost them.
func (l *Link) forget() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.buckets = nil
}

// call gives one piece of work the buckets and its time.
func call[T any](ctx context.Context, l *Link, work func(context.Context, *buckets) (T, error)) (result T, err error) {
	b, err := l.open(ctx)
	if err != nil {
		return result, err
	}
	ctx, cancel := context.WithTimeout(ctx, callTime)
	defer cancel()
	result, err = work(ctx, b)
	if errors.Is(err, nats.ErrNoResponders) || errors.Is(err, jetstream.ErrNoStreamResponse) || errors.Is(err, jetstream.ErrStreamNotFound) {
		l.forget()
	}
	return result, unreachable(err)
}

// token turns a name into one part of a key.
var token = strings.NewReplacer(".", "=d", "+", "=p").Replace

var untoken = strings.NewReplacer("=d", ".", "=p", "+").Replace

func pause(ctx context.Context, length time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(length):
		return true
	}
}
