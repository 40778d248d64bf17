package discover

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"oodrel/daemon/internal/jvm"
	"oodrel/internal/codes"
	"oodrel/internal/disk"
	"oodrel/internal/fault"
	"oodrel/internal/proc"
	"oodrel/loader"
)

// locate finds the home, the launch and the user. A running JVM is the best evidence.
func (in *installation) locate() (err error) {
	if in.PID != 0 {
		return in.locateProcess()
	}
	if in.Home, err = filepath.Abs(in.Home); err != nil {
		return err
	}
	info, err := os.Stat(in.Home)
	if err != nil || !info.IsDir() {
		return fault.New(codes.NoHome, "%s is not a directory", in.Home).WithHint("name the one that holds the application")
	}
	jvms, err := proc.JVMsOf(in.Home, "")
	if err != nil {
		return err
	}
	jvms = slices.DeleteFunc(jvms, func(jvm proc.ID) bool {
		_, model, err := modelOf(jvm.PID)
		return err != nil || !isBootApplication(model)
	})
	switch len(jvms) {
	case 0:
		in.uid, _ = disk.Owner(info)
		return in.locateFiles()
	case 1:
		in.PID = jvms[0].PID
		return in.locateProcess()
	}
	return cannotDescribe("pids %d and %d both run in %s", jvms[0].PID, jvms[1].PID, in.Home).WithHint("name the one that serves with --pid")
}

func modelOf(pid int) (loader.Launch, *loader.Model, error) {
	launch, err := jvm.LaunchOf(pid)
	if err != nil {
		return launch, nil, err
	}
	model, err := new(loader.Resolver).Resolve(launch)
	return launch, model, err
}

func (in *installation) locateProcess() (err error) {
	process := fmt.Sprintf("/proc/%d", in.PID)
	info, err := os.Stat(process)
	if err != nil || !proc.IsJVM(in.PID) {
		return fault.New(codes.NoProcess, "no JVM has the pid %d", in.PID).WithHint("find it with `pgrep -a java`")
	}
	in.uid, _ = disk.Owner(info)
	if in.launch, in.model, err = modelOf(in.PID); err != nil {
		return err
	}
	theirs, err := os.Stat(process + "/cwd")
	if err != nil {
		return err
	}
	if ours, err := os.Stat(in.model.Home); err != nil || !os.SameFile(ours, theirs) {
		return cannotDescribe("pid %d does not run in its loader.home %s, or runs in a container", in.PID, in.model.Home)
	}
	if in.Home == "" {
		in.Home = in.homeOfProcess()
	}
	if isManaged(in.model.Application) {
		return cannotDescribe("oodrel manages %s already", in.Home).WithHint("use its configuration")
	}
	in.unit, err = in.unitOfProcess()
	return err
}

// isManaged knows the copy of a jar in a home, and the jar in a release's tree, also behind links.
func isManaged(jar string) bool {
	real, _ := filepath.EvalSymlinks(jar) // then it is neither
	appDir, _, inTree := strings.Cut(real, "/releases/")
	_, noJournal := os.Stat(appDir + "/journal")
	return strings.HasPrefix(filepath.Base(real), ".oodrel-") || (inTree && noJournal == nil)
}

func (in *installation) runsElsewhere() bool {
	home, _ := os.Stat(in.Home) // both have been looked at
	dir, _ := os.Stat(in.launch.Dir)
	return !os.SameFile(home, dir)
}

// locateFiles works out how the application would be started, from its unit or its start script.
func (in *installation) locateFiles() (err error) {
	if in.unit, err = findUnit(in.Home, ""); err != nil {
		return err
	}
	var words []string
	if in.unit != nil {
		words = strings.Fields(in.unit.command)
	} else if in.hasScripts() {
		script, err := in.readFile("start.sh")
		if err != nil {
			return err
		}
		words = strings.Fields(script)
	}
	in.launch = loader.Launch{Args: []string{"java"}, Env: []string{"LANG=C.UTF-8"}, Dir: in.Home}
	for _, word := range words {
		// Only what needs no shell to understand.
		word = strings.NewReplacer(`"`, "", `'`, "").Replace(word)
		if strings.HasPrefix(word, "-D") && !strings.Contains(word, "$") {
			in.launch.Args = append(in.launch.Args, word)
		}
	}
	command := func(jar string) []string { return slices.Concat(in.launch.Args, []string{"-jar", jar}) }
	if i := slices.IndexFunc(words, isLauncher); i >= 0 {
		command = func(jar string) []string { return slices.Concat(in.launch.Args, []string{"-cp", jar, words[i]}) }
	}
	jars := in.applicationJars("*", command)
	if len(jars) == 0 {
		jars = in.applicationJars("*/*", command)
	}
	// Old versions often lie beside the one that is started.
	if named := slices.DeleteFunc(slices.Clone(jars), func(jar string) bool {
		return !slices.ContainsFunc(words, func(word string) bool { return filepath.Base(word) == filepath.Base(jar) })
	}); len(named) == 1 {
		jars = named
	}
	if len(jars) != 1 {
		return cannotDescribe("%s must hold one jar that starts a Spring Boot application, and holds %d %v", in.Home, len(jars), jars).
			WithHint("start the application, and run `oodrel init --pid N`")
	}
	in.launch.Args = command(jars[0])
	for _, word := range words {
		if strings.HasPrefix(word, "--") && !strings.Contains(word, "$") {
			in.launch.Args = append(in.launch.Args, word)
		}
	}
	in.model, err = new(loader.Resolver).Resolve(in.launch)
	return err
}

func (in *installation) applicationJars(pattern string, command func(jar string) []string) []string {
	names, _ := fs.Glob(os.DirFS(in.Home), pattern) // the pattern is sound
	var resolver loader.Resolver
	return slices.DeleteFunc(names, func(name string) bool {
		if !loader.IsArchive(name) {
			return true
		}
		launch := in.launch
		launch.Args = command(name)
		model, err := resolver.Resolve(launch)
		return err != nil || !isBootApplication(model)
	})
}

func (in *installation) hasScripts() bool {
	for _, name := range []string{"start.sh", "stop.sh"} {
		if info, err := os.Stat(filepath.Join(in.Home, name)); err != nil || info.Mode()&0o111 == 0 {
			return false
		}
	}
	return true
}
