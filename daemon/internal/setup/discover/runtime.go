package discover

import (
	"archive/zip"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"oodrel/daemon/internal/jvm"
	"oodrel/internal/proc"
	"oodrel/loader/runtime"
)

// facts are none if no JVM runs.
func (in *installation) facts() runtime.Facts {
	id, _ := proc.Identify(in.PID) // one that has ended has no runtime
	return runtime.FactsOf(id)
}

// isOwnAgent knows the option that adds oodrel's runtime, also from another state directory. oodrel adds its own at each start.
func (in *installation) isOwnAgent(option string) bool {
	agent, isAgent := strings.CutPrefix(option, "-javaagent:")
	agent, _, _ = strings.Cut(agent, "=")
	if !isAgent || agent != jvm.RuntimePath(filepath.Dir(agent)) {
		return false
	}
	jar, err := zip.OpenReader(agent)
	if err != nil {
		return true // whoever's it was, no JVM would start with it
	}
	defer jar.Close()
	_, err = fs.Stat(jar, "dev/oodrel/runtime/Agent.class")
	return err == nil
}

// withoutOwnAgent takes that option out of a variable such as JAVA_TOOL_OPTIONS, and leaves the rest as it is written.
func (in *installation) withoutOwnAgent(options string) string {
	return strings.Join(slices.DeleteFunc(strings.Split(options, " "), in.isOwnAgent), " ")
}
