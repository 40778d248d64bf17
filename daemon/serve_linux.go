package daemon

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"log/slog"
	"net"
	"net/http"
	"os"
	"os/signal"
	"path/filepath"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	systemd "github.com/coreos/go-systemd/v22/daemon"
	"github.com/gofrs/flock"
	"github.com/kardianos/service"

	"oodrel/daemon/config"
	"oodrel/daemon/internal/auth"
	"oodrel/daemon/internal/fleet"
	"oodrel/daemon/internal/monitor/metrics"
	"oodrel/daemon/internal/server"
	"oodrel/internal/codes"
	"oodrel/internal/disk"
	"oodrel/internal/fault"
	"oodrel/internal/socket"
	"oodrel/release"
)

// drainTime is how long a stopping daemon waits for requests that are not yet operations, such as uploads.
const drainTime = 5 * time.Second

func socketPath(cfg *config.Config) string {
	return filepath.Join(release.RunDir(cfg.StateDir), "oodrel.sock")
}

// configNote names the file that the daemon has read, for a command that cannot read it.
func configNote(cfg *config.Config) string {
	return filepath.Join(release.RunDir(cfg.StateDir), "config-path")
}

// Serve runs the daemon until SIGTERM or an interrupt, and reloads on SIGHUP. Applications keep running when it ends.
func Serve(cfg *config.Config) error {
	// Signals are caught from the start, so one that comes during recovery does not cut it short.
	signals, hangUps := make(chan os.Signal, 1), make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGTERM, os.Interrupt)
	signal.Notify(hangUps, syscall.SIGHUP)
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	program := &program{config: cfg, log: slog.New(slog.NewTextHandler(io.MultiWriter(agentLog(cfg), os.Stderr), nil))}
	system, err := service.New(program, &service.Config{Name: "oodrel", Option: service.KeyValue{"RunWait": func() {
		go func() {
			for range hangUps {
				_, _ = program.Reload("SIGHUP", false) // it has logged the result
			}
		}()
		<-signals
		signal.Stop(signals) // a second one ends the daemon at once, and leaves the rest to recovery
	}}})
	if err != nil {
		return err
	}
	return system.Run()
}

// program is the daemon as kardianos/service sees it.
type program struct {
	// config is the first one, and is read only for what no reload can change.
	config *config.Config
	log    *slog.Logger

	lock    *flock.Flock
	metrics *metrics.Metrics
	handler *server.Handler
	servers []*http.Server
	work    sync.WaitGroup

	current     atomic.Pointer[generation]
	notReloaded atomic.Pointer[fault.Error]

	// reloading guards the rest.
	reloading  sync.Mutex
	stopping   bool
	stopWatch  context.CancelFunc
	watchEnded chan struct{}
}

func (p *program) Start(service.Service) error {
	p.reloading.Lock()
	defer p.reloading.Unlock()
	first, err := p.firstGeneration()
	if err != nil {
		return err
	}
	local, network, err := p.listen()
	if err != nil {
		return err
	}
	scrapes, err := listenTCP("metrics_listen", p.config.MetricsListen)
	if err != nil {
		return err
	}
	// Refusing to start would keep the applications down after a reboot.
	if err := first.checkDates(); err != nil {
		p.log.Error(err.Error(), "code", fault.From(err).Code, "hint", fault.From(err).Hint)
	}
	// Callers wait in the listeners' backlog meanwhile.
	first.Releases.Boot()
	recordStart(first.Audit, p.config)
	p.watch(first)
	p.current.Store(first)
	p.metrics.WatchFleet(func() *fleet.Service { return p.current.Load().Fleet })
	p.handler = server.New(p.serverOptions(first))
	p.serve(local, p.handler, auth.WithPeer)
	if scrapes != nil {
		open := http.NewServeMux()
		open.Handle("GET /metrics", p.metrics.Handler(metrics.Everything))
		p.serve(scrapes, open, nil)
	}
	address := ""
	if network != nil {
		address = network.Addr().String()
		if first.tls != nil {
			network = tls.NewListener(network, &tls.Config{GetConfigForClient: func(*tls.ClientHelloInfo) (*tls.Config, error) { return p.current.Load().tls, nil }})
		}
		p.serve(network, p.handler, nil)
	}
	p.log.Info("serving", "version", Version().Version, "socket", socketPath(p.config), "listen", address, "tls", first.tls != nil, "tokens", len(p.config.Tokens))
	return notifySystemd(systemd.SdNotifyReady)
}

