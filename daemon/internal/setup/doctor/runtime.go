package doctor

import (
	"fmt"

	"oodrel/daemon/internal/jvm"
	"oodrel/internal/codes"
	"oodrel/internal/fault"
	"oodrel/loader/runtime"
)

// RuntimeAdvice shows the option that adds the runtime to somebody's own start command.
func RuntimeAdvice(stateDir string) fault.Finding {
	return fault.Finding{
		Code: codes.NoRuntime, Severity: fault.SeverityInfo, Path: jvm.RuntimePath(stateDir),
		Message: "without oodrel's runtime, Spring is not asked whether it is ready, nor what the jars gave",
		Hint:    "the start command needs this before -jar: " + jvm.RuntimeOption(stateDir),
	}
}

// runtime says whether the JVM has it. Where somebody else starts the JVM, it puts the jar in place and shows the option.
func (p Subject) runtime(running jvm.Process) Result {
	facts := runtime.FactsOf(running.ID)
	result := Result{Name: "runtime", Detail: fmt.Sprintf("pid %d does not have it", running.PID)}
	if running.PID == 0 {
		result.Detail = "no JVM runs"
	}
	switch {
	case facts.Protocol != 0:
		result.Detail = fmt.Sprintf("pid %d has it", running.PID)
	case p.App.Run == nil:
		p.adviseRuntime(&result, running)
	case !p.App.Run.Runtime:
		result.Detail = "run.runtime is false"
	case running.PID != 0:
		advice := RuntimeAdvice(p.Config.StateDir)
		advice.Hint = "oodrel adds it to the next JVM that it starts, or says why not in that release's log"
		result.Findings = append(result.Findings, advice)
	}
	if facts.Problem != "" {
		result.add(fault.SeverityWarning, codes.RuntimeFailed, "", "the application's log may have more", "the runtime cannot do its part: %.500s", facts.Problem)
	}
	return result
}

func (p Subject) adviseRuntime(result *Result, running jvm.Process) {
	jar := jvm.RuntimePath(p.Config.StateDir)
	if err := jvm.OfferRuntime(p.Config.StateDir, running.PID); err != nil {
		result.add(fault.SeverityWarning, codes.RuntimeFailed, jar, "leave it out of the start command until that is mended", "the runtime cannot be used: %v", err)
		return
	}
	if barrier := p.barrier(p.Config.StateDir); barrier != "" {
		result.add(fault.SeverityWarning, codes.RuntimeFailed, jar, "run `chmod o+x "+barrier+"`, and then the doctor again",
			"the runtime cannot be used: %s cannot pass through %s", p.App.User(), barrier)
		return
	}
	result.Findings = append(result.Findings, RuntimeAdvice(p.Config.StateDir))
}
