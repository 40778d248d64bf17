package jvm

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"strings"
	"time"

	"oodrel/daemon/config"
	"oodrel/daemon/internal/jvm/applog"
	"oodrel/internal/codes"
	"oodrel/internal/fault"
	"oodrel/internal/proc"
	"oodrel/internal/text"
)

// appearLimit is how long after the start command has returned its JVM may take to show up.
const appearLimit = 10 * time.Second

// external is `service:`, or a `swap` app with no commands at all. Something else owns the JVM.
type external struct {
	app     *config.App
	account Account
	runtime string // the jar's path
}

func (e *external) Find() (Process, error) {
	process, err := e.find(nil)
	return notePassedOver(e.app, process), err
}

func (e *external) find(bystanders []proc.ID) (Process, error) {
	if e.app.Service == nil || e.app.Service.PIDFile == "" {
		id, err := e.findInHome(bystanders)
		return Process{ID: id}, err
	}
	id, err := e.readPIDFile()
	if err != nil {
		return Process{}, fault.New(codes.BadPIDFile, "service.pid_file: %w", err).WithHint("it must hold the JVM's pid and nothing else")
	}
	return Process{ID: id}, nil
}

// findInHome looks for the application among the JVMs that run in its home, or run its jar.
func (e *external) findInHome(bystanders []proc.ID) (proc.ID, error) {
	jvms, err := proc.JVMsOf(e.app.Home, e.app.Jar)
	if err != nil {
		return proc.ID{}, err
	}
	jvms = slices.DeleteFunc(jvms, func(jvm proc.ID) bool { return slices.Contains(bystanders, jvm) })
	likely := runningTheJar(e.app, jvms)
	if len(jvms) == 1 && len(likely) == 1 {
		return likely[0], nil
	}
	// A batch job may run the same jar, so the port decides.
	if serving, err := onPort(e.app, jvms); err != nil || serving.PID != 0 || len(likely) == 0 {
		return serving, err
	}
	if len(likely) == 1 {
		return likely[0], nil
	}
	return proc.ID{}, fault.New(codes.SeveralJVMs, "pids %d and %d both run %s in %s, and neither has the port",
		likely[0].PID, likely[1].PID, e.app.Jar, e.app.Home).WithHint("end the one that does not belong there, or set service.pid_file")
}

// readPIDFile takes a file that is missing, empty or stale for "not running".
func (e *external) readPIDFile() (proc.ID, error) {
	file, err := OpenAppFile(e.app, e.app.Service.PIDFile)
	if errors.Is(err, fs.ErrNotExist) {
		return proc.ID{}, nil
	}
	if err != nil {
		return proc.ID{}, err
	}
	defer file.Close()
	content, err := text.Read(file)
	content = strings.TrimSpace(content)
	if err != nil || content == "" {
		return proc.ID{}, err
	}
	pid, err := strconv.Atoi(content)
	if err != nil {
		return proc.ID{}, fmt.Errorf("%s does not hold a number", file.Name())
	}
	info, err := file.Stat()
	if err != nil {
		return proc.ID{}, err
	}
	id, err := proc.Identify(pid)
	if err != nil || !id.Alive() || !proc.IsJVM(pid) {
		return proc.ID{}, nil
	}
	// A process that is younger than the file merely inherited the number.
	if started, err := id.Started(); err != nil || started.After(info.ModTime().Add(2*time.Second)) {
		return proc.ID{}, nil
	}
	return id, nil
}

func (e *external) scripts() (start, stop script, err error) {
	service := e.app.Service
	if service == nil {
		return start, stop, fault.New(codes.NotManaged, "the configuration does not say how to start or stop this application").
			WithHint("add `run` or `service` to it")
	}
	start = script{"service.start", service.Start, service.Timeout, e.app, e.account}
	stop = script{"service.stop", service.Stop, service.Timeout, e.app, e.account}
	return start, stop, nil
}

func (e *external) Check(running Process) error {
	if err := e.CheckStop(running); err != nil {
		return err
	}
	return checkPorts(e.app, running)
}

func (e *external) CheckStop(Process) error {
	start, stop, err := e.scripts()
	if err != nil {
		return err
	}
	for _, command := range []script{start, stop} {
		if _, err := command.program(); err != nil {
			return err
		}
	}
	return nil
}

func (e *external) Start(launch Launch) (*Started, error) {
	start, _, err := e.scripts()
	if err != nil {
		return nil, err
	}
	log := launch.Log
	if e.app.Service.LogFile != "" {
		log = e.app.Service.LogFile
	}
	started := &Started{LogTail: tailOf(e.app, log), Ending: func() string { return "exit status unknown" }}
	bystanders, err := proc.JVMsOf(e.app.Home, e.app.Jar)
	if err != nil {
		return nil, err
	}
	e.placeRuntime(launch.Log)
	if err := start.runUnder(launch.Umask, launch.Log); err != nil {
		return nil, err
	}
	for deadline := time.Now().Add(min(appearLimit, e.app.Health.Timeout)); time.Now().Before(deadline); time.Sleep(5 * time.Millisecond) {
		process, err := e.find(bystanders)
		started.ID = process.ID
		if err != nil || process.PID != 0 {
			return started, err
		}
	}
	return nil, withLog(fmt.Errorf("service.start returned, but no JVM runs %s in %s: it has exited already, or runs another jar (then set service.pid_file)",
		e.app.Jar, e.app.Home), started.LogTail())
}

// placeRuntime is for a start command that names it. Whether one does cannot be known beforehand.
func (e *external) placeRuntime(log string) {
	if err := PlaceRuntime(e.runtime); err != nil {
		applog.Note(log, "the runtime is not in place: "+err.Error())
	}
}

func (e *external) Adopt(launch Launch, _ proc.ID) error {
	e.placeRuntime(launch.Log)
	return nil
}

func (e *external) Supervise() error { return nil }

func (e *external) Stop(log string) ([]fault.Finding, error) {
	_, stop, err := e.scripts()
	if err != nil {
		return nil, err
	}
	running, err := e.Find()
	if err != nil {
		return nil, err
	}
	// It also runs with no JVM in sight, since a service manager may be about to restart one. Stop
	// scripts often fail when there is nothing to stop; the log has what it said.
	if err := stop.run(log); err != nil && running.Alive() {
		return nil, err
	}
	if !running.AwaitEnd(stop.timeout) {
		return nil, fmt.Errorf("%s still runs %s after service.stop returned", proc.Describe(running.PID), stop.timeout)
	}
	return nil, e.checkPortIsFree()
}

// checkPortIsFree catches a JVM that a stop script has missed because its pid file was lost.
func (e *external) checkPortIsFree() error {
	jvms, err := proc.JVMsOf(e.app.Home, e.app.Jar)
	if err != nil {
		return err
	}
	serving, err := onPort(e.app, jvms)
	if err == nil && !serving.AwaitEnd(min(appearLimit, e.app.Service.Timeout)) {
		err = fmt.Errorf("%s still serves on port %d after service.stop; check service.pid_file, or end it with `kill %d`",
			proc.Describe(serving.PID), e.app.Port(), serving.PID)
	}
	return err
}

func (e *external) Tend(log string) error {
	return applog.Rotate(log, int64(e.app.Log.MaxSize), e.app.Log.Keep)
}
