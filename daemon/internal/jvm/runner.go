// Package jvm starts, stops, finds and probes an application's JVM, whether oodrel's keeper
// runs it or something else does.
package jvm

import (
	"cmp"
	"fmt"
	"net"
	"path/filepath"
	"slices"
	"time"

	"oodrel/daemon/config"
	"oodrel/daemon/internal/jvm/keeper"
	"oodrel/daemon/internal/jvm/steer"
	"oodrel/internal/codes"
	"oodrel/internal/fault"
	"oodrel/internal/lazy"
	"oodrel/internal/proc"
	"oodrel/loader/runtime"
	"oodrel/release"
	"oodrel/selfcheck"
)

// Runner controls one application's JVM. Callers that change anything hold the app's lock.
type Runner interface {
	// Find returns the application's process. Its PID is 0 if there is none.
	Find() (Process, error)
	// Check refuses, before anything is stopped, a start that is bound to fail.
	Check(running Process) error
	// CheckStop does the same for a stop.
	CheckStop(running Process) error
	// Start launches a release. It does not wait for health.
	Start(launch Launch) (*Started, error)
	// Adopt takes charge of a foreign JVM that runs the release, so that Stop can end it.
	Adopt(launch Launch, jvm proc.ID) error
	// Supervise says that the started JVM is the one to keep running.
	Supervise() error
	// Stop returns once no JVM runs. The log takes the output of a stop command.
	Stop(log string) ([]fault.Finding, error)
	// Tend does the upkeep that needs no lock. The log is the active release's.
	Tend(log string) error
}

// Process is what is known of an application's JVM.
type Process struct {
	proc.ID
	// Release and Tree are what the keeper runs, also while it waits to restart it.
	Release, Tree string
	// Spec is what the keeper started. It names an earlier release if the JVM has reloaded this one.
	Spec keeper.Spec
	// Generation is the candidate that is meant during a reload, or 0 for the generation that serves.
	Generation int
	// Foreign marks a JVM that oodrel should have started but did not.
	Foreign bool
	// Adopted marks one that oodrel took charge of while it ran. Its Spec is not how it was started.
	Adopted  bool
	Restarts int
	// Note says why no JVM runs, if that is known.
	Note string
	// Keeper holds the front, if there is one.
	Keeper proc.ID
	// Shared lists who is steered to on each shared port. Mark leads to this JVM there.
	Shared map[int][]proc.ID
	Mark   steer.Mark
	// Second is the JVM that runs beside this one, or nil.
	Second *Second
}

// Second is a JVM that has yet to get the traffic, or has lost it.
type Second struct {
	Process
	// Served marks one that has had the traffic. Leaving is set once it has been told to stop.
	Served, Leaving bool
	Percent         int
	// Until is when its standby ends, or zero.
	Until time.Time
}

// Facts is what its runtime has reported.
func (p Process) Facts() runtime.Facts {
	channel := p.channel()
	defer channel.Close()
	return channel.Read()
}

// Requests is what its runtime has counted.
func (p Process) Requests() runtime.Requests {
	channel := p.channel()
	defer channel.Close()
	return channel.Requests()
}

func (p Process) channel() *runtime.Channel { return runtime.OfGeneration(p.ID, p.Generation) }

// Health is where this very JVM is asked.
func (p Process) Health(app *config.App) config.Health {
	health := app.Health
	if p.Spec.Ports.Health != 0 {
		health.Host, health.Port = loopback, p.Spec.Ports.Health
	}
	return health
}

// Port is where this very JVM serves.
func (p Process) Port(app *config.App) int { return cmp.Or(p.Spec.Ports.Serve, app.Port()) }

// Launch says which release to start.
type Launch struct {
	Release, Tree, Log string
	Files              release.Manifest
	// Jar is the application jar's real path. Without one, it is the name in the home.
	Jar string
	// Umask and Dir are those of the adopted JVM, if there was one.
	Umask *int
	Dir   string
	// Again is the command of a JVM that has worked, to be used in place of the configured one.
	Again *keeper.Spec
	// Supervised has the JVM restarted even if it never proves healthy, as at boot.
	Supervised bool
	// Plain starts a JVM that takes no reload, whatever the strategy.
	Plain bool
}

