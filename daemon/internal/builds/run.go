package builds

import (
	"cmp"
	"context"
	"log/slog"
	"os"
	"time"

	"oodrel/daemon/config"
	"oodrel/daemon/internal/auth"
	"oodrel/internal/disk"
	"oodrel/sandbox"
	"oodrel/sandbox/toolchain"
	"oodrel/sandbox/worker"
)

// Run runs one command in a sandbox of its own, on this process's standard streams, and returns its exit status.
func Run(cfg *config.Config, log *slog.Logger, dir string, asked config.Level, argv []string, signals <-chan os.Signal) (int, error) {
	s := &Service{config: cfg}
	level, err := cfg.Sandbox.Policy.Grant(asked)
	if err != nil {
		return 0, err
	}
	workspace, err := s.Open(auth.Caller{}, dir)
	if err != nil {
		return 0, err
	}
	defer workspace.Close()
	h, err := hostFor(cfg.Sandbox, workspace)
	if err != nil {
		return 0, err
	}
	ctx, end := context.WithCancelCause(context.Background())
	defer end(nil)
	var home, cache string
	if s.ownsCache(workspace.Path) {
		home, cache = s.homes(workspace.Path, level)
		_ = s.markUsed(workspace.Path) // else the cache ages as if this had not run
	}
	spec, output := h.spec(workspace, level, home, cache), &outputBudget{limit: h.Limits.Output, spent: end}
	spec.Disk = s.diskFor(workspace.Path, roomStep)
	if home == "" {
		spec.Disk.Counted = spec.Disk.Counted[:1]
	}
	spec.Argv, spec.Stdin, spec.Stdout, spec.Stderr = argv, os.Stdin, limitedOutput{output, os.Stdout}, limitedOutput{output, os.Stderr}
	// Maven 3.9 reads the first, and 3.8 needs `-s "$MAVEN_SETTINGS"`.
	spec.Env = append(spec.Env, h.env(level == config.LevelNetwork)...)
	spec.Env = append(spec.Env, "MAVEN_ARGS=-s "+toolchain.SettingsPath, "MAVEN_SETTINGS="+toolchain.SettingsPath)
	if level == config.LevelNetwork {
		var gateway worker.Gateway
		handler, shut := h.network(level, log)
		defer shut()
		gateway.Open(handler)
		spec.Serve = gateway.Serve
	}
	box, err := sandbox.Start(spec)
	if err != nil {
		return 0, explainDisk(err, spec.Disk)
	}
	defer time.AfterFunc(h.Limits.Time, func() { end(h.tooLong()) }).Stop()
	defer context.AfterFunc(ctx, box.Kill)()
	go func() {
		box.Signal(<-signals)
		<-signals
		box.Kill()
	}()
	exit := box.Wait()
	return exit.Code, cmp.Or(context.Cause(ctx), explainDisk(worker.LimitError(exit, spec.Limits), spec.Disk))
}

// ownsCache holds for the state's owner. Anybody else gets an empty home.
func (s *Service) ownsCache(workspace string) bool {
	info, err := os.Stat(s.cachesDir())
	if err != nil || !s.hasCache(workspace) {
		return false
	}
	uid, _ := disk.Owner(info)
	return uid == os.Geteuid()
}
