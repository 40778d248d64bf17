package apps

import (
	"cmp"
	"time"

	"oodrel/daemon/internal/auth"
	"oodrel/internal/codes"
	"oodrel/internal/fault"
	"oodrel/internal/proc"
	"oodrel/release"
)

// QueueTime is how long a prepare, a deploy or the daemon's own work waits for its turn unless told otherwise.
const QueueTime = 10 * time.Minute

// Housekeeping takes the lock for the daemon's own work, which is brief.
func (a *App) Housekeeping(action release.Action, wait time.Duration) (*release.Session, error) {
	return a.Lock(a.Host.Leaving, release.Holder{Actor: auth.Itself.Name, Action: action, Brief: true}, wait)
}

// Locked reports whether a living process has the app's lock, without trying for it.
func (a *App) Locked() bool {
	holder, known := a.Holder()
	if !known {
		return false
	}
	id, err := proc.Identify(holder.PID)
	if err != nil || !id.Alive() {
		return false
	}
	started, err := id.Started()
	return err == nil && !started.After(holder.Since.Add(2*time.Second))
}

// Watched returns the operation that is in its canary or its bake, or nil.
func (a *App) Watched() *release.Record {
	if status, _ := a.Status(); status.Pending != nil && status.Pending.Intent.Watch != nil { // the operation itself reports a failure
		return status.Pending
	}
	return nil
}

// PresentState is the journal's state. If that is in doubt, it is what a repair would make of it, with the doubt as the error.
func (a *App) PresentState() (release.Status, error) {
	doubt := a.Doubt()
	if doubt == nil {
		return a.Status()
	}
	status, _ := a.Presumed(a.ShownActive()) // the doubt is the news
	return status, doubt
}

// ShownActive names the release that a JVM shows to be active. After a swap, the JVM lags on purpose.
func (a *App) ShownActive() string {
	running, err := a.Runner.Find()
	if err != nil || running.PID == 0 || a.Config.Strategy.LeavesJVM() {
		return ""
	}
	if ownFiles, _, _ := a.InspectHome(); len(ownFiles) > 0 { // it was ejected
		return ""
	}
	return cmp.Or(running.Release, a.Serving(running))
}

// InspectLinks looks at the pointer and the home directory, unless an operation is changing them.
func (a *App) InspectLinks(status release.Status) []fault.Finding {
	if status.Active.ID == "" || status.Pending != nil {
		return nil
	}
	replaced, absent, err := a.InspectHome()
	findings := append(append(a.InspectPointer(status.Active), replaced...), absent...)
	if err != nil {
		findings = append(findings, fault.FindingOf(err, a.Config.Home))
	}
	if now, err := a.Status(); err == nil && now.Version != status.Version {
		return nil
	}
	return findings
}

// CheckHome refuses while anything else stands where the links belong: a flip would only pretend.
func (a *App) CheckHome(status release.Status) error {
	replaced, _, err := a.InspectHome()
	switch {
	case err != nil || len(replaced) == 0:
		return err
	case status.Active.ID == "":
		return fault.New(codes.NotAdopted, "%s exists, and oodrel does not manage it yet", replaced[0].Path).
			WithHint("`%s` takes the present files in as the first release", a.AdoptCommand())
	}
	return fault.Refusal(replaced)
}
