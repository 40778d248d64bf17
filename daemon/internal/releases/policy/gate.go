package policy

import (
	"oodrel/daemon/api"
	"oodrel/daemon/internal/releases/draft"
	"oodrel/internal/codes"
	"oodrel/internal/fault"
	"oodrel/release/gate"
	"oodrel/release/reloadable"
)

// checkGate refuses a new release that the gate's rules find an error in, and notes the rest.
func checkGate(p Proposal) error {
	if p.Draft == nil || p.Draft.Judged == nil {
		return nil
	}
	p.Step("gate")
	findings, failing := askGate(p, *p.Draft.Judged, p.Allow)
	if failing == "" {
		return nil
	}
	return fault.New(codes.GateRefused, "the gate refuses the release: %s; nothing was changed", gate.ErrorsByJar(findings)).
		WithHint("follow the hints above; if a finding is wrong, override it with --allow %s --reason TEXT", failing).WithFindings(findings...)
}

// checkGateAgain refuses a release that would take away business jars or domain API which it was
// never compared with. The gate's other rules judge a release by itself, and have had their say.
func checkGateAgain(p Proposal) error {
	target, active := p.Target.Info, p.Status.Active
	if p.Draft != nil {
		target = p.Draft.Info // a deploy hides from the target that it was live
	}
	if target.WentLive || target.JudgedAgainst == "" || target.JudgedAgainst == active.ID || target.ID == active.ID || p.Allows(api.AllowStaleBase) {
		return nil
	}
	p.Step("gate against %s", active.ID)
	in := p.App.GateInput(p.Base, p.Target.Manifest, p.Draft.Opener(p.App))
	in.Settings = in.Only(gate.Domain, gate.Knowledge, gate.BizRemoved)
	in.Removed = draft.Union(target.Removed, p.Removed)
	findings, failing := askGate(p, in, draft.Union(target.Allowed, p.Allow))
	if failing == "" {
		return nil
	}
	return fault.New(codes.GateRefused, "%s was judged against %s, and against the active release %s the gate finds %s; nothing was changed",
		target.ID, target.JudgedAgainst, active.ID, gate.ErrorsByJar(findings)).
		WithHint("prepare a release that has what was shipped since; or override with --allow %s --reason TEXT", failing).WithFindings(findings...)
}

// askGate returns the code of the first error. Without one, it notes the findings.
func askGate(p Proposal, in gate.Input, allowed []string) (findings []fault.Finding, failing string) {
	findings = p.App.Host.Gate.Check(in)
	gate.Allow(findings, allowed)
	if errs := fault.Errors(findings); len(errs) > 0 {
		return findings, errs[0].Code
	}
	p.Note(findings...)
	return findings, ""
}

// noteNoReload says beforehand what the files show. An activation also asks the JVM.
func noteNoReload(p Proposal) error {
	if !p.App.Config.Strategy.Reloads() || len(p.Base) == 0 {
		return nil
	}
	open := p.Draft.Opener(p.App)
	libraries := func() (reloadable.Libraries, error) { return p.App.Kept.Libraries(p.Base, open, false) }
	p.Note(reloadable.Judge(p.Base, p.Target.Manifest, open, libraries)...)
	return nil
}
