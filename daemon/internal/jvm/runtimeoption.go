package jvm

import (
	"errors"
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

// OfferRuntime comes before that option is advised, since a JVM does not start with one that it cannot follow. java is "" if it is not known.
func OfferRuntime(stateDir, java string) error {
	return errors.Join(takesAgents(java, RuntimePath(stateDir)), PlaceRuntime(RuntimePath(stateDir)))
}
