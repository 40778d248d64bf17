package selfcheck

import (
	"path"
	"slices"
	"strings"

	"oodrel/internal/fault"
	"oodrel/internal/lazy"
	"oodrel/loader"
)

// inputs returns the files outside jars that the model rests on, if they pass the test.
func (v *view) inputs(test func(*file) bool) (paths []string) {
	for _, input := range v.model.Inputs {
		host, err := v.time.launch.HostPath(input)
		if err != nil || loader.IsArchive(input) {
			continue
		}
		if f, err := statFile(input, host); err == nil && (test(f) || v.time.arrived(input)) {
			paths = append(paths, input)
		}
	}
	return paths
}

// changedInputs warns that the model rests on files which the JVM read in an earlier state.
func (v *view) changedInputs() (findings []fault.Finding) {
	for _, input := range v.inputs(func(f *file) bool { return v.time.written(f.stamp) }) {
		findings = append(findings, inputChanged.at(input, v.restartHint(),
			"%s changed after the JVM started, so this is the class path of the next start, and perhaps not of this one", path.Base(input)))
	}
	return findings
}

// droppedByInputs returns the test for an open jar that was on the class path until a launch input
// was edited or deleted. What that file said is lost, so the jar is told from a plug-in by where it lies.
func (v *view) droppedByInputs() func(*file) bool {
	// The change time also shows `cp -p`.
	changed := v.inputs(func(f *file) bool { return f.stamp.Changed > v.time.start })
	setting, vanished := v.model.LoaderPath, v.inputMayBeGone()
	pinned := setting.Source == loader.SourceSystemProperty && !slices.Contains(changed, setting.Origin)
	anywhere := len(changed) > 0 && !pinned || vanished && setting.Source == loader.SourceNone
	if len(changed) == 0 && !vanished {
		return func(*file) bool { return false }
	}
	lib := path.Join(v.model.Home, "lib")
	if host, err := v.time.launch.HostPath(lib); err == nil {
		lib = strings.TrimPrefix(host, v.time.launch.Root)
	}
	return func(f *file) bool {
		return (anywhere || within(f.path, lib)) && !v.memory.others[f.inode()] && !v.time.created(f) && !v.hasOtherReason(f, lib)
	}
}

// inputMayBeGone reports whether a file that would have set loader.path can have been deleted.
func (v *view) inputMayBeGone() bool {
	model, launch := v.model, v.time.launch
	if model.Launcher == loader.LauncherNone || model.LoaderPath.Source == loader.SourceSystemProperty || model.LoaderPath.Source == loader.SourceEnvironment {
		return false
	}
	dirs := []string{model.Home, model.Home + "/META-INF", model.Application, model.Application + "/BOOT-INF/classes"}
	locations := []string{model.Properties["loader.config.location"]}
	for _, pair := range launch.Env {
		if location, found := strings.CutPrefix(pair, "LOADER_CONFIG_LOCATION="); found {
			locations = append(locations, location)
		}
	}
	for _, location := range locations {
		if location != "" {
			dirs = append(dirs, path.Dir(resolve(launch.Dir, strings.TrimPrefix(location, "file:"))))
		}
	}
	return slices.ContainsFunc(dirs, func(dir string) bool { return v.time.dirWritten(dir, v.time.start) })
}

var pluginDir = lazy.Regexp(`(?i)(^|/)[^/]*(plug-?in|add-?on|extension)s?/`)

// hasOtherReason reports whether the jar belongs to the JDK, to an agent or to the application's own loading.
// A directory that holds the real lib/ explains nothing: the state directory has both the runtime and the releases.
func (v *view) hasOtherReason(f *file, lib string) bool {
	home, launch := v.model.Home, v.time.launch
	owners := slices.Clone(v.agents)
	for _, agent := range v.agents {
		owners = append(owners, path.Dir(agent))
	}
	for _, held := range v.held {
		if base := path.Base(held.path); base == "modules" || base == "rt.jar" {
			owners = append(owners, path.Dir(held.path))
		}
	}
	for _, arg := range launch.Args {
		if name, value, _ := strings.Cut(arg, "="); !strings.Contains(name, "loader.") {
			owners = append(owners, resolve(launch.Dir, name), resolve(launch.Dir, value))
		}
	}
	shared := commonDir([]string{home, f.path})
	return v.isAgent(f) || pluginDir().MatchString(f.path[len(shared):]) ||
		slices.ContainsFunc(owners, func(owner string) bool {
			return within(f.path, owner) && !within(home+"/lib", owner) && !within(lib, owner)
		})
}
