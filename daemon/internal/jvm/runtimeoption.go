package jvm

import (
	"errors"
	"fmt"
	"strings"
)

// RuntimeOption is what a start command needs before -jar to have the runtime, ready to paste.
func RuntimeOption(stateDir string) string {
	option := "-javaagent:" + RuntimePath(stateDir)
	if strings.ContainsAny(option, " \t\"'\\$&;()<>|*?`#") {
		return "'" + strings.ReplaceAll(option, "'", `'\''`) + "'"
	}
	return option
}

// OfferRuntime comes before that option is advised, since a JVM does not start with one that it cannot follow. pid is 0 if none runs.
func OfferRuntime(stateDir string, pid int) error {
	launch, _ := LaunchOf(pid) // then no locale is known
	return errors.Join(takesAgents(fmt.Sprintf("/proc/%d/exe", pid), launch.Env, RuntimePath(stateDir)), PlaceRuntime(RuntimePath(stateDir)))
}
