package adoption

import (
	"os"
	"path/filepath"

	"oodrel/internal/codes"
	"oodrel/internal/fault"
)

// noteJarPath warns where an application can notice that its jar runs from a copy.
func (a *adoption) noteJarPath() {
	home := a.App.Config.Layout()
	jar := filepath.Join(home.Dir, home.Jar)
	real, err := filepath.EvalSymlinks(jar)
	if err != nil || a.Status.Active.ID != "" {
		return // reading the home has refused the first, and the first adoption has told of the second
	}
	warn := func(message, hint string) {
		a.Note(fault.Finding{Code: codes.JarPathChanges, Severity: fault.SeverityWarning, Path: jar, Message: message, Hint: hint})
	}
	dir, _ := filepath.EvalSymlinks(filepath.Dir(jar))
	if home.JarInLib() != "" || filepath.Dir(real) != dir {
		warn("from the next start, Spring's ApplicationHome is no longer "+filepath.Dir(real),
			"if the application finds files by it, give it their directory by a property")
	}
	if a.App.Config.Service != nil && hasLaunchScript(real) {
		warn("the jar's launch script names its pid file and log after the real file, which changes with each release",
			"set APP_NAME in the environment of the start and stop commands")
	}
}

func hasLaunchScript(jar string) bool {
	file, err := os.Open(jar)
	if err != nil {
		return false
	}
	defer file.Close()
	start := make([]byte, 2)
	_, err = file.Read(start)
	return err == nil && string(start) == "#!"
}
