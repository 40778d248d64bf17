package config

import (
	"fmt"
	"io/fs"
	"maps"
	"net"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"oodrel/release"
)

// checks gathers every problem, so that one run shows them all.
type checks struct {
	prefix   string
	problems *[]string
}

func (c checks) within(key string) checks { return checks{c.prefix + key + ".", c.problems} }

func (c checks) require(ok bool, key, format string, args ...any) {
	if !ok {
		*c.problems = append(*c.problems, c.prefix+key+": "+fmt.Sprintf(format, args...))
	}
}

func (c checks) positive(key string, value time.Duration) {
	c.require(value > 0, key, "must be above zero, not %s", value)
}

func (c checks) port(key string, port int) {
	c.require(port >= 1 && port <= 65535, key, "must be a port from 1 to 65535, not %d", port)
}

// address passes one that is left out.
func (c checks) address(key, address string) {
	_, port, err := net.SplitHostPort(address)
	_, notNumber := strconv.ParseUint(port, 10, 16)
	c.require(address == "" || (err == nil && notNumber == nil), key, "must be host:port, such as 127.0.0.1:7878, not %q", address)
}

func (c checks) command(key string, command []string) {
	c.require(len(command) > 0 && command[0] != "", key, "must be a program and its arguments, such as [systemctl, start, finance]")
}

func (c checks) name(key, name string) {
	c.require(release.CheckID(name) == nil, key, "%q must be 1 to 64 letters, digits or . _ + -, starting with a letter or digit", name)
}

func oneOf[T ~string](c checks, key string, value T, allowed ...T) {
	c.require(slices.Contains(allowed, value), key, "must be one of %v, not %q", allowed, value)
}

func (c *Config) problems() (problems []string) {
	check := checks{problems: &problems}
	check.require(c.StateDir != "" && !strings.Contains(c.StateDir, ",") && !strings.Contains(c.StateDir, "!/") && !strings.Contains(c.StateDir, "${"),
		"state_dir", "%q must be a path without `,`, `!/` or `${`, which loader.path reads as syntax", c.StateDir)
	check.address("listen", c.Listen)
	check.address("metrics_listen", c.MetricsListen)
	check.require(c.Limits.Upload > 0, "limits.upload", "must be above zero")
	check.require(c.Limits.Files > 0, "limits.files", "must be above zero, not %d", c.Limits.Files)
	check.positive("limits.request_time", c.Limits.RequestTime)
	check.positive("check_interval", c.CheckInterval)
	c.checkTLS(check)
	c.Fleet.check(check.within("fleet"))
	c.checkWebhooks(check)
	c.Sandbox.check(check.within("sandbox"), c.StateDir)
	for i, token := range c.Tokens {
		within := check.within(fmt.Sprintf("tokens[%d]", i))
		within.require(!slices.ContainsFunc(c.Tokens[:i], func(t Token) bool { return t.Name == token.Name }), "name", "%q is used twice", token.Name)
		c.checkToken(within, token)
	}
	check.require(len(c.Apps) > 0 || len(c.Sandbox.WorkspaceRoots) > 0 || c.Fleet != nil, "apps", "name at least one application")
	homes, ports := map[string]string{}, map[int]string{}
	for _, name := range slices.Sorted(maps.Keys(c.Apps)) {
		app := c.Apps[name]
		check.name("apps", name)
		within := check.within("apps." + name)
		within.require(homes[app.Home] == "", "home", "is also the home of %s", homes[app.Home])
		within.require(app.Port() == 0 || ports[app.Port()] == "", "port", "%d is also the port of %s", app.Port(), ports[app.Port()])
		within.require(!strings.HasPrefix(c.StateDir+"/", filepath.Join(app.Home, app.LibDir)+"/"), "home",
			"has state_dir inside its %s/, where every release would be live code", app.LibDir)
		homes[app.Home], ports[app.Port()] = name, name
		app.check(within)
		app.checkGovernance(within)
		app.checkGuardrails(within)
	}
	return problems
}

