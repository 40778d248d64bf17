package jvm

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"oodrel/daemon/internal/jvm/keeper"
	"oodrel/internal/digest"
	"oodrel/loader"
)

func (k *Kept) configuredPorts() keeper.Ports {
	return keeper.Ports{Serve: k.app.Port(), Health: k.app.Health.Port}
}

// settings is a digest of all that the configuration puts into a JVM's command, whatever its release.
func (k *Kept) settings() (string, error) {
	plain, err := Command(k.app, k.account, Launch{})
	return digestOf(plain), err
}

func digestOf(launch loader.Launch) string {
	return digest.Bytes([]byte(strings.Join(slices.Concat(launch.Args, launch.Env), "\x00")))
}

// Outdated reports a JVM that would be started with other options or another environment today.
func (k *Kept) Outdated(jvm Process) bool {
	settings, err := k.settings()
	return err != nil || settings != jvm.Spec.Settings
}

// changedSetting names what is Outdated, or returns "". It allows for the PATH that oodrel passes on, which differs from shell to shell.
func (k *Kept) changedSetting(jvm Process) string {
	plain, err := Command(k.app, k.account, Launch{})
	if err != nil {
		return "settings that cannot be read today: " + err.Error()
	}
	for i, pair := range plain.Env {
		name, value, _ := strings.Cut(pair, "=")
		then := slices.IndexFunc(jvm.Spec.Env, func(old string) bool { return strings.HasPrefix(old, name+"=") })
		switch {
		case name == "PATH" && value == os.Getenv(name) && k.app.Run.Env[name] == "" && then >= 0:
			plain.Env[i] = jvm.Spec.Env[then]
		case then < 0 || jvm.Spec.Env[then] != pair:
			return "another value of " + name
		}
	}
	if digestOf(plain) != jvm.Spec.Settings {
		return "other options or variables"
	}
	return ""
}

// Moved reports a JVM that is not reached where the configuration now says.
func (k *Kept) Moved(jvm Process) bool {
	spec := jvm.Spec
	behindNginx := spec.Ports.Serve != 0 && len(spec.Forwards) == 0
	return spec.Configured != k.configuredPorts() || spec.Address != k.app.PublicAddress() || behindNginx != (k.app.Nginx() != nil) ||
		(spec.Ports.Serve != 0 && !behindNginx) || (spec.Runtime != "" && spec.Moves != k.moves())
}

// LastWorked returns the command of a JVM that runs, if the configuration would now give another. Else it returns nil.
func (k *Kept) LastWorked(jvm Process) *keeper.Spec {
	spec := jvm.Spec
	// A JVM that has reloaded a newer release was not started on it, and one that has moved could not be proved.
	if jvm.PID == 0 || jvm.Tree == "" || jvm.Tree != spec.Tree || spec.Configured != k.configuredPorts() {
		return nil
	}
	if !jvm.Adopted {
		if !k.Outdated(jvm) || k.Moved(jvm) {
			return nil
		}
		return &spec
	}
	launch, err := LaunchOf(jvm.PID)
	java, linkErr := os.Readlink(fmt.Sprintf("/proc/%d/exe", jvm.PID))
	if err != nil || linkErr != nil || len(launch.Args) == 0 {
		return nil
	}
	spec.Argv, spec.Env, spec.Dir, spec.Settings = append([]string{strings.TrimSuffix(java, " (deleted)")}, launch.Args[1:]...), launch.Env, launch.Dir, ""
	return &spec
}
