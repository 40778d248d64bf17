// Package config reads and checks oodrel.yaml.
package config

import (
	"time"

	"github.com/dustin/go-humanize"
)

// DefaultPath is where the configuration is unless --config or OODREL_CONFIG says otherwise.
const DefaultPath = "/etc/oodrel/oodrel.yaml"

// Config is the whole file. Load has made its paths absolute.
type Config struct {
	// Path is the file itself.
	Path           string          `yaml:"-"`
	StateDir       string          `yaml:"state_dir"`
	Listen         string          `yaml:"listen"`
	MetricsListen  string          `yaml:"metrics_listen"`
	TLS            *TLS            `yaml:"tls"`
	AllowPlainHTTP bool            `yaml:"allow_plain_http"`
	Webhooks       []Webhook       `yaml:"webhooks"`
	Tokens         []Token         `yaml:"tokens"`
	Limits         Limits          `yaml:"limits"`
	CheckInterval  time.Duration   `yaml:"check_interval"`
	Apps           map[string]*App `yaml:"apps"`
	Sandbox        Sandbox         `yaml:"sandbox"`
	Fleet          *Fleet          `yaml:"fleet"`
}

// Limits bounds one request.
type Limits struct {
	Upload      Size          `yaml:"upload"`
	Files       int           `yaml:"files"`
	RequestTime time.Duration `yaml:"request_time"`
}

// Scope is a kind of thing that a token may do.
type Scope string

// The scopes.
const (
	Read    Scope = "read"
	Push    Scope = "push"
	Operate Scope = "operate"
	Build   Scope = "build"
	Approve Scope = "approve"
	ToFleet Scope = "fleet"
)

// Token is one credential for the TCP listener. A limit that is left out does not apply.
type Token struct {
	Name       string   `yaml:"name"`
	SecretFile string   `yaml:"secret_file"`
	Scopes     []Scope  `yaml:"scopes"`
	Apps       []string `yaml:"apps"`
	Layers     []string `yaml:"layers"`
	Jars       []string `yaml:"jars"`
	Workspaces []string `yaml:"workspaces"`
	Budget     Budget   `yaml:"budget"`
}

// App is one application on this host.
type App struct {
	Home         string         `yaml:"home"`
	Jar          string         `yaml:"jar"`
	LibDir       string         `yaml:"lib_dir"`
	MainClass    string         `yaml:"main_class"`
	ClassPath    []string       `yaml:"class_path"`
	LoaderPath   []string       `yaml:"loader_path"`
	Strategy     Strategy       `yaml:"strategy"`
	Run          *Run           `yaml:"run"`
	Service      *Service       `yaml:"service"`
	Bake         time.Duration  `yaml:"bake"`
	BlueGreen    Overlap        `yaml:"bluegreen"`
	Canary       Canary         `yaml:"canary"`
	Reload       Reloading      `yaml:"reload"`
	Balancer     *Balancer      `yaml:"balancer"`
	Health       Health         `yaml:"health"`
	Gate         Gate           `yaml:"gate"`
	Approvals    []ApprovalRule `yaml:"approvals"`
	Guardrails   []Guardrail    `yaml:"guardrails"`
	Signatures   Signatures     `yaml:"signatures"`
	Log          Log            `yaml:"log"`
	Keep         int            `yaml:"keep"`
	KeepPrepared time.Duration  `yaml:"keep_prepared"`
	TrackedFiles []string       `yaml:"tracked_files"`
	ShippedFiles []string       `yaml:"shipped_files"`
}

// Run has oodrel start the JVM.
type Run struct {
	Port        int               `yaml:"port"`
	User        string            `yaml:"user"`
	Java        string            `yaml:"java"`
	JavaOptions []string          `yaml:"java_options"`
	Args        []string          `yaml:"args"`
	Env         map[string]string `yaml:"env"`
	EnvFile     string            `yaml:"env_file"`
	StopTimeout time.Duration     `yaml:"stop_timeout"`
	Umask       string            `yaml:"umask"`

	ClassSharing bool `yaml:"class_sharing"`
	Runtime      bool `yaml:"runtime"`
}

// Service has something else start the JVM.
type Service struct {
	Start   []string      `yaml:"start"`
	Stop    []string      `yaml:"stop"`
	Port    int           `yaml:"port"`
	User    string        `yaml:"user"`
	PIDFile string        `yaml:"pid_file"`
	LogFile string        `yaml:"log_file"`
	Timeout time.Duration `yaml:"timeout"`
}

// Health says when a started JVM counts as working.
type Health struct {
	Type         string        `yaml:"type"`
	Host         string        `yaml:"host"`
	Port         int           `yaml:"port"`
	Path         string        `yaml:"path"`
	Timeout      time.Duration `yaml:"timeout"`
	AwaitRunners bool          `yaml:"await_runners"`
	Warmup       []string      `yaml:"warmup"`
	WarmupRounds int           `yaml:"warmup_rounds"`
	Smoke        []string      `yaml:"smoke"`
	SmokeTimeout time.Duration `yaml:"smoke_timeout"`

	// PathStated is false for the default path, which yields to what Spring says.
	PathStated bool `yaml:"-"`
}

// Log bounds the output that is kept for each release.
type Log struct {
	MaxSize Size `yaml:"max_size"`
	Keep    int  `yaml:"keep"`
	// Retain is how long the log of a pruned release stays after its last line.
	Retain time.Duration `yaml:"retain"`
}

// Size is a number of bytes, written like 50MB or 2GiB.
type Size int64

func (s Size) String() string { return humanize.IBytes(uint64(s)) }

// Port is where the application serves, or 0 if the configuration does not say.
func (a *App) Port() int {
	switch {
	case a.Run != nil:
		return a.Run.Port
	case a.Service != nil:
		return a.Service.Port
	}
	return 0
}

// User is the account that the application runs as, or "" if the configuration does not say.
func (a *App) User() string {
	switch {
	case a.Run != nil:
		return a.Run.User
	case a.Service != nil:
		return a.Service.User
	}
	return ""
}
