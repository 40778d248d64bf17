package agent

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"oodrel/daemon/api"
	"oodrel/daemon/config"
	runner "oodrel/daemon/internal/jvm"
	"oodrel/daemon/internal/jvm/front"
	"oodrel/internal/fault"
	"oodrel/loader"
	"oodrel/release"
)

// chooseWay picks the strategy that this one move can take, and says so if it is not the configured one.
func (j *job) chooseWay(m move, running runner.Process) (config.Strategy, error) {
	cfg := j.app.config
	way, why := cfg.Strategy, ""
	if (way == config.Reload || way == config.BlueGreen) && j.reachesLibByManifest(m) {
		way, why = config.Restart, "the application jar's manifest has lib/ on its Class-Path, which leads to one release at a time; loader_path makes that entry needless"
	}
	if way == config.Reload {
		if why = j.whyNotReload(m, running); why != "" {
			way = cfg.Reload.Otherwise
		}
	}
	if way == config.BlueGreen {
		whyNot := j.app.kept.WhyNotBeside(running)
		if m.final {
			whyNot = "the release is irreversible, so the old code must not run beside it"
		}
		if whyNot != "" {
			way, why = config.Restart, whyNot
		}
	}
	if j.trial.Canary > 0 && (way != config.BlueGreen || cfg.Nginx() != nil || running.PID == 0) {
		return way, fault.New(fault.Refused, "no_canary", "there can be no canary: %s", cmp.Or(why, "it takes a JVM that serves, under the strategy bluegreen with oodrel's own front")).
			WithHint("leave --canary out; --bake watches a release under any strategy")
	}
	if why != "" && running.Tree != "" {
		j.note(fault.Finding{
			Code: "other_strategy", Severity: fault.SeverityWarning, Message: fmt.Sprintf("it takes the %s path in place of %s: %s", way, cfg.Strategy, why),
			Hint: map[config.Strategy]string{config.Restart: "requests fail while the JVM restarts", config.BlueGreen: "two JVMs overlap meanwhile"}[way],
		})
	}
	if cfg.Strategy != config.Reload {
		return way, nil
	}
	j.noteLooseFiles(m.manifest)
	m.target.Tree = cmp.Or(m.target.Tree, m.target.ID)
	return way, j.app.kept.CheckLaunch(j.app.launch(m.target, m.manifest))
}

// noteLooseFiles warns of what is lost because lib/ itself cannot be on the class path.
func (j *job) noteLooseFiles(manifest release.Manifest) {
	if i := slices.IndexFunc(manifest, func(f release.File) bool { return f.Layer() == release.Platform && !loader.IsArchive(f.Path) }); i >= 0 {
		j.note(fault.Finding{
			Code: "loose_file_unseen", Severity: fault.SeverityWarning, Path: manifest[i].Path,
			Message: "under reload, the JVM does not see loose files of the platform, such as " + manifest[i].Path, Hint: "put them into a jar, or into a directory such as config/ on loader_path",
		})
	}
}

// intentOf says what recovery must do about a move that goes this way.
func (j *job) intentOf(way config.Strategy, serve bool) release.Intent {
	intent := release.Intent{Stops: way == config.Restart, Serve: serve && way != config.Swap, Drains: j.app.config.Balancer != nil}
	if way == config.BlueGreen || way == config.Reload {
		intent.Hot, intent.Serve = string(way), true
	}
	return intent
}

func checkTrial(trial api.Trial) error {
	switch {
	case trial.Canary < 0 || trial.Canary > 99:
		return api.BadRequest("a canary's share is 1 to 99 percent, not %d", trial.Canary).WithHint("the old JVM needs traffic too, to be compared with")
	case trial.Canary == 0 && (trial.Sticky != "" || trial.CanaryTime != nil):
		return api.BadRequest("there is no canary to time or to stick to").WithHint("add --canary PERCENT")
	}
	if err := front.CheckSticky(trial.Sticky); err != nil {
		return api.BadRequest("%w", err).WithHint("write cookie, cookie:NAME or header:NAME")
	}
	return nil
}

func orConfigured(asked *api.Duration, configured time.Duration) time.Duration {
	if asked != nil {
		return time.Duration(*asked)
	}
	return configured
}
