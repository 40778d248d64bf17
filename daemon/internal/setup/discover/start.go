package discover

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"oodrel/internal/codes"
	"oodrel/internal/fault"
	"oodrel/internal/proc"
	"oodrel/loader"
)

// describeStart leaves a service manager in charge. A JVM that was started by hand becomes oodrel's.
func (in *installation) describeStart() error {
	port, err := in.servingPort()
	if err != nil {
		return err
	}
	user := in.userName()
	switch {
	case in.unit != nil:
		in.app.Service = &service{[]string{"systemctl", "start", in.unit.name}, []string{"systemctl", "stop", in.unit.name}, port, user}
	case in.PID != 0:
		in.app.Run = &run{Port: port, User: user}
		return in.copyCommandLine()
	case in.hasScripts():
		in.app.Service = &service{[]string{"./start.sh"}, []string{"./stop.sh"}, port, user}
		in.note(fault.SeverityInfo, codes.StartGuessed, "start.sh must leave the JVM in the background and return",
			"start.sh and stop.sh are taken to start and stop it, as %s", user)
	default:
		in.app.Run = &run{Port: port, User: user}
		in.note(fault.SeverityWarning, codes.StartGuessed, "add its java_options, or start it and run init again with --pid",
			"no JVM runs and nothing says how to start one, so oodrel will start it as %s, the owner of its home, with no options", user)
	}
	return nil
}

func hasAnyPrefix(word string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(word, prefix) })
}

// splitCommandLine returns what stands before and after the words that say what the JVM starts.
func (in *installation) splitCommandLine() (options, rest []string, plain bool) {
	args := slices.Clone(in.launch.Args)
	if in.app.MainClass != "" {
		classPath, main := slices.IndexFunc(args, isClassPathOption), slices.Index(args, in.app.MainClass)
		return slices.Concat(args[1:classPath], args[classPath+2:main]), args[main+1:], true
	}
	option := slices.Index(args, "-jar")
	jar := option + 1 + slices.IndexFunc(args[option+1:], func(word string) bool { return !strings.HasPrefix(word, "-") }) // options may follow -jar
	if option < 0 || !loader.IsArchive(args[jar]) {
		return nil, nil, false
	}
	return slices.Concat(args[1:option], args[option+1:jar]), args[jar+1:], true
}

func (in *installation) copyCommandLine() (err error) {
	run := in.app.Run
	options, rest, plain := in.splitCommandLine()
	if !plain {
		return cannotDescribe("pid %d was started with neither `-jar FILE` nor `-cp FILE LAUNCHER`, which is how oodrel would start it", in.PID).
			WithHint("describe its own start and stop commands under `service`; see configs/oodrel.yaml")
	}
	if in.runsElsewhere() {
		in.note(fault.SeverityInfo, codes.StartGuessed, "adopt it while this JVM runs, so that later ones start there too",
			"it runs in %s, not in its home", in.launch.Dir)
	}
	// A JDK that was upgraded under the JVM shows as deleted.
	if run.Java, err = os.Readlink(fmt.Sprintf("/proc/%d/exe", in.PID)); err != nil {
		return err
	}
	run.Java = strings.TrimSuffix(run.Java, " (deleted)")
	run.JavaOptions = slices.DeleteFunc(options, func(option string) bool {
		return in.isOwnAgent(option) || hasAnyPrefix(option, "-Dloader.path=", "-Dloader.home=", "-Dserver.port=", "-Dooder.biz.expect=")
	})
	if expect, set := in.model.Properties["ooder.biz.expect"]; set {
		in.note(fault.SeverityWarning, codes.ExpectLeftOut, "to go on checking that list, give it to `oodrel check --expect`",
			"-Dooder.biz.expect=%s was not copied: oodrel sets it at each start, to the release's business jars", expect)
	}
	run.Args = slices.DeleteFunc(rest, func(arg string) bool { return strings.HasPrefix(arg, "--server.port=") })
	in.copyEnvironment()
	umask, err := proc.Umask(in.PID)
	run.Umask = fmt.Sprintf("%03o", umask)
	return err
}

// copyEnvironment takes what the JVM, Spring or the application's own files ask for. The rest is
// mostly the shell's of whoever started it, with that person's secrets.
func (in *installation) copyEnvironment() {
	in.app.Run.Env = map[string]string{}
	var leftOut []string
	for _, name := range slices.Sorted(maps.Keys(in.settings.env)) {
		switch {
		case slices.Contains([]string{"LOADER_PATH", "LOADER_HOME", "SERVER_PORT"}, name): // oodrel sets these
		case strings.HasSuffix(name, "JAVA_OPTIONS"), name == "JAVA_TOOL_OPTIONS":
			in.app.Run.Env[name] = in.withoutOwnAgent(in.settings.env[name])
		case in.settings.names[relaxed(name)], name == "TZ",
			hasAnyPrefix(name, "SPRING_", "SERVER_", "MANAGEMENT_", "LOGGING_", "LOADER_", "LD_", "MALLOC_"),
			(name == "LANG" || strings.HasPrefix(name, "LC_")) && strings.Contains(in.settings.env[name], "."):
			in.app.Run.Env[name] = in.settings.env[name]
		case !hasAnyPrefix(name, "_", "SSH_", "SUDO_", "XDG_", "LC_", "LS_", "TERM", "OODREL_", "DBUS_", "HIST") &&
			!slices.Contains([]string{"PATH", "HOME", "USER", "LOGNAME", "LANG", "SHELL", "SHLVL", "PWD", "OLDPWD", "MAIL", "HOSTNAME", "JAVA_HOME"}, name):
			leftOut = append(leftOut, name)
		}
	}
	if len(leftOut) > 0 {
		in.note(fault.SeverityWarning, codes.EnvironmentLeftOut, "put those that the application needs into run.env or run.env_file",
			"the JVM also has these variables, which were not copied: %s", strings.Join(leftOut, ", "))
	}
}
