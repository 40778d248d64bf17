package agent

import (
	"errors"
	"fmt"
	"runtime"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"oodrel/daemon/api"
	"oodrel/daemon/internal/jvm/applog"
	"oodrel/internal/fault"
	"oodrel/release"
)

func (a *app) retention() release.Retention {
	return release.Retention{Keep: a.config.Keep, Grace: a.config.KeepPrepared, InUse: func() ([]string, error) {
		process, err := a.runner.Find()
		if err != nil {
			return nil, err
		}
		return process.Uses()
	}}
}

func ids(releases []release.Info) (ids []string) {
	for _, info := range releases {
		ids = append(ids, info.ID)
	}
	return ids
}

func (j *job) discard(releases []release.Info) error {
	if len(releases) == 0 {
		return nil
	}
	j.agent.untidy.Store(true)
	if err := j.session.Prune(releases); err != nil {
		return err
	}
	return errors.Join(j.session.SweepHomeJars(j.app.retention()), j.app.expireLogs())
}

// expireLogs goes by the journal's word that a release was pruned.
func (a *app) expireLogs() error {
	return applog.Expire(a.LogDir(), time.Now().Add(-a.config.Log.Retain), func(id string) bool {
		info, _, err := a.Find(id)
		return err != nil || info.State != release.Pruned
	})
}

// maxPrunedAfterwards keeps a rollback from waiting long, once `keep` has been lowered.
const maxPrunedAfterwards = 10

// pruneAfterwards follows an activation's answer, which nobody should wait longer for. If another
// operation has the lock by then, the next activation prunes.
func (j *job) pruneAfterwards() {
	runtime.Gosched() // the answer goes first
	var err error
	if j.session, err = j.app.Lock(j.agent.leaving, housekeeping(release.ActionPrune), 0); err == nil {
		var releases []release.Info
		if releases, err = j.app.Prunable(j.app.retention()); err == nil {
			err = j.discard(releases[:min(len(releases), maxPrunedAfterwards)])
		}
		j.prelink()
		err = errors.Join(err, j.session.Unlock())
	}
	if err != nil && !fault.Is(err, "busy") {
		j.agent.Log.Warn("old releases were not pruned", "app", j.app.name, "error", err, "hint", "run `"+j.command("prune")+"`")
	}
}

// prelink only saves time, so the next release does without if it fails.
func (j *job) prelink() {
	active, manifest, err := j.app.Release(j.snapshot().Active)
	if err == nil {
		err = j.session.Prelink(active, manifest)
	}
	if err != nil {
		j.agent.Log.Debug("the next tree was not prelinked", "app", j.app.name, "error", err)
	}
}

func housekeeping(action release.Action) release.Holder {
	return release.Holder{Actor: itself.Name, Action: action, Brief: true}
}

// Prune removes old releases, abandoned ones, and the objects that no release needs.
func (a *Agent) Prune(caller Caller, in api.Change) (release.Operation, error) {
	return a.submitWhole(caller, release.ActionPrune, in, func(j *job, _ release.Status) (plan, error) {
		releases, err := j.app.Prunable(j.app.retention())
		j.update(func(operation *release.Operation) { operation.Pruned = ids(releases) })
		what := "no release"
		if len(releases) > 0 {
			what = strings.Join(ids(releases[:min(len(releases), 10)]), ", ")
		}
		if len(releases) > 10 {
			what += fmt.Sprintf(" and %d more", len(releases)-10)
		}
		return plan{summary: "prune " + what, run: func() error { return j.runPrune(releases, what) }}, err
	})
}

func (j *job) runPrune(releases []release.Info, what string) error {
	j.step("remove trees")
	if err := j.discard(releases); err != nil {
		return err
	}
	if err := errors.Join(j.session.Sweep(j.app.retention()), j.app.expireLogs()); err != nil {
		return err
	}
	j.step("remove objects")
	freed, done, err := j.agent.store.Collect()
	if err != nil {
		return err
	}
	end := ending{outcome: release.OutcomeSucceeded, message: fmt.Sprintf("pruned %s; removed %s of stored files", what, humanize.IBytes(uint64(freed)))}
	if !done {
		end.message = "pruned " + what + "; stored files stay until the upload that is under way has ended"
	}
	if j.agent.untidy.Store(!done); len(releases) == 0 && freed == 0 {
		end.outcome, end.message = release.OutcomeUnchanged, "there is nothing to prune"
	}
	return j.finish(end)
}

