package monitor

import (
	"slices"

	"oodrel/daemon/api"
	"oodrel/internal/fault"
	"oodrel/selfcheck"
)

// findingsInStatus keeps a status small when a whole platform is damaged.
const findingsInStatus = 5

// lastCheck holds for as long as the release and the JVM stay the same.
type lastCheck struct {
	summary *api.LastCheck
	release string
	pid     int
}

func (s *seen) noteCheck(report selfcheck.Report) {
	warnings := slices.DeleteFunc(slices.Clone(report.Findings), func(f fault.Finding) bool { return f.Severity != fault.SeverityWarning })
	findings := append(fault.Errors(report.Findings), warnings...)
	listed := min(len(findings), findingsInStatus)
	summary := &api.LastCheck{OK: report.OK, CheckedAt: report.CheckedAt, Findings: findings[:listed], Omitted: len(findings) - listed}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.check = lastCheck{summary, report.Release, report.PID}
}

func (s *seen) checkFor(release string, pid int) *api.LastCheck {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.check.release != release || s.check.pid != pid {
		return nil
	}
	return s.check.summary
}
