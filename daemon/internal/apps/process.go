package apps

import (
	"oodrel/daemon/internal/jvm"
	"oodrel/release"
)

// Launch says how a release is started.
func (a *App) Launch(r Release) jvm.Launch {
	adopted, _ := a.Adopted() // a tree does not count as intact without it
	return jvm.Launch{
		Release: r.ID, Tree: a.TreePath(r.Info), Jar: a.JarPath(r.Info), Log: a.LogPath(r.ID), Files: r.Manifest, Umask: adopted.Umask, Dir: adopted.Dir,
	}
}

// Hooks are the app's smoke test and balancer commands.
func (a *App) Hooks() jvm.Hooks { return jvm.Hooks{App: a.Config, Account: a.Account} }

// Tend does the JVM's upkeep that needs no lock.
func (a *App) Tend(status release.Status) error { return a.Runner.Tend(a.LogPath(status.Active.ID)) }

// CheckStart refuses a start that is bound to fail, and returns what runs now.
func (a *App) CheckStart() (jvm.Process, error) {
	running, err := a.Runner.Find()
	if err != nil {
		return running, err
	}
	if err := a.Runner.Check(running); err != nil {
		return running, err
	}
	return running, a.Hooks().Check()
}

// CheckUpstream does not judge while an operation may be moving nginx.
func (a *App) CheckUpstream(status release.Status, process jvm.Process) error {
	if a.Kept == nil || status.Changing() {
		return nil
	}
	return a.Kept.Nginx.CheckUpstream(process)
}

// Serving names the release that a JVM runs from, if that can be seen.
func (a *App) Serving(process jvm.Process) string {
	paths, _ := process.Uses() // `check` is what reports a JVM that cannot be looked at
	for _, path := range paths {
		if id, inside := a.ReleaseAt(path); inside {
			return id
		}
	}
	return ""
}

// IsDown reports an application that oodrel should be running, and is not.
func (a *App) IsDown(status release.Status) (bool, error) {
	if a.Config.Run == nil || !status.Wanted || status.Active.ID == "" {
		return false, nil
	}
	process, err := a.Runner.Find()
	return process.PID == 0 && process.Tree == "", err
}

// StoppedOnPurpose reports that somebody has run `stop`.
func StoppedOnPurpose(status release.Status) bool {
	return !status.Wanted && status.LastChange != nil && status.LastChange.Action == release.ActionStop
}

// WhyNotRunning prefers the runner's note.
func WhyNotRunning(status release.Status, note string) string {
	switch {
	case note != "":
		return note
	case StoppedOnPurpose(status):
		return "it was stopped by " + status.LastChange.Actor
	}
	return "no JVM runs"
}
