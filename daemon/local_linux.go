package daemon

import (
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net"
	"net/http"
	"os"
	"os/signal"
	"os/user"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"

	"oodrel/daemon/api"
	"oodrel/daemon/client"
	"oodrel/daemon/config"
	"oodrel/daemon/internal/auth"
	"oodrel/daemon/internal/monitor"
	"oodrel/daemon/internal/server"
	"oodrel/internal/codes"
	"oodrel/internal/disk"
	"oodrel/internal/fault"
	"oodrel/internal/socket"
	"oodrel/selfcheck"
)

// Connect reaches this host's daemon. Where none listens, it serves the same API in this process,
// as the state's owner; so the caller opens the files it will send first.
func Connect(cfg *config.Config) (*client.Client, error) {
	if daemon, err := reach(cfg); daemon != nil || err != nil {
		return daemon, err
	}
	return serveSelf(cfg)
}

// ConnectDespite reaches the daemon that was started with a configuration file which no longer
// loads, so that a slip in an editor does not stop a rollback. It returns nil if there is none.
func ConnectDespite(configPath string) *client.Client {
	cfg := config.Salvage(configPath)
	if cfg == nil || !serves(cfg) {
		return nil
	}
	daemon, _ := reach(cfg) // the caller reports the configuration
	return daemon
}

// serves reports whether the last daemon of the state directory has read this very file.
func serves(cfg *config.Config) bool {
	noted, noteErr := os.Stat(configNote(cfg))
	file, fileErr := os.Stat(cfg.Path)
	return noteErr == nil && fileErr == nil && os.SameFile(noted, file)
}

// reach returns nil where no daemon listens.
func reach(cfg *config.Config) (*client.Client, error) {
	path := socketPath(cfg)
	conn, err := socket.Dial(path)
	switch {
	case err == nil:
		return client.Local(conn, func() (*net.UnixConn, error) { return socket.Dial(path) }), nil
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ECONNREFUSED):
		return nil, nil
	case errors.Is(err, fs.ErrPermission):
		return nil, fault.New(codes.PermissionDenied, "this user may not use %s: %w", cfg.StateDir, err).
			WithHint("use sudo, or reach the daemon with --host URL and a token")
	}
	return nil, err
}

// openLocal opens the state in this process, as its owner. It names the user from before that.
func openLocal(cfg *config.Config) (local services, actor string, err error) {
	actor = auth.ActorName(os.Getuid(), os.Getpid())
	if uid, gid, owned := stateOwner(cfg); owned && uid != 0 && os.Geteuid() == 0 {
		if err := become(uid, gid); err != nil {
			return local, "", fmt.Errorf("becoming the owner of %s: %w", cfg.StateDir, err)
		}
	}
	log := slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn}))
	local, err = openServices(cfg, log, slog.New(slog.NewTextHandler(agentLog(cfg), nil)), nil)
	return local, actor, err
}

func serveSelf(cfg *config.Config) (*client.Client, error) {
	local, actor, err := openLocal(cfg)
	if err != nil {
		return nil, err
	}
	go guardOperations(local, catchSignals())
	handler := server.New(server.Options{Services: local.Services, Version: Version(), Log: local.Apps.Log})
	asActor := func(request *http.Request) *http.Request {
		return request.WithContext(auth.WithLocalCaller(request.Context(), actor))
	}
	return client.InProcess(handler.Transport(asActor), local.close), nil
}

func stateOwner(cfg *config.Config) (uid, gid int, exists bool) {
	info, err := os.Stat(cfg.StateDir)
	if err != nil {
		return 0, 0, false // opening the store makes it, or says why not
	}
	uid, gid = disk.Owner(info)
	return uid, gid, true
}

// become takes on the ids that a daemon of that user would have, so that a JVM gets the same ones.
func become(uid, gid int) error {
	var groups []int
	if account, err := user.LookupId(strconv.Itoa(uid)); err == nil {
		ids, err := account.GroupIds()
		if err != nil {
			return err
		}
		for _, id := range append([]string{account.Gid}, ids...) {
			number, err := strconv.Atoi(id)
			if err != nil {
				return err
			}
			groups = append(groups, number)
		}
		gid = groups[0]
	}
	return errors.Join(syscall.Setgroups(groups), syscall.Setgid(gid), syscall.Setuid(uid))
}

func catchSignals() chan os.Signal {
	signals := make(chan os.Signal, 4)
	signal.Notify(signals, syscall.SIGHUP, syscall.SIGPIPE, syscall.SIGTERM, os.Interrupt)
	return signals
}

// guardOperations keeps a hang-up or one Ctrl-C from abandoning an operation half way.
func guardOperations(local services, signals chan os.Signal) {
	interrupts := 0
	for received := range signals {
		if received == syscall.SIGPIPE && !outputIsClosed() {
			continue // any connection that breaks sends it, as one to NATS may
		}
		local.Apps.Leave()
		if received == os.Interrupt {
			interrupts++
		}
		if !local.Releases.HasOperated() || interrupts > 1 {
			if interrupts < 2 {
				local.Builds.Close()
			}
			os.Exit(128 + int(received.(syscall.Signal)))
		}
		if received != syscall.SIGPIPE {
			fmt.Fprintln(os.Stderr, "oodrel: finishing the operation first; press Ctrl-C again to leave it to `oodrel recover`")
		}
	}
}

func outputIsClosed() bool {
	outputs := []unix.PollFd{{Fd: int32(unix.Stdout)}, {Fd: int32(unix.Stderr)}}
	broken, err := unix.Poll(outputs, 0) // asked for no event, it counts errors and hang-ups
	return err != nil || broken > 0
}

// CheckProcess is the self-check of any JVM. It needs no configuration and no state.
func CheckProcess(pid int, expect string) (api.Report, error) {
	if err := monitor.CheckExpect(expect); err != nil {
		return api.Report{}, err
	}
	return new(selfcheck.Checker).Check(selfcheck.Target{PID: pid, Expect: expect}), nil
}
