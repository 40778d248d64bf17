package discover

import (
	"fmt"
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
		return fault.New(codes.NoHome, "%s is not a directory", in.Home).WithHint("name the one that holds the application jar and lib/")
	}
	jvms, err := proc.JVMsOf(in.Home, "")
	if err != nil {
		return err
	}
	jvms = slices.DeleteFunc(jvms, func(jvm proc.ID) bool {
		_, model, err := modelOf(jvm.PID)
		return err != nil || model.Launcher == loader.LauncherNone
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
		in.Home = in.launch.Dir
	}
	// A relative path in its options or files would mean something else once it is started in its home.
	if home, err := os.Stat(in.Home); err != nil || !os.SameFile(home, theirs) {
		return in.runsElsewhere()
	}
	if target, err := os.Readlink(in.Home + "/lib"); err == nil && strings.HasSuffix(target, "/current/lib") {
		if _, err := os.Stat(filepath.Join(filepath.Dir(filepath.Dir(target)), "journal")); err == nil {
			return cannotDescribe("oodrel manages %s already", in.Home).WithHint("use its configuration")
		}
	}
	in.unit, err = in.unitOfProcess()
	return err
}

func (in *installation) runsElsewhere() error {
	return cannotDescribe("pid %d runs %s from another working directory, %s", in.PID, in.model.Application, in.launch.Dir).
		WithHint("restart it in the directory that holds the jar and lib/, or write the configuration by hand from configs/oodrel.yaml, with its own start and stop commands under `service`")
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
	entries, err := os.ReadDir(in.Home)
	if err != nil {
		return err
	}
	options := slices.Clip(in.launch.Args)
	var jars []string
	for _, entry := range entries {
		launch := in.launch
		launch.Args = append(options, "-jar", entry.Name()) //nolint:gocritic // clipped, so each gets its own
		if model, err := new(loader.Resolver).Resolve(launch); err == nil && loader.IsArchive(entry.Name()) && model.Launcher != loader.LauncherNone {
			jars = append(jars, entry.Name())
		}
	}
	// Old versions often lie beside the one that is started.
	if named := slices.DeleteFunc(slices.Clone(jars), func(jar string) bool {
		return !slices.ContainsFunc(words, func(word string) bool { return filepath.Base(word) == jar })
	}); len(named) == 1 {
		jars = named
	}
	if len(jars) != 1 {
		return cannotDescribe("%s must hold one jar that PropertiesLauncher starts, and holds %d %v", in.Home, len(jars), jars).
			WithHint("start the application, and run `oodrel init --pid N`")
	}
	in.launch.Args = append(in.launch.Args, "-jar", jars[0])
	for _, word := range words {
		if strings.HasPrefix(word, "--") && !strings.Contains(word, "$") {
			in.launch.Args = append(in.launch.Args, word)
		}
	}
	in.model, err = new(loader.Resolver).Resolve(in.launch)
	return err
}

func (in *installation) hasScripts() bool {
	for _, name := range []string{"start.sh", "stop.sh"} {
		if info, err := os.Stat(filepath.Join(in.Home, name)); err != nil || info.Mode()&0o111 == 0 {
			return false
		}
	}
	return true
}
