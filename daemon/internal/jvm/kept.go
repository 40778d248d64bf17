package jvm

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"os/exec"
	"time"

	"oodrel/daemon/config"
	"oodrel/daemon/internal/jvm/keeper"
	"oodrel/internal/codes"
	"oodrel/internal/fault"
	"oodrel/internal/proc"
)

// Kept is `run:`. The keeper owns the JVM.
type Kept struct {
	Nginx   Nginx
	app     *config.App
	account Account
	keeper  keeper.Client
	runtime string // the jar's path
}

func processOf(jvm keeper.Kept) Process {
	serves := cmp.Or(jvm.Next, &jvm.Spec)
	return Process{ID: jvm.JVM, Release: serves.Release, Tree: serves.Tree, Spec: jvm.Spec, Restarts: jvm.Restarts, Adopted: jvm.Adopted, Mark: jvm.Mark}
}

func (k *Kept) Find() (Process, error) {
	record, err := keeper.ReadRecord(k.keeper.Dir)
	if err != nil {
		return Process{}, err
	}
	var process Process
	if record != nil {
		process.Restarts = record.Restarts
		switch {
		case record.JVM.Alive():
			process = processOf(record.Kept)
		case record.Supervised && record.Phase != keeper.Stopping:
			process = processOf(record.Kept)
			process.ID, process.Note = proc.ID{}, "the JVM ended and the keeper will start it again"
		case record.Adopted:
			process.Note = "the JVM that ran before the adoption has ended"
		default:
			process.Note = "the JVM ended before it was healthy"
		}
		if other := record.Beside; other != nil && other.JVM.Alive() {
			process.Second = &Second{
				Process: processOf(other.Kept), Served: other.Served, Leaving: other.Phase != keeper.Running, Percent: other.Share.Percent, Until: other.StopAt,
			}
		}
		process.Keeper, process.Shared = record.Keeper, record.Shared
		if process.Second != nil {
			process.Second.Keeper, process.Second.Shared = record.Keeper, record.Shared
		}
		if process.Note != "" && record.LastExit != "" {
			process.Note += " (" + record.LastExit + ")"
		}
	}
	if process.Tree != "" {
		return process, nil
	}
	jvms, err := proc.JVMsOf(k.app.Home, k.app.Jar)
	if err != nil {
		return process, err
	}
	process.ID, err = onPort(k.app, jvms)
	process.Foreign = process.PID != 0
	return notePassedOver(k.app, process), err
}

func (k *Kept) CheckStop(process Process) error {
	if !process.Foreign {
		return nil
	}
	return fault.New(codes.ForeignJVM, "%s runs the application, but oodrel did not start it", proc.Describe(process.PID)).
		WithHint("stop it the way it was started (say `kill %d`), then `oodrel start`; or describe it under `service:`", process.PID)
}

func (k *Kept) Check(running Process) error {
	if err := k.CheckStop(running); err != nil {
		return err
	}
	spec, err := k.spec(Launch{Dir: running.Spec.Dir}, keeper.Ports{})
	if err != nil {
		return err
	}
	if err := k.checkOptions(spec, running); err != nil {
		return err
	}
	if k.app.Nginx() != nil {
		return k.Nginx.check(running)
	}
	return checkPorts(k.app, running)
}

func (k *Kept) spec(launch Launch, ports keeper.Ports) (keeper.Spec, error) {
	command, err := command(k.app, k.account, launch, ports)
	if err != nil {
		return keeper.Spec{}, err
	}
	if command.Args[0], err = exec.LookPath(command.Args[0]); err != nil {
		return keeper.Spec{}, fault.New(codes.NoJava, "run.java: %w", err).WithHint("install a JDK, or set run.java to the path of its java")
	}
	settings, err := k.settings()
	return keeper.Spec{
		Launch: rand.Text(), Release: launch.Release, Tree: launch.Tree, Argv: command.Args, Env: command.Env, Dir: command.Dir, User: k.account.User,
		Jar: launch.Jar, Umask: cmp.Or(k.app.Run.UmaskBits(), launch.Umask),
		Log: launch.Log, LogLimit: int64(k.app.Log.MaxSize), LogKeep: k.app.Log.Keep, StopTimeout: k.app.Run.StopTimeout,
		Ports: ports, DrainTimeout: k.app.BlueGreen.DrainTimeout, Patience: k.patience(),
		Configured: k.configuredPorts(), Address: k.app.PublicAddress(), Settings: settings,
	}, err
}

