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

	"oodrel/daemon/config"
	"oodrel/daemon/internal/agent"
	"oodrel/internal/digest"
	"oodrel/internal/fault"
	"oodrel/sandbox"
	"oodrel/sandbox/files"
	"oodrel/sandbox/worker"
)

// Service serves the builds of one configuration.
type Service struct {
	config *config.Config
	agent  *agent.Agent
	*lineage
}

// lineage is what a service shares with those that follow it when the configuration is reloaded.
type lineage struct {
	log *slog.Logger
	// lasts is set in the daemon, where work can outlive its caller.
	lasts        bool
	pool, clerks *worker.Pool
	digests      digest.Cache
	// stamping keeps the walks that no queue bounds to one at a time.
	stamping sync.Mutex
	// charging guards the files that count build time.
	charging sync.Mutex

	open    context.Context
	close   context.CancelCauseFunc
	working sync.WaitGroup

	mu   sync.Mutex
	jobs map[string]*job      // those that have not ended, by id
	runs map[string]*debugRun // by workspace
}

// New starts nothing.
func New(cfg *config.Config, releases *agent.Agent, log *slog.Logger, lasts bool) *Service {
	s := &Service{config: cfg, agent: releases, lineage: &lineage{log: log, lasts: lasts, jobs: map[string]*job{}, runs: map[string]*debugRun{}}}
	s.pool = &worker.Pool{Workers: cfg.Sandbox.Workers, Queue: cfg.Sandbox.Queue, Idle: cfg.Sandbox.Idle, Heartbeat: cfg.Sandbox.Heartbeat, Log: log}
	s.clerks = &worker.Pool{Workers: maxClerks, Queue: maxClerkQueue, Idle: cfg.Sandbox.Idle, Heartbeat: cfg.Sandbox.Heartbeat, Log: log.With("for", "file tools")}
	s.open, s.close = context.WithCancelCause(context.Background())
	return s
}

// Successor serves another configuration with the same workers, jobs and debug runs. Only the last is closed.
func (s *Service) Successor(cfg *config.Config, releases *agent.Agent) *Service {
	return &Service{config: cfg, agent: releases, lineage: s.lineage}
}

// Config is the configuration that it serves.
func (s *Service) Config() *config.Config { return s.config }

// Close ends every job, worker and debug run. A job that has begun to deploy runs to its end.
func (s *Service) Close() {
	s.mu.Lock()
	s.close(fault.New(fault.Failed, "interrupted", "oodrel was stopped during the job").WithHint("run it again"))
	s.mu.Unlock()
	s.working.Wait()
	s.pool.Close()
	s.clerks.Close()
}

// Open opens a directory that the caller may build in. The caller closes it.
func (s *Service) Open(caller agent.Caller, dir string) (*sandbox.Workspace, error) {
	if !filepath.IsAbs(dir) {
		return nil, fault.New(fault.Usage, "no_workspace", "%.200q is not an absolute path", dir).WithHint("name a directory of the host, below sandbox.workspace_roots")
	}
	opened, err := sandbox.OpenWorkspace(s.config.Sandbox.WorkspaceRoots, dir)
	if err != nil {
		return nil, err
	}
	if err = s.mayOpen(caller, opened.Path); err == nil {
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
			return fault.New(fault.Refused, "workspace_not_allowed", "%s overlaps %s, which no build may see", workspace, path).WithHint("name the project's own directory")
		}
	}
	return nil
}

// home is a workspace's private directory, which holds its dependency cache.
func (s *Service) home(workspace string) string {
	return filepath.Join(s.config.StateDir, "sandbox", digest.Bytes([]byte(workspace))[:24], "home")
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
	return os.RemoveAll(filepath.Dir(s.home(workspace)))
}

func (s *Service) hasCache(workspace string) bool {
	_, err := os.Stat(s.home(workspace) + ".provisioned")
	return err == nil
}
