// Package builds takes source to a released jar without trusting the source: it decides what a
// job may do, has a sandboxed worker do it, and keeps the record.
package builds

import (
	"context"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"

	"oodrel/daemon/config"
	"oodrel/daemon/internal/auth"
	"oodrel/daemon/internal/ops"
	"oodrel/internal/codes"
	"oodrel/internal/digest"
	"oodrel/internal/fault"
	"oodrel/sandbox"
	"oodrel/sandbox/files"
	"oodrel/sandbox/worker"
)

// Service serves the builds of one configuration.
type Service struct {
	config   *config.Config
	releases Releases
	audit    Audit
	*shared
}

// shared is what a service shares with those that follow it when the configuration is reloaded.
type shared struct {
	log               *slog.Logger
	jobs              ops.Runner[*job]
	pool, fileWorkers *worker.Pool
	digests           digest.Cache
	// newest is the service of the configuration that was loaded last.
	newest atomic.Pointer[Service]
	// stamping keeps the walks that no queue bounds to one at a time.
	stamping sync.Mutex
	// charging guards the files that count build time.
	charging sync.Mutex

	open  context.Context
	close context.CancelCauseFunc
	// debugging counts the development instances.
	debugging sync.WaitGroup

	mu           sync.Mutex
	runs         map[string]*devInstance // by workspace
	startingRuns int
}

// New starts no worker.
func New(cfg *config.Config, releases Releases, recorder Audit, log *slog.Logger, daemon bool) *Service {
	s := &Service{config: cfg, releases: releases, audit: recorder, shared: &shared{log: log, jobs: ops.Runner[*job]{Lasts: daemon}, runs: map[string]*devInstance{}}}
	s.pool = &worker.Pool{Workers: cfg.Sandbox.Workers, Queue: cfg.Sandbox.Queue, Idle: cfg.Sandbox.Idle, Heartbeat: cfg.Sandbox.Heartbeat, Log: log}
	s.fileWorkers = &worker.Pool{
		Workers: maxFileWorkers, Queue: maxFileQueue, Idle: cfg.Sandbox.Idle, Heartbeat: cfg.Sandbox.Heartbeat, Log: log.With("for", "file tools"),
	}
	s.open, s.close = context.WithCancelCause(context.Background())
	s.newest.Store(s)
	if daemon {
		go s.reclaimOnAndOn()
	}
	return s
}

// Reloaded serves another configuration with the same workers, jobs and development instances. Only the last is closed.
func (s *Service) Reloaded(cfg *config.Config, releases Releases, recorder Audit) *Service {
	next := &Service{config: cfg, releases: releases, audit: recorder, shared: s.shared}
	s.newest.Store(next)
	return next
}

// Config is the configuration that it serves.
func (s *Service) Config() *config.Config { return s.config }

// Close ends every job, worker and development instance. A job that has begun to deploy runs to its end.
func (s *Service) Close() {
	s.mu.Lock()
	s.close(fault.New(codes.Interrupted, "oodrel was stopped during the job").WithHint("run it again"))
	s.mu.Unlock()
	s.jobs.Close()
	s.debugging.Wait()
	s.pool.Close()
	s.fileWorkers.Close()
}

// Open opens a directory that the caller may build in. The caller closes it.
func (s *Service) Open(caller auth.Caller, dir string) (*sandbox.Workspace, error) {
	if !filepath.IsAbs(dir) {
		return nil, fault.New(codes.NoWorkspace, "%.200q is not an absolute path", dir).WithHint("name a directory of the host, below sandbox.workspace_roots")
	}
	opened, err := sandbox.OpenWorkspace(s.config.Sandbox.WorkspaceRoots, dir)
	if err != nil {
		return nil, err
	}
	err = s.mayOpen(caller, opened.Path)
	if err == nil {
		err = s.checkApart(opened.Path)
	}
	if err != nil {
		opened.Close()
		return nil, err
	}
	return opened, nil
}

// checkApart refuses a workspace that would show a build what the sandbox is there to hide.
func (s *Service) checkApart(workspace string) error {
	guarded := append([]string{s.config.StateDir, s.config.Path}, s.config.CredentialFiles()...)
	for _, app := range s.config.Apps {
		guarded = append(guarded, app.Home)
	}
	for _, path := range guarded {
		if real, err := filepath.EvalSymlinks(path); err == nil { // else it is not there to be seen
			path = real
		}
		if config.Within(path, workspace) || config.Within(workspace, path) {
			return fault.New(codes.WorkspaceNotAllowed, "%s overlaps %s, which no build may see", workspace, path).WithHint("name the project's own directory")
		}
	}
	return nil
}

// home is a workspace's private directory, which holds its dependency cache.
func (s *Service) home(workspace string) string {
	return filepath.Join(s.cacheDir(workspace), "home")
}

// homes returns the home that a job may write. At the level read, that is one which no other level uses,
// and the cache is only shown.
func (s *Service) homes(workspace string, level config.Level) (writable, cache string) {
	writable = s.home(workspace)
	if level == config.LevelRead {
		writable, cache = writable+"-of-read", writable
	}
	// A fork only reads its origin's cache, until it is provisioned itself.
	if origin, _, isFork := strings.Cut(workspace, "/"+ForksDir+"/"); isFork && !s.hasCache(workspace) && level != config.LevelNetwork {
		cache = s.home(origin)
	}
	return writable, cache
}

// ForksDir is where a workspace has its forks.
const ForksDir = files.OwnDir + "/forks"

// Forget removes what is kept for a workspace that is gone.
func (s *Service) Forget(workspace string) error {
	return os.RemoveAll(s.cacheDir(workspace))
}

func (s *Service) hasCache(workspace string) bool {
	_, err := os.Stat(s.home(workspace) + ".provisioned")
	return err == nil
}
