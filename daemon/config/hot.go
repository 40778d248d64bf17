package config

import (
	"net"
	"net/url"
	"slices"
	"strings"
	"time"

	"oodrel/internal/lazy"
)

// Overlap is how one JVM takes over from another under bluegreen.
type Overlap struct {
	Address      string        `yaml:"address"`
	DrainTimeout time.Duration `yaml:"drain_timeout"`
	Standby      time.Duration `yaml:"standby"`
	HoldWork     bool          `yaml:"hold_work"`
	Nginx        *Nginx        `yaml:"nginx"`
}

// Nginx moves the traffic in place of the keeper.
type Nginx struct {
	UpstreamFile string   `yaml:"upstream_file"`
	Upstream     string   `yaml:"upstream"`
	Command      []string `yaml:"reload"`
	PIDFile      string   `yaml:"pid_file"`
}

// Canary is what a new JVM must show with its share of the traffic.
type Canary struct {
	Time        time.Duration `yaml:"time"`
	MinRequests int           `yaml:"min_requests"`
	// ExtraErrors is in percentage points.
	ExtraErrors float64 `yaml:"extra_errors"`
	Slowdown    float64 `yaml:"slowdown"`
}

// Reloading tunes the strategy reload.
type Reloading struct {
	Otherwise Strategy `yaml:"otherwise"`
	MaxLeaked int      `yaml:"max_leaked"`
}

// Balancer takes the host out of a remote load balancer, and puts it back.
type Balancer struct {
	Drain   []string      `yaml:"drain"`
	Undrain []string      `yaml:"undrain"`
	Timeout time.Duration `yaml:"timeout"`
}

// UnmarshalYAML decodes over the defaults.
func (n *Nginx) UnmarshalYAML(decode func(any) error) error {
	type nginx Nginx
	*n = Nginx{Command: []string{"nginx", "-s", "reload"}, PIDFile: "/run/nginx.pid"}
	return decode((*nginx)(n))
}

// UnmarshalYAML decodes over the defaults.
func (b *Balancer) UnmarshalYAML(decode func(any) error) error {
	type balancer Balancer
	*b = Balancer{Timeout: time.Minute}
	return decode((*balancer)(b))
}

// Nginx is nil unless nginx moves the traffic.
func (a *App) Nginx() *Nginx {
	if !a.Overlaps() {
		return nil
	}
	return a.BlueGreen.Nginx
}

var upstreamName = lazy.Regexp(`^[A-Za-z0-9][A-Za-z0-9_.+-]*$`)

func (a *App) checkHot(check checks) {
	check.require(a.Run != nil || !a.Strategy.traits().hot, "strategy", "%s needs `run`: oodrel must start the JVM itself", a.Strategy)
	check.require(a.Bake >= 0, "bake", "must not be negative")
	check.require(a.BlueGreen.Standby >= 0, "bluegreen.standby", "must not be negative")
	check.require(a.BlueGreen.Address == "" || net.ParseIP(a.BlueGreen.Address) != nil, "bluegreen.address", "must be an IP address of this host, not %q",
		a.BlueGreen.Address)
	check.positive("bluegreen.drain_timeout", a.BlueGreen.DrainTimeout)
	check.positive("canary.time", a.Canary.Time)
	check.require(a.Canary.MinRequests >= 1, "canary.min_requests", "must be at least 1")
	check.require(a.Canary.ExtraErrors >= 0 && a.Canary.ExtraErrors <= 100, "canary.extra_errors", "must be from 0 to 100 percentage points")
	check.require(a.Canary.Slowdown >= 1, "canary.slowdown", "must be at least 1")
	check.require(a.Reload.MaxLeaked >= 2, "reload.max_leaked", "must be at least 2")
	oneOf(check, "reload.otherwise", a.Reload.Otherwise, Restart, BlueGreen)
	check.require(a.Health.WarmupRounds >= 1, "health.warmup_rounds", "must be at least 1")
	check.require(a.Health.Warmup == nil || a.Port() != 0, "health.warmup", "needs the port of `run` or `service`")
	for _, path := range a.Health.Warmup {
		_, err := url.ParseRequestURI(path)
		check.require(err == nil && strings.HasPrefix(path, "/") && !strings.Contains(path, " "), "health.warmup", "%q is not a path such as /finance/tax?amount=1",
			path)
	}
	if nginx := a.BlueGreen.Nginx; nginx != nil {
		check.require(nginx.UpstreamFile != "", "bluegreen.nginx.upstream_file", "is required")
		check.require(upstreamName().MatchString(nginx.Upstream), "bluegreen.nginx.upstream", "%q is not a name such as finance", nginx.Upstream)
		check.command("bluegreen.nginx.reload", nginx.Command)
	}
	if a.Balancer != nil {
		check.command("balancer.drain", a.Balancer.Drain)
		check.command("balancer.undrain", a.Balancer.Undrain)
		check.positive("balancer.timeout", a.Balancer.Timeout)
	}
	if a.Run == nil || !a.Overlaps() {
		return
	}
	// An argument beats the system properties that oodrel sets.
	hasArgument := func(name string) bool {
		return slices.ContainsFunc(a.Run.Args, func(arg string) bool { return strings.HasPrefix(arg, name+"=") })
	}
	setsAddress := a.Nginx() != nil || a.BlueGreen.Address != ""
	check.require(!setsAddress || !hasArgument("--server.address"), "run.args", "oodrel sets server.address itself, for bluegreen.address or bluegreen.nginx")
	check.require(a.Nginx() == nil || !hasArgument("--management.server.port"), "run.args", "behind nginx, use health.port in place of --management.server.port")
}

// PublicAddress is where bluegreen.address has the application listen, or "" if that is left to it.
func (a *App) PublicAddress() string {
	if !a.Overlaps() || a.Nginx() != nil {
		return ""
	}
	return a.BlueGreen.Address
}