func (k *Kept) Adopt(launch Launch, jvm proc.ID) error {
	spec, err := k.spec(launch, keeper.Ports{})
	if err != nil {
		return err
	}
	return k.keeper.Adopt(spec, jvm)
}

func (k *Kept) Start(launch Launch) (*Started, error) {
	started, err := k.start(launch, func(spec keeper.Spec) (proc.ID, error) { return k.keeper.Start(spec, launch.Supervised) })
	if err == nil && launch.Supervised {
		_, err = k.Nginx.point(started.Process, false)
	}
	return started, err
}

func (k *Kept) start(launch Launch, ask func(keeper.Spec) (proc.ID, error)) (*Started, error) {
	ports, err := pickPorts(k.app)
	if err != nil {
		return nil, err
	}
	spec, err := k.spec(launch, ports)
	if err != nil {
		return nil, err
	}
	if launch.Again != nil {
		fresh := spec.Launch
		spec = *launch.Again
		spec.Launch, spec.Forwards = fresh, nil
	} else {
		spec = k.shared(k.forReloads(k.withRuntime(spec), launch))
	}
	started := k.Watch(processOf(keeper.Kept{Spec: spec}))
	started.ID, err = ask(spec)
	return started, err
}

// Watch begins to follow a JVM that is about to be put to the test.
func (k *Kept) Watch(jvm Process) *Started {
	return &Started{Process: jvm, Ending: func() string { return k.ending(jvm.Spec.Launch) }, LogTail: tailOf(k.app, jvm.Spec.Log), refresh: k.refresh}
}

// refresh adds what the keeper has recorded since. A JVM that is starting waits for its keeper, so a killed one is replaced.
func (k *Kept) refresh(jvm Process) Process {
	now, err := k.Find()
	if err == nil && !now.Keeper.Alive() && jvm.Spec.Moves != (keeper.Moves{}) {
		_ = k.keeper.Revive() // the next command to it reports a failure
	}
	switch {
	case err == nil && now.ID == jvm.ID:
		return now
	case err == nil && now.Second != nil && now.Second.ID == jvm.ID:
		return now.Second.Process
	}
	return jvm
}

// ending gives the keeper a moment to write down the exit status.
func (k *Kept) ending(launch string) string {
	for deadline := time.Now().Add(time.Second); time.Now().Before(deadline); time.Sleep(2 * time.Millisecond) {
		switch record, _ := keeper.ReadRecord(k.keeper.Dir); { // one that cannot be read tells nothing
		case record == nil:
		case record.Spec.Launch == launch && record.LastExit != "":
			return record.LastExit
		case record.Beside != nil && record.Beside.Spec.Launch == launch && record.Beside.LastExit != "":
			return record.Beside.LastExit
		}
	}
	return "exit status unknown"
}

func (k *Kept) Supervise() error {
	if err := k.keeper.Supervise(); err != nil || k.app.Nginx() == nil {
		return err
	}
	jvm, err := k.Find()
	if err == nil {
		_, err = k.Nginx.point(jvm, false)
	}
	return err
}

func (k *Kept) Stop(string) ([]fault.Finding, error) {
	killed, err := k.keeper.Stop(k.app.Run.StopTimeout)
	if err != nil {
		return nil, err
	}
	left, err := k.Find()
	if err == nil {
		err = k.CheckStop(left)
	}
	if err != nil || !killed {
		return nil, err
	}
	return []fault.Finding{{
		Code: codes.JVMKilled, Severity: fault.SeverityWarning,
		Message: fmt.Sprintf("the JVM did not stop within %s and was killed", k.app.Run.StopTimeout),
		Hint:    "raise run.stop_timeout, or find what blocks its shutdown",
	}}, nil
}

func (k *Kept) Tend(string) error {
	return k.keeper.Revive()
}