// Started is a JVM that has yet to prove itself.
type Started struct {
	Process
	// Ending says how it ended, once it has.
	Ending func() string
	// LogTail returns the end of what it has logged.
	LogTail func() string

	// Unseen says why the end of its start could not be seen.
	Unseen error

	// refresh is nil where no keeper knows more.
	refresh func(Process) Process
}

func (s *Started) update() {
	if s.refresh != nil {
		s.Process = s.refresh(s.Process)
	}
}

// Follow takes up a JVM that a killed operation has started.
func Follow(app *config.App, jvm Process, log string) *Started {
	return &Started{Process: jvm, Ending: func() string { return "exit status unknown" }, LogTail: tailOf(app, log)}
}

var thrownLine = lazy.Regexp(`(?m)^(?:Exception in thread "[^"]*" |Caused by: )?((?:[\w$]+\.)+[\w$]*(?:Exception|Error)(?::.*)?)$`)

// Exited describes the end of the JVM.
func (s *Started) Exited() error {
	ending, tail := s.Ending(), s.LogTail()
	if thrown := thrownLine().FindAllStringSubmatch(tail, -1); thrown != nil { // the root cause comes last
		ending += ", after " + oneLine(thrown[len(thrown)-1][1], 1000)
	}
	return withLog(fmt.Errorf("the JVM exited (%s)", ending), tail)
}

// New returns the runner that an app's configuration asks for. runDir is private to it.
func New(app *config.App, account Account, stateDir, runDir string) Runner {
	if app.Run != nil {
		return &Kept{app: app, account: account, keeper: keeper.Client{Dir: runDir}, runtime: RuntimePath(stateDir), Nginx: Nginx{app, account, runDir}}
	}
	return &external{app: app, account: account, runtime: RuntimePath(stateDir)}
}

// Uses lists the paths that the process depends on.
func (p Process) Uses() ([]string, error) {
	if p.Tree != "" {
		paths := []string{p.Tree, p.Spec.Tree, p.Spec.Jar}
		if p.Second != nil {
			paths = append(paths, p.Second.Tree, p.Second.Spec.Tree, p.Second.Spec.Jar)
		}
		if p.Facts().Serving.Number > 1 { // a generation that drains still reads its boot jar
			open, _ := selfcheck.OpenFiles(p.PID) // one that has ended holds nothing
			paths = append(paths, slices.DeleteFunc(open, func(path string) bool { return filepath.Dir(path) != filepath.Dir(p.Spec.Jar) })...)
		}
		return paths, nil
	}
	if p.PID == 0 {
		return nil, nil
	}
	paths, err := selfcheck.OpenFiles(p.PID)
	if err != nil && !p.Alive() {
		return nil, nil
	}
	return paths, err
}

// onPort returns the one of the JVMs that listens on the application's port, if any does.
func onPort(app *config.App, jvms []proc.ID) (proc.ID, error) {
	if len(jvms) == 0 {
		return proc.ID{}, nil
	}
	listeners, err := listenersOf(app, app.Port())
	for _, jvm := range jvms {
		for _, listener := range listeners {
			if held, _ := listener.HeldBy(jvm.PID); held { // one that has just ended holds nothing
				return jvm, nil
			}
		}
	}
	return proc.ID{}, err
}

func listenersOf(app *config.App, port int) ([]proc.Listener, error) {
	return proc.ListenersFor(net.ParseIP(app.Health.Host), port)
}

// checkPorts refuses if anything but the running JVM listens on the application's ports.
func checkPorts(app *config.App, running Process) error {
	for port := range map[int]bool{app.Port(): true, app.Health.Port: true} {
		listeners, err := listenersOf(app, port)
		if err != nil {
			return err
		}
		for _, listener := range listeners {
			if !running.holds(listener) {
				return fault.New(codes.PortInUse, "port %d is in use by %s", port, listener.Owner()).
					WithHint("stop that process, or give the application another port; nothing was changed")
			}
		}
	}
	return nil
}

// holds takes in the keeper and the second JVM. No process, or none that can be seen, holds nothing.
func (p Process) holds(listener proc.Listener) bool {
	byJVM, _ := listener.HeldBy(p.PID)
	byKeeper, _ := listener.HeldBy(p.Keeper.PID)
	return byJVM || byKeeper || (p.Second != nil && p.Second.holds(listener))
}