// Verify reads every stored byte of an app, and looks at its pointer and links.
func (a *Agent) Verify(caller Caller, in api.AppInput) (api.VerifyOutput, error) {
	app, err := a.app(caller, in.App)
	if err != nil {
		return api.VerifyOutput{}, err
	}
	app.Reread()
	audit, err := app.Verify()
	if err != nil {
		return api.VerifyOutput{}, err
	}
	findings := append([]fault.Finding{}, audit.Findings...)
	if status, err := app.presentState(); err != nil {
		findings = append(findings, findingOf(err, ""))
	} else {
		findings = append(findings, app.inspectLinks(status)...)
	}
	return api.VerifyOutput{OK: len(findings) == 0, Releases: audit.Releases, Objects: audit.Objects, Findings: findings}, nil
}

// inspectLinks looks at the pointer and the home directory, unless an operation is changing them.
func (a *app) inspectLinks(status release.Status) []fault.Finding {
	if status.Active.ID == "" || status.Pending != nil {
		return nil
	}
	replaced, absent, err := a.InspectHome()
	findings := append(append(a.InspectPointer(status.Active), replaced...), absent...)
	if err != nil {
		findings = append(findings, findingOf(err, a.config.Home))
	}
	if now, err := a.Status(); err == nil && now.Version != status.Version {
		return nil
	}
	return findings
}

func findingOf(err error, path string) fault.Finding {
	cause := fault.From(err)
	return fault.Finding{Code: cause.Code, Severity: fault.SeverityError, Path: path, Message: cause.Message, Hint: cause.Hint}
}

// Repair mends what Verify finds. It never touches a running JVM.
func (a *Agent) Repair(caller Caller, in api.Change) (release.Operation, error) {
	return a.submitWhole(caller, release.ActionRepair, in, func(j *job, status release.Status) (plan, error) {
		j.step("read every stored byte")
		audit, err := j.app.Verify()
		if err != nil {
			return plan{}, err
		}
		if j.session != nil {
			// What looks intact may be the unsynced work of a repair that failed.
			if err := j.session.SyncRepairs(); err != nil {
				return plan{}, err
			}
		}
		links := j.app.inspectLinks(status)
		if len(audit.Findings)+len(links) == 0 && !j.journalInDoubt {
			return alreadySo("%d releases and %d objects are intact", audit.Releases, audit.Objects)
		}
		if j.session == nil {
			j.note(append(audit.Findings, links...)...)
		}
		return plan{summary: "repair what is listed", run: func() error { return j.runRepair(audit) }}, nil
	})
}

func (j *job) runRepair(audit *release.Audit) error {
	intent := release.Intent{Exchange: release.NewExchange(false)}
	if err := j.begin(intent, release.Record{}); err != nil {
		return j.abandon(err)
	}
	j.step("repair")
	findings, repairErr := j.session.Repair(audit)
	// The active release may have a new tree.
	if _, err := j.settle(release.Intent{}); err != nil {
		return err
	}
	if repairErr == nil && j.snapshot().From != "" {
		kept, err := j.session.TakeHome(intent.Exchange)
		if err != nil {
			return err // recovery undoes the half-made exchange
		}
		for _, path := range kept {
			findings = append(findings, fault.Finding{Code: "home_link_restored", Severity: fault.SeverityWarning, Path: path,
				Message: "what stood in the place of oodrel's link is now " + path, Hint: "restart the application, then delete it if it is not needed"})
		}
	}
	j.note(findings...)
	if left := fault.Errors(findings); repairErr == nil && len(left) > 0 {
		repairErr = fault.New(fault.Refused, "not_repaired", "not everything could be repaired").WithHint("follow the hints above").WithFindings(left...)
	}
	if repairErr != nil {
		return j.finish(ending{outcome: release.OutcomeFailed, err: repairErr})
	}
	return j.succeed(release.Record{}, "the store is repaired; `%s` tells whether a restart is due", j.command("check"))
}
