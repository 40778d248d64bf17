package selfcheck

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"oodrel/loader"
)

// view joins what the launcher would load from the disk as it is now with what the JVM holds open.
type view struct {
	target Target
	model  *loader.Model
	time   *timeline
	memory *memory

	// jars are the archives on the class path, then those that have left it.
	jars []*jar
	// dirs are the class path's directories, by the launcher's name and by their real one.
	dirs []string
	// agents are the jars that JVM options bring in.
	agents []string
	// held are all the regular files that the JVM holds, and others the archives outside the class path.
	held, others []*file
	moves        []move
	// retired are the jars that only other generations hold.
	retired []*file
}

// jar is an archive in its own file. Either of disk and held may be nil.
type jar struct {
	loader.Entry
	disk, held *file
	state      State
	// dropped is set if the file is where it was, and a launch input no longer leads to it.
	dropped bool
	barrier *barrier
}

// running returns the file that the JVM reads or would read, or nil for a dangling link.
func (j *jar) running() *file { return cmp.Or(j.held, j.disk) }

func (j *jar) sha256() string {
	if f := j.running(); f != nil {
		return f.sha256
	}
	return ""
}

func (j *jar) name() string { return path.Base(j.Path) }

// drifted reports whether a change since the start already explains whatever else is wrong.
func (j *jar) drifted() bool {
	return j.state == StateOverwritten || j.state == StateReplaced || j.state == StateDeleted || j.state == StateAdded
}

// readDisk makes one jar for each archive, however often the launcher comes across it.
func (v *view) readDisk() error {
	v.agents = v.findAgents()
	v.model.ClassPath = v.withoutAgents(v.model.ClassPath)
	seen := make(map[string]bool, len(v.model.ClassPath))
	for _, entry := range v.model.ClassPath {
		switch {
		case entry.Dir && entry.Nested == "":
			v.dirs = append(v.dirs, entry.Path, cmp.Or(entry.Real, entry.Path))
			continue
		case seen[entry.Path]:
			continue
		case entry.Nested != "":
			entry = loader.Entry{Path: entry.Path, Real: entry.Real, From: entry.From}
		}
		seen[entry.Path] = true
		if err := v.addJar(entry); err != nil {
			return err
		}
	}
	return nil
}

// findAgents also reads the options themselves, since the model lacks an agent that was deleted.
func (v *view) findAgents() (agents []string) {
	for _, entry := range v.model.ClassPath {
		if entry.System && (entry.From == "-javaagent" || entry.From == "-Xbootclasspath/a" || slices.Contains(agents, entry.From)) {
			agents = append(agents, entry.Path, cmp.Or(entry.Real, entry.Path))
		}
	}
	launch := v.time.launch
	for _, options := range slices.Concat(launch.Args, launch.Env) {
		for _, agent := range strings.Split(options, "-javaagent:")[1:] {
			if name, _, found := strings.Cut(agent, ".jar"); found {
				agents = append(agents, resolve(launch.Dir, name+".jar"))
			}
		}
	}
	return agents
}

// withoutAgents drops what JVM options bring in from elsewhere. It belongs to the host, not to the
// application, and often holds its own copies of the application's libraries.
func (v *view) withoutAgents(classPath []loader.Entry) []loader.Entry {
	scanned := v.loaderPathEntries()
	agents := map[string]bool{"-javaagent": true, "-Xbootclasspath/a": true}
	return slices.DeleteFunc(classPath, func(entry loader.Entry) bool {
		if !entry.System || !agents[entry.From] || withinAny(entry.Path, scanned) {
			return false
		}
		agents[entry.Path] = true // for what its Class-Path pulls in
		return true
	})
}

func (v *view) addJar(entry loader.Entry) error {
	j := &jar{Entry: entry}
	if entry.Real != "" {
		onDisk, err := statFile(entry.Real, v.time.launch.Root+entry.Real)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			return fmt.Errorf("%s: %w", entry.Path, errUnsteady)
		case err != nil:
			return err
		case onDisk.info.Mode().IsRegular():
			j.disk = onDisk
		}
	}
	v.jars = append(v.jars, j)
	return nil
}

// files lists the disk first: a path there is steadier to read through than a descriptor.
func (v *view) files() []*file {
	var onDisk, held []*file
	for _, j := range v.jars {
		if j.disk != nil {
			onDisk = append(onDisk, j.disk)
		}
		if j.held != nil {
			held = append(held, j.held)
		}
	}
	return slices.Concat(onDisk, held)
}

// loaderPathEntries returns the absolute paths that loader.path names, whether they exist or not.
func (v *view) loaderPathEntries() []string {
	var entries []string
	for entry := range strings.SplitSeq(v.model.LoaderPath.Value, ",") {
		entry = strings.TrimSpace(entry)
		if entry != "" {
			entry = strings.TrimSuffix(strings.TrimPrefix(entry, "file:"), "*")
			entries = append(entries, resolve(v.model.Home, entry))
		}
	}
	return entries
}
