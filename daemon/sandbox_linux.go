package daemon

import (
	"io"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"oodrel/daemon/config"
	"oodrel/daemon/internal/builds"
	"oodrel/daemon/internal/jvm/applog"
	"oodrel/daemon/internal/jvm/keeper"
	"oodrel/daemon/internal/jvm/sharing"
	"oodrel/sandbox"
	"oodrel/sandbox/worker"
)

// Hidden runs the verbs under which this binary owns a JVM, makes its archive, confines a build or works in a sandbox.
// It reports whether the arguments were one of them.
func Hidden(args []string) (bool, error) {
	if len(args) == 0 {
		return false, nil
	}
	switch args[0] {
	case keeper.Verb:
		return true, keeper.Main(args[1:])
	case sharing.Verb:
		return true, sharing.Main(args[1:])
	case worker.Verb:
		return true, worker.Main(args[1:])
	case sandbox.Verb:
		sandbox.Main(args[1:])
	}
	return false, nil
}

// SandboxRun runs one command in the sandbox, as this user, and returns its exit status.
func SandboxRun(cfg *config.Config, dir string, level config.Level, argv []string) (int, error) {
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	return builds.Run(cfg, slog.New(slog.NewTextHandler(os.Stderr, nil)), dir, level, argv, signals)
}

// agentLog is the channel `agent`.
func agentLog(cfg *config.Config) io.Writer {
	return applog.Writer{Path: applog.AgentPath(cfg.StateDir), Limit: 10 << 20}
}
