package builds

import (
	"slices"

	"oodrel/daemon/internal/builds/shipping"
	"oodrel/internal/codes"
	"oodrel/internal/fault"
)

const wouldRefuse = "a deploy would refuse this: "

// warnOfDeploy tells what a round leaves out, and what it serves although a deploy would not.
func (j *job) warnOfDeploy(c choice) error {
	tried := c.tried()
	for _, finding := range c.Findings(c.jars) {
		i := slices.IndexFunc(tried, func(jar shipping.Jar) bool { return jar.Path == finding.Path })
		switch {
		case i < 0:
			finding.Hint = "" // it names the flags of a deploy
		case tried[i].Verdict == shipping.Conflicts:
			finding.Code, finding.Message = codes.StaleBase, wouldRefuse+tried[i].Artifact+" "+tried[i].Why
			finding.Hint = "for a deploy, " + finding.Hint
		case tried[i].Verdict == shipping.Unclear:
			finding.Code, finding.Message = codes.UnclearChange, "a deploy would not ship this: "+tried[i].Artifact+" "+tried[i].Why
			finding.Hint = "for a deploy, " + finding.Hint
		}
		j.Note(finding)
	}
	err := j.checkGuardrails(c.Active, c.with(shipping.Ships))
	if !fault.Is(err, codes.Guardrail) && !fault.Is(err, codes.BadJar) {
		return err
	}
	refusal := fault.From(err)
	findings := slices.Clone(refusal.Findings)
	if len(findings) == 0 {
		findings = append(findings, problemOf(err))
	}
	findings[0].Hint = refusal.Hint
	for _, finding := range findings {
		finding.Severity, finding.Message = fault.SeverityWarning, wouldRefuse+finding.Message
		j.Note(finding)
	}
	return nil
}
