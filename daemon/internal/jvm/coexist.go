package jvm

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"time"

	"oodrel/daemon/internal/jvm/keeper"
	"oodrel/internal/lazy"
	"oodrel/internal/proc"
	"oodrel/loader/runtime"
)

// CannotCoexist says why a JVM cannot run beside the one that serves. That is no fault of its release.
type CannotCoexist string

func (c CannotCoexist) Error() string { return string(c) }

// WhyNotBeside says why no JVM can take over from this one without a gap, or returns "".
func (k *Kept) WhyNotBeside(running Process) string {
	if running.Tree == "" {
		return "no JVM runs"
	}
	facts := running.Facts()
	if why := cmp.Or(k.whyNotMoved(running, facts), k.whyNotShared(running, facts)); why != "" {
		return why
	}
	if path := lockedFile(running.PID); path != "" {
		return fmt.Sprintf("the JVM that runs has locked %s, which a second could not open", path)
	}
	return ""
}

// whyNotMoved looks at what ports and work both need.
func (k *Kept) whyNotMoved(running Process, facts runtime.Facts) string {
	switch {
	case k.app.Nginx() != nil && (running.Spec.Moves.Ports || len(running.Spec.Forwards) > 0):
		return "the JVM that runs was started without nginx"
	case k.moves() == keeper.Moves{}:
		return ""
	case running.Spec.Runtime == "" || running.Adopted:
		return "the JVM that runs was started without oodrel's runtime"
	case k.moves().Work && !running.Spec.Moves.Work:
		return "the JVM that runs was started under another strategy, or without bluegreen.hold_work"
	case facts.Problem != "":
		return "the runtime in the JVM that runs has failed, " + facts.Problem
	}
	return ""
}

func (k *Kept) whyNotShared(running Process, facts runtime.Facts) string {
	plain := slices.IndexFunc(facts.Binds, func(bind runtime.Bind) bool { return bind.Way == runtime.Plain })
	switch {
	case k.app.Nginx() != nil:
		return ""
	case !k.app.Run.Runtime:
		return "run.runtime is off"
	case running.PID == 0 && running.Second != nil && running.Second.Served:
		return "" // the standby has the ports already
	case running.PID == 0:
		return "no JVM runs"
	case k.Moved(running) || !reflect.DeepEqual(running.Spec.User, k.account.User):
		return "the JVM that runs was started with other ports, another user or another strategy"
	case plain >= 0 && facts.Binds[plain].Speaks != "":
		return fmt.Sprintf("port %d cannot be handed over (%s), and the front does not speak %s",
			facts.Binds[plain].Port, whyNoHandOver(facts.Binds[plain]), facts.Binds[plain].Speaks)
	case plain >= 0 || facts.Bind(k.app.Port()).Way == "":
		return "the JVM that runs has not taken its ports through the keeper"
	}
	return ""
}

func whyNoHandOver(bind runtime.Bind) string {
	if bind.Drains {
		return "this host does not allow pidfd_getfd"
	}
	return "that takes Tomcat or Netty, under Spring Boot 2.7 or later"
}

// WhyNoCanary says why the front cannot stand before this JVM, or returns "".
func WhyNoCanary(running Process) string {
	bind := running.Facts().Bind(running.Spec.Configured.Serve)
	switch {
	case bind.Way == runtime.Shared && bind.Speaks != "":
		return "it takes the front, which does not speak " + bind.Speaks
	case bind.Way == runtime.Shared && strings.Contains(bind.Address, ":"):
		return "it takes the front, which does not reach an application that has only an IPv6 address"
	}
	return ""
}

// lockedFile looks twice, since a lock that is only held for one write is no obstacle.
func lockedFile(pid int) string {
	locked := slices.DeleteFunc(proc.LockedFiles(pid), isPerProcess)
	if len(locked) == 0 {
		return ""
	}
	time.Sleep(50 * time.Millisecond)
	for _, path := range proc.LockedFiles(pid) {
		if slices.Contains(locked, path) {
			return path
		}
	}
	return ""
}

// isPerProcess knows the JVM's own counters, and the lock beside a log of java.util.logging, which takes another name if it must.
func isPerProcess(path string) bool {
	log, isLock := strings.CutSuffix(path, ".lck")
	_, err := os.Stat(log)
	return strings.Contains(path, "/hsperfdata_") || strings.HasSuffix(path, " (deleted)") || (isLock && err == nil)
}

var (
	portTaken  = lazy.Regexp(`Address already in use|java\.net\.BindException|PortInUseException|Port already in use`)
	portShared = lazy.Regexp(`port \d+ (in another way|cannot be shared)`)
	fileTaken  = lazy.Regexp(`OverlappingFileLockException|LockHeldExternallyException|Database may be already in use|Another instance of Derby`)
)

// Collision returns a CannotCoexist if a start beside the JVM that serves failed because of that one. Else it returns the failure.
func Collision(serving Process, failure error) error {
	text, ports := failure.Error(), otherPorts(serving)
	causes := text
	if failed, known := errors.AsType[StartFailure](failure); known { // the log may also name a port that the start did without
		causes = strings.Join(failed.causes, "\n")
	}
	switch {
	case portShared().MatchString(text):
		return CannotCoexist("the new JVM wants its port on another address, or has another kind of server")
	case portTaken().MatchString(causes) && len(ports) > 0:
		return CannotCoexist(fmt.Sprintf("the JVM that runs also has the ports %v, and a second found one taken", ports))
	case fileTaken().MatchString(text):
		return CannotCoexist("a second JVM found a file locked: " + fileTaken().FindString(text))
	}
	return failure
}

// CheckCoexists finds a second JVM that is healthy, but not as it would be alone. Many libraries only log a port that is taken.
func CheckCoexists(serving, second Process) error {
	if problem := second.Facts().Problem; problem != "" {
		return CannotCoexist("the runtime in the new JVM has failed, " + problem)
	}
	ports := fixedPorts(serving)
	for deadline := time.Now().Add(time.Second); len(fixedPorts(second)) < len(ports); time.Sleep(probeInterval) {
		if time.Now().After(deadline) {
			return CannotCoexist(fmt.Sprintf("the JVM that runs also has the ports %v, and a second came up with fewer", ports))
		}
	}
	return nil
}

// fixedPorts leaves out those that the kernel may have picked, as it does for JConsole.
func fixedPorts(jvm Process) []int {
	ephemeral, _ := proc.EphemeralPorts() // then all count
	return slices.DeleteFunc(otherPorts(jvm), func(port int) bool { return port >= ephemeral.First && port <= ephemeral.Last })
}

// otherPorts are those of a JVM that oodrel neither moves nor has picked.
func otherPorts(jvm Process) []int {
	facts, picked := jvm.Facts(), jvm.Spec.Ports
	return slices.DeleteFunc(proc.PortsOf(jvm.PID), func(port int) bool {
		configured := jvm.Spec.Moves == keeper.Moves{} && (port == jvm.Spec.Configured.Serve || port == jvm.Spec.Configured.Health)
		return configured || facts.Bind(port).Way != "" || port == picked.Serve || port == picked.Health
	})
}