func (c *Config) checkToken(check checks, token Token) {
	check.name("name", token.Name)
	token.Budget.check(check.within("budget"))
	check.require(token.SecretFile != "", "secret_file", "is required")
	check.require(len(token.Scopes) > 0, "scopes", "name at least one")
	for _, scope := range token.Scopes {
		oneOf(check, "scopes", scope, Read, Push, Operate, Build, Approve, ToFleet)
	}
	for key, limit := range map[string][]string{"apps": token.Apps, "layers": token.Layers, "jars": token.Jars, "workspaces": token.Workspaces} {
		check.require(limit == nil || len(limit) > 0, key, "is empty; leave it out to allow all")
	}
	for _, app := range token.Apps {
		check.require(c.Apps[app] != nil, "apps", "there is no app %q", app)
	}
	for _, layer := range token.Layers {
		oneOf(check, "layers", release.Layer(layer), release.Layers()...)
	}
	for _, pattern := range token.Jars {
		_, err := path.Match(pattern, "")
		check.require(err == nil, "jars", "%q is not a pattern such as tax*", pattern)
	}
}

func (a *App) check(check checks) {
	check.require(a.Home != "", "home", "is required")
	a.checkLayout(check)
	for _, pattern := range a.TrackedFiles {
		check.require(doublestar.ValidatePattern(pattern) && fs.ValidPath(strings.TrimPrefix(pattern, "/")), "tracked_files",
			"%q is not a pattern such as config/*.yml, without ./ or ../", pattern)
	}
	a.Gate.check(check.within("gate"))
	oneOf(check, "strategy", a.Strategy, AllStrategies()...)
	a.checkHot(check)
	check.require(a.Keep >= 1, "keep", "must be at least 1, not %d", a.Keep)
	check.require(a.KeepPrepared >= 0, "keep_prepared", "must not be negative")
	check.require(a.Log.MaxSize >= 1<<10, "log.max_size", "must be at least 1KiB, not %s", a.Log.MaxSize)
	check.positive("log.retain", a.Log.Retain)
	check.require(a.Log.Keep >= 0 && a.Log.Keep <= 100, "log.keep", "must be from 0 to 100, not %d", a.Log.Keep)
	check.require(a.Run == nil || a.Service == nil, "run", "cannot stand beside `service`: either oodrel starts the JVM, or something else does")
	check.require(a.Run != nil || a.Service != nil || a.Strategy.LeavesJVM() || a.Strategy.traits().hot, "strategy", "%s needs `run` or `service`", a.Strategy)
	if a.Run != nil {
		a.Run.check(check.within("run"))
	}
	if a.Service != nil {
		check.command("service.start", a.Service.Start)
		check.command("service.stop", a.Service.Stop)
		check.port("service.port", a.Service.Port)
		check.positive("service.timeout", a.Service.Timeout)
	}
	oneOf(check, "health.type", a.Health.Type, "http", "tcp")
	check.require(net.ParseIP(a.Health.Host) != nil, "health.host", "must be an IP address of this host, not %q", a.Health.Host)
	check.require(strings.HasPrefix(a.Health.Path, "/"), "health.path", "must start with /, not %q", a.Health.Path)
	check.positive("health.timeout", a.Health.Timeout)
	check.positive("health.smoke_timeout", a.Health.SmokeTimeout)
	if a.Health.Port != a.Port() {
		check.port("health.port", a.Health.Port)
	}
	if a.Health.Smoke != nil {
		check.command("health.smoke", a.Health.Smoke)
	}
}

func (r *Run) check(check checks) {
	check.port("port", r.Port)
	check.positive("stop_timeout", r.StopTimeout)
	check.require(r.Umask == "" || r.UmaskBits() != nil, "umask", "%.40q must be up to four octal digits, such as 027", r.Umask)
	check.require(r.Java != "", "java", "must name a program")
	for _, option := range r.JavaOptions {
		name, from := OwnOption(option)
		check.require(name == "", "java_options", "oodrel sets %s itself, from %s", name, from)
	}
	check.require(!slices.ContainsFunc(r.Args, func(arg string) bool { return strings.HasPrefix(arg, "--server.port=") }),
		"args", "oodrel sets server.port itself, from run.port")
	for name := range r.Env {
		check.require(name != "" && !strings.ContainsAny(name, "=\x00"), "env", "%q is not a variable's name", name)
	}
}

// UmaskBits is nil if none is configured.
func (r *Run) UmaskBits() *int {
	bits, err := strconv.ParseUint(r.Umask, 8, 9)
	if err != nil {
		return nil
	}
	return new(int(bits))
}
