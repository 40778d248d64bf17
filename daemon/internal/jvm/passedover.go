package jvm

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"oodrel/daemon/config"
	"oodrel/internal/codes"
	"oodrel/internal/fault"
	"oodrel/internal/proc"
)

func runningTheJar(app *config.App, jvms []proc.ID) []proc.ID {
	// An argument file may be what names the jar.
	return slices.DeleteFunc(slices.Clone(jvms), func(jvm proc.ID) bool { return !proc.Mentions(jvm.PID, filepath.Base(app.Jar), "\x00@") })
}

// PassedOver is for when Find has found nothing. It describes a JVM that runs the application's jar
// all the same, or returns nil. That may be a batch job, or else the configuration is wrong.
func PassedOver(app *config.App) *fault.Error {
	jvms, _ := proc.JVMsOf(app.Home, app.Jar) // Find reports such a failure
	jvms = runningTheJar(app, jvms)
	if len(jvms) == 0 {
		return nil
	}
	pid, key := jvms[0].PID, "service.pid_file"
	why := "service.pid_file does not name it"
	if app.Service == nil || app.Service.PIDFile == "" {
		key, why = "run.port", fmt.Sprintf("it does not listen on port %d", app.Port())
		if ports := proc.PortsOf(pid); len(ports) > 0 {
			why += fmt.Sprintf(", only on %v", ports)
		}
	}
	return fault.New(codes.JVMPassedOver, "pid %d runs %s, but is not taken for the application: %s", pid, app.Jar, why).
		WithHint("if it is the application, correct %s, or wait until it has started; if it is a batch job, let it end; `oodrel check --pid %d` shows what it has loaded", key, pid)
}

// AllRunning lists the JVMs that run the application's jar, whether or not they are taken for the application.
func AllRunning(app *config.App) ([]proc.ID, error) {
	jvms, err := proc.JVMsOf(app.Home, app.Jar)
	return runningTheJar(app, jvms), err
}

func notePassedOver(app *config.App, process Process) Process {
	if process.PID != 0 {
		return process
	}
	if other := PassedOver(app); other != nil {
		process.Note = strings.TrimPrefix(process.Note+"; "+other.Message, "; ")
	}
	return process
}
