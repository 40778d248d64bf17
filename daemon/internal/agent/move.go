package agent

import (
	"fmt"

	"oodrel/daemon/config"
	runner "oodrel/daemon/internal/jvm"
	"oodrel/internal/fault"
	"oodrel/release"
)

// runMove is an activation from end to end: store, journal the intent, go the strategy's way, bake.
func (j *job) runMove(active release.Info, m move, intent release.Intent, running runner.Process) error {
	prepared, err := j.ready(&m)
	if err != nil {
		return err
	}
	if err := j.placeJar(m.target, m.manifest, !m.retreats); err != nil {
		j.agent.untidy.Store(true)
		return err
	}
	// This overlaps the syncs below. It must follow the linking above, which would make it rehash.
	j.aside.Go(func() { j.noteHandEdits(active, m.target) })
	if err := j.begin(intent, release.Record{Prepared: prepared}); err != nil {
		return j.abandon(err)
	}
	j.untouched, m.tracked = true, j.trackConfig()
	j.noteLastWorked(running)
	m.newOptions = j.lastWorked != nil && !running.Adopted
	switch m.way {
	case config.BlueGreen:
		err = j.byBlueGreen(m, intent)
	case config.Reload:
		err = j.byReload(m, running)
	case config.Restart:
		err = j.byRestart(active, m, running)
	case config.Swap:
		if err = j.drain(m.target); err == nil {
			err = j.flip(m.target)
		}
	}
	if err == nil {
		err = j.complete(active, m, intent)
	}
	if err == nil || j.baking {
		return err
	}
	if j.committed {
		return j.stay(active, m, err)
	}
	return j.goBack(active, m, intent, err)
}

// complete follows a move that has put the release into service.
func (j *job) complete(active release.Info, m move, intent release.Intent) (err error) {
	if intent.Proves() {
		if err := j.confirmServing(m.target); err != nil {
			return err
		}
	}
	if m.way == config.Reload { // a JVM that goes on keeps the configuration that it has read
		m.tracked = active.Tracked()
	} else if j.oldJVM {
		m.tracked = m.target.Tracked()
	}
	if m.undrainErr = j.undrain(m.target); m.undrainErr == nil {
		j.baking, err = j.beginBake(m, &intent, m.live(intent))
	}
	switch {
	case err != nil:
		return err
	case j.baking:
		return j.bakeToEnd(active, m, intent)
	}
	return j.goLive(active, m, intent)
}

func (j *job) byRestart(active release.Info, m move, running runner.Process) error {
	if err := j.tryNginx(m.target); err != nil {
		return err
	}
	if err := j.drain(m.target); err != nil {
		return err
	}
	if err := j.stop(active); err != nil && running.Alive() {
		return fault.New(fault.Failed, "stop_failed", "pid %d still runs: %w", running.PID, err).WithHint("mend the stop command, then `%s`", j.command("activate "+m.target.ID))
	} else if j.untouched = false; err != nil {
		return err
	}
	if err := j.flip(m.target); err != nil {
		return err
	}
	if j.committed = m.final; m.final {
		// From its first instruction on, recovery too must keep to this release.
		if err := j.session.Record(release.Record{Live: &release.Live{Release: m.target.ID}, Wanted: new(true)}); err != nil {
			return err
		}
	}
	return j.startAndProve(m.target, m.manifest)
}

// ready makes sure that the target has an intact tree, and returns it if it is yet to be recorded.
func (j *job) ready(m *move) (prepared *release.Info, err error) {
	if m.draft != nil {
		if prepared, err = j.store(m.draft); err != nil {
			return nil, err
		}
	}
	if prepared != nil {
		m.target = *prepared
	} else if m.target, err = j.intactTree(m.target, m.manifest); err != nil {
		return nil, err
	}
	return prepared, nil
}

func (j *job) intactTree(info release.Info, manifest release.Manifest) (release.Info, error) {
	info, findings, err := j.session.EnsureTree(info, manifest)
	j.note(findings...)
	return info, err
}

func (j *job) flip(info release.Info) error {
	if info.ID != "" {
		j.step("flip to %s", info.ID)
	}
	return j.point(info)
}

// point flips the pointer, and makes the links in the home directory if they are absent.
func (j *job) point(info release.Info) error {
	if manifest, _ := j.app.Manifest(info); manifest != nil { // a damaged manifest must not bar the way back
		if err := j.placeJar(info, manifest, false); err != nil {
			return err
		}
	}
	if err := j.session.Point(info); err != nil || info.ID == "" {
		return err
	}
	return j.session.LinkHome()
}

// live is the record that commits the move. Until it is durable, recovery would undo the move.
func (m move) live(intent release.Intent) release.Record {
	effects := release.Record{Live: &release.Live{Release: m.target.ID, Back: m.back, InPlaceOf: m.inPlaceOf, Replaces: m.replaces}, Tracked: m.tracked}
	if len(m.withdrawing.Digests)+len(m.withdrawing.Reinstated) > 0 {
		effects.Withdrawing = &m.withdrawing
	}
	if intent.Proves() {
		effects.Wanted = new(true)
	}
	return effects
}

// goLive ends a move that has succeeded.
func (j *job) goLive(earlier release.Info, m move, intent release.Intent) error {
	if intent.Hot == string(config.BlueGreen) {
		standby := j.app.config.BlueGreen.Standby
		if j.snapshot().Action == release.ActionRollback { // nobody wants that code to go on running
			standby = 0
		}
		if err := j.retire(standby); err != nil {
			return err
		}
	}
	end := ending{outcome: release.OutcomeSucceeded, effects: m.live(intent), message: m.target.ID + " is active"}
	if earlier.ID != "" && earlier.ID != m.target.ID {
		end.message += " in place of " + earlier.ID
	}
	if intent.Proves() {
		end.effects.Proven, end.message = m.target.ID, end.message+", healthy, and loaded as declared"
	} else {
		end.message += j.afterSwap()
	}
	if m.undrainErr != nil {
		if j.bakeLength() > 0 {
			end.message += ", and was not baked, having no traffic"
		}
		end.outcome, end.err = release.OutcomeFailed, fmt.Errorf("%s, but %w", end.message, m.undrainErr)
	}
	err := j.finish(end)
	j.prunes = err == nil && j.snapshot().Action != release.ActionRollback
	return err
}

func (j *job) afterSwap() string {
	if j.app.config.Run == nil {
		return "; a JVM loads it at its next start"
	}
	// The keeper never changes release, not even when it restarts a dead JVM.
	if process, err := j.app.runner.Find(); err == nil && process.PID == 0 {
		return ", but no JVM runs; `" + j.command("start") + "` starts one"
	}
	return "; the JVM loads it at the next `" + j.command("restart") + "`"
}