func (p *program) firstGeneration() (*generation, error) {
	first, err := readCredentials(p.config, nil)
	if err != nil {
		return nil, err
	}
	if uid, _, owned := stateOwner(p.config); owned && uid != os.Geteuid() {
		return nil, fault.New(codes.WrongUser, "%s belongs to uid %d, and the daemon runs as uid %d", p.config.StateDir, uid, os.Geteuid()).
			WithHint("run the daemon as that user, or hand the state over with chown -R")
	}
	p.metrics = metrics.New(Version().Version, first.apps())
	p.metrics.Loaded(first.apps(), first.expiry())
	if first.services, err = openServices(p.config, p.log, p.log, p.metrics); err != nil {
		return nil, err
	}
	return first, first.Webhooks.Check()
}

func (p *program) serverOptions(g *generation) server.Options {
	return server.Options{
		Services: g.Services, Version: Version(), Log: p.log, Tokens: g.tokens, ClientCAs: g.clientCAs,
		Metrics: p.metrics.Handler, Refused: p.metrics.Refused, Reloader: p,
	}
}

func (p *program) tellSystemd(state string) {
	if err := notifySystemd(state); err != nil {
		p.log.Warn("systemd was not told", "state", state, "error", err)
	}
}

func (p *program) listen() (local, network net.Listener, err error) {
	p.lock = flock.New(filepath.Join(release.RunDir(p.config.StateDir), "daemon.lock"))
	if locked, err := p.lock.TryLock(); err != nil {
		return nil, nil, err
	} else if !locked {
		return nil, nil, fault.New(codes.DaemonRunning, "another daemon already serves %s", p.config.StateDir).WithHint("stop it first; applications keep running")
	}
	// A daemon must start on a full disk, and only a broken configuration needs the note.
	if err := errors.Join(disk.Discard(disk.Host(), configNote(p.config)), os.Symlink(p.config.Path, configNote(p.config))); err != nil {
		p.log.Warn("the configuration's path was not noted", "error", err)
	}
	network, err = listenTCP("listen", p.config.Listen)
	if err != nil {
		return nil, nil, err
	}
	local, err = socket.Listen(socketPath(p.config))
	return local, network, err
}

// listenTCP returns no listener for a key that the configuration leaves out.
func listenTCP(key, address string) (net.Listener, error) {
	if address == "" {
		return nil, nil
	}
	listener, err := net.Listen("tcp", address)
	if errors.Is(err, syscall.EADDRINUSE) {
		return nil, fault.New(codes.PortInUse, "%w", err).WithExit(fault.Failed).WithHint("find who has it with `ss -ltnp`, or change `%s` in the configuration", key)
	}
	if err != nil {
		return nil, fault.New(codes.BadConfig, "%w", err).WithHint("change `%s` in the configuration", key)
	}
	return listener, nil
}

func (p *program) serve(listener net.Listener, handler http.Handler, withConn func(context.Context, net.Conn) context.Context) {
	httpServer := &http.Server{
		Handler: handler, ConnContext: withConn, ErrorLog: p.handler.ErrorLog(),
		ReadHeaderTimeout: min(10*time.Second, p.config.Limits.RequestTime), ReadTimeout: p.config.Limits.RequestTime,
		IdleTimeout: time.Minute, MaxHeaderBytes: 32 << 10,
	}
	p.servers = append(p.servers, httpServer)
	p.work.Go(func() {
		if err := httpServer.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			// A daemon that cannot be reached must not look alive. Recovery covers whatever was running.
			p.log.Error("the listener failed", "error", err)
			os.Exit(int(fault.Failed))
		}
	})
}

// Stop takes no more work, and lets the operations that have begun run to their end and be answered.
func (p *program) Stop(service.Service) error {
	p.log.Info("stopping once running operations have ended; applications keep running")
	p.reloading.Lock()
	p.stopping = true
	p.stopWatch()
	p.reloading.Unlock()
	p.tellSystemd(systemd.SdNotifyStopping)
	last := p.current.Load()
	last.Apps.Leave()
	draining, giveUp := context.WithCancel(context.Background())
	defer giveUp()
	var drained sync.WaitGroup
	for _, httpServer := range p.servers {
		drained.Go(func() {
			if httpServer.Shutdown(draining) != nil {
				httpServer.Close()
			}
		})
	}
	last.Builds.Close()
	last.Releases.Close()
	time.AfterFunc(drainTime, giveUp)
	drained.Wait()
	p.work.Wait()
	last.link.Close()
	return p.lock.Close()
}
