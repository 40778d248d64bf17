package config

import (
	"slices"
	"strings"
	"time"

	"oodrel/internal/codes"
	"oodrel/internal/fault"
	"oodrel/sandbox/egress"
)

// Sandbox is how builds run.
type Sandbox struct {
	Policy         Policy        `yaml:"policy"`
	WorkspaceRoots []string      `yaml:"workspace_roots"`
	UID            int           `yaml:"uid"`
	Workers        int           `yaml:"workers"`
	Queue          int           `yaml:"queue"`
	Idle           time.Duration `yaml:"idle"`
	Heartbeat      time.Duration `yaml:"heartbeat"`
	DebugTime      time.Duration `yaml:"debug_time"`
	CacheTime      time.Duration `yaml:"cache_time"`
	KeepFree       Size          `yaml:"keep_free"`
	Limits         BuildLimits   `yaml:"limits"`
	JDK            string        `yaml:"jdk"`
	Maven          string        `yaml:"maven"`
	MavenSettings  string        `yaml:"maven_settings"`
	Gradle         string        `yaml:"gradle"`
	Tools          []string      `yaml:"tools"`
	SkillDirs      []string      `yaml:"skill_dirs"`
}

// Policy says what a build may touch.
type Policy struct {
	Level      Level    `yaml:"level"`
	AllowHosts []string `yaml:"allow_hosts"`
}

// BuildLimits bound one job.
type BuildLimits struct {
	Time      time.Duration `yaml:"time"`
	Output    Size          `yaml:"output"`
	Memory    Size          `yaml:"memory"`
	Disk      Size          `yaml:"disk"`
	Processes int           `yaml:"processes"`
}

// Level is how much a build may do. Each includes the ones before it.
type Level string

// The levels.
const (
	LevelRead    Level = "read"
	LevelWrite   Level = "write"
	LevelNetwork Level = "network"
)

var levels = []Level{LevelRead, LevelWrite, LevelNetwork}

// Grant returns the level that a request runs at. It may lower the policy's, and never raise it.
func (p Policy) Grant(asked Level) (Level, error) {
	switch rank := slices.Index(levels, asked); {
	case asked == "":
		return p.Level, nil
	case rank < 0:
		return "", fault.New(codes.BadRequest, "%.40q is not a level", asked).WithHint("write one of %v", levels)
	case rank > slices.Index(levels, p.Level):
		return "", fault.New(codes.LevelRefused, "this host's policy is %s, and a request cannot raise it to %s", p.Level, asked).
			WithHint("`oodrel sandbox provision DIR` fetches dependencies; or raise sandbox.policy.level in the host's configuration")
	}
	return asked, nil
}

func defaultSandbox() Sandbox {
	return Sandbox{
		Policy: Policy{Level: LevelWrite}, UID: 60999, Workers: 2, Queue: 16, Idle: 10 * time.Minute, Heartbeat: 5 * time.Second, DebugTime: time.Hour,
		CacheTime: 30 * 24 * time.Hour, KeepFree: 1 << 30,
		Limits: BuildLimits{Time: 15 * time.Minute, Output: 16 << 20, Memory: 2 << 30, Disk: 10 << 30, Processes: 1024},
	}
}

func (s *Sandbox) check(check checks, stateDir string) {
	oneOf(check, "policy.level", s.Policy.Level, levels...)
	for _, host := range s.Policy.AllowHosts {
		err := egress.CheckHost(host)
		check.require(err == nil, "policy.allow_hosts", "%v", err)
	}
	for _, root := range s.WorkspaceRoots {
		check.require(root != "", "workspace_roots", "has an empty entry")
	}
	for _, dir := range s.Tools {
		check.require(dir != "" && !Within(stateDir, dir), "tools", "%q must be a directory that does not hold state_dir", dir)
	}
	check.require(s.UID > 0, "uid", "must be an unprivileged user's, not %d", s.UID)
	check.require(s.Workers >= 1, "workers", "must be at least 1")
	check.require(s.Queue >= 0, "queue", "must not be negative")
	check.require(s.Limits.Output > 0, "limits.output", "must be above zero")
	check.require(s.Limits.Memory >= 32<<20, "limits.memory", "must be at least 32MiB")
	check.require(s.Limits.Processes >= 32, "limits.processes", "must be at least 32, since threads count too")
	check.require(s.Limits.Disk >= 1<<20, "limits.disk", "must be at least 1MiB")
	check.positive("cache_time", s.CacheTime)
	check.positive("idle", s.Idle)
	check.positive("heartbeat", s.Heartbeat)
	check.positive("debug_time", s.DebugTime)
	check.positive("limits.time", s.Limits.Time)
}

// Within reports whether a clean path is dir, or lies below it.
func Within(path, dir string) bool {
	return strings.HasPrefix(path+"/", strings.TrimSuffix(dir, "/")+"/")
}
