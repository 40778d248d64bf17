package agent

import (
	"cmp"
	"fmt"

	"oodrel/daemon/api"
	"oodrel/internal/fault"
	"oodrel/release"
)

// Eject puts real files back into the home directory. The releases stay in the store.
func (a *Agent) Eject(caller Caller, in api.Change) (release.Operation, error) {
	return a.submitWhole(caller, release.ActionEject, in, func(j *job, status release.Status) (plan, error) {
		if status.Active.ID == "" {
			return alreadySo("oodrel manages no release in %s", j.app.config.Home)
		}
		j.aim(status.Active.ID, nil)
		if _, err := j.checkHome(status); err != nil {
			return plan{}, err
		}
		manifest, err := j.app.Manifest(status.Active)
		if err != nil {
			return plan{}, err
		}
		running, err := j.app.runner.Find()
		if running.Tree != "" {
			j.note(fault.Finding{
				Code: "still_kept", Severity: fault.SeverityWarning,
				Message: "the JVM goes on under oodrel's keeper, from the state directory, but will not be started after a reboot",
				Hint:    "run `" + j.command("stop") + "` and start it your own way before you remove oodrel",
			})
		}
		return plan{
			summary: fmt.Sprintf("put the %d files of %s into %s in place of the links", len(manifest), status.Active.ID, j.app.config.Home),
			run:     func() error { return j.runEject(status, manifest) },
		}, err
	})
}

func (j *job) runEject(status release.Status, manifest release.Manifest) error {
	active, err := j.intactTree(status.Active, manifest)
	if err != nil {
		return err
	}
	intent := release.Intent{Exchange: release.NewExchange(true)}
	if err := j.begin(intent, release.Record{}); err != nil {
		return j.abandon(err)
	}
	j.step("copy %s out", active.ID)
	if err = j.session.Eject(intent.Exchange, active, manifest); err == nil {
		err = j.succeed(release.Record{Ejected: true, Wanted: new(false)}, "%s holds the real files of %s, and oodrel only watches it", j.app.config.Home, active.ID)
	}
	if err != nil {
		return j.goBack(status.Active, move{target: active}, intent, err)
	}
	if err := cmp.Or(j.session.FinishEject(intent.Exchange), j.session.SweepHomeJars(j.app.retention())); err != nil {
		j.note(fault.Finding{Code: "not_tidied", Severity: fault.SeverityWarning, Message: err.Error(), Hint: "the links named *" + intent.Exchange.Suffix + " can be deleted"})
	}
	return nil
}
