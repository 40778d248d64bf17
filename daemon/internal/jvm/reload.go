package jvm

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"oodrel/internal/lazy"
	"oodrel/loader/runtime"
)

// CannotReload says why a reload might not equal a plain start. That is no fault of the release.
type CannotReload string

func (c CannotReload) Error() string { return string(c) }

// WhyNoReload says why this JVM takes no reload at all, or returns "".
func (k *Kept) WhyNoReload(running Process) string {
	facts, changed := running.Facts(), k.changedSetting(running)
	switch {
	case !k.app.Run.Runtime:
		return "run.runtime is off"
	case facts.Problem != "":
		return "the runtime in the JVM has failed, " + facts.Problem
	case facts.Serving.Number == 0:
		return "the JVM was not started for reloads"
	case k.Moved(running):
		return "the JVM was started with other ports, another address or another bluegreen.hold_work"
	case changed != "":
		return "the JVM was started with " + changed
	case facts.State != runtime.Ready && facts.State != runtime.Started && facts.State != runtime.Refusing:
		return "the application in the JVM has not started"
	}
	if ports := ownPorts(running, facts); len(ports) > 0 {
		return fmt.Sprintf("the application also listens on the ports %v, which only one generation can have", ports)
	}
	return ""
}

// ownPorts leaves out Tomcat's, and those that the JVM's options name, as for JMX or a debugger.
func ownPorts(jvm Process, facts runtime.Facts) []int {
	options := slices.DeleteFunc(strings.Fields(strings.Join(slices.Concat(jvm.Spec.Argv, jvm.Spec.Env), " ")), func(word string) bool {
		return !strings.Contains(word, "jmxremote") && !strings.Contains(word, "agent") && !strings.Contains(word, "jdwp")
	})
	return slices.DeleteFunc(fixedPorts(jvm), func(port int) bool {
		return facts.Server(port).Port != 0 || slices.ContainsFunc(options, regexp.MustCompile(fmt.Sprintf(`\b%d\b`, port)).MatchString)
	})
}

// step returns a CannotReload if the runtime has found an obstacle.
func (k *Kept) step(jvm Process, name string, values ...any) (runtime.Answer, runtime.Facts, error) {
	channel := runtime.Of(jvm.ID)
	defer channel.Close()
	answer, err := channel.Reload(k.app.Health.Timeout, name, values...)
	if answer.Obstacle != "" {
		err = CannotReload(oneLine(answer.Obstacle, 1000))
	}
	return answer, channel.Read(), err
}

// Inspect looks for obstacles in the live JVM, and counts its leaked loaders. If there may be suspicious many, it collects
// the garbage first; with 0, it never does.
func (k *Kept) Inspect(jvm Process, suspicious int) (leaked int, err error) {
	answer, _, err := k.step(jvm, "inspect", suspicious)
	return answer.Leaked, err
}

// Load starts a release as a candidate beside the generation that serves.
func (k *Kept) Load(jvm Process, launch Launch) (*Started, error) {
	started := k.Watch(jvm)
	_, facts, err := k.step(jvm, "load", url.QueryEscape(launch.Tree), url.QueryEscape(strings.Join(bizJars(launch.Files), ",")))
	started.Generation, started.refresh = facts.Candidate.Number, nil
	return started, err
}

// CheckCandidate finds a candidate that is healthy, but cannot take over as things are.
func (k *Kept) CheckCandidate(candidate Process) error {
	if ports := ownPorts(candidate, candidate.Facts()); len(ports) > 0 {
		return CannotReload(fmt.Sprintf("the new code also listens on the ports %v, which only one generation can have", ports))
	}
	_, _, err := k.step(candidate, "check")
	return err
}

// Serve gives the candidate the requests, the sessions and then the work. The old generation drains, and closes by itself.
func (k *Kept) Serve(candidate Process) error {
	_, _, err := k.step(candidate, "serve", k.app.BlueGreen.DrainTimeout.Milliseconds())
	return err
}

// Discard ends the candidate, if there is one.
func (k *Kept) Discard(jvm Process) error {
	if jvm.Facts().Candidate.Number == 0 {
		return nil
	}
	_, _, err := k.step(jvm, "discard")
	return err
}

var jvmTaken = lazy.Regexp(`InstanceAlreadyExistsException|UnsatisfiedLinkError|OutOfMemoryError|already (defined|registered|initiali[sz]ed|been (set|started))`)

// Obstructed returns a CannotReload if a candidate may have failed because it is not alone in its JVM. Else it returns the failure.
func Obstructed(candidate Process, failure error) error {
	if why := candidate.Facts().Obstacle; why != "" {
		return CannotReload(oneLine(why, 1000))
	}
	failed, _ := errors.AsType[StartFailure](failure)
	for _, cause := range failed.causes {
		if cmp.Or(portTaken().FindString(cause), fileTaken().FindString(cause), jvmTaken().FindString(cause), sharingFailure().FindString(cause)) != "" {
			return CannotReload("the new code did not start beside the old: " + oneLine(cause, 400))
		}
	}
	return failure
}

// Next has the keeper restart this JVM, should it die, on the release that it has reloaded.
func (k *Kept) Next(jvm Process, launch Launch) error {
	spec, err := k.spec(launch, jvm.Spec.Ports)
	if err != nil {
		return err
	}
	spec.Launch, spec.Forwards = jvm.Spec.Launch, jvm.Spec.Forwards
	return k.keeper.Next(k.forReloads(k.withRuntime(spec), launch))
}
