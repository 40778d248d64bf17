package jvm

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"oodrel/daemon/internal/jvm/keeper"
	"oodrel/internal/codes"
	"oodrel/internal/fault"
	"oodrel/internal/lazy"
	"oodrel/release"
)

var (
	// These would have a trial take ports, write files or run code.
	notForTrials = lazy.Regexp(`^(@|-D|-Xlog|-Xrun|-agent|-javaagent|-XX:On|-XX:StartFlightRecording|-XX:ArchiveClassesAtExit|-XX:DumpLoadedClassList|-XX:AOT)`)
	// The JVM that is about to be stopped may hold the memory that a trial lacks.
	lacksMemory = lazy.Regexp(`insufficient memory|commit_memory|Could not reserve|Failed to reserve`)
)

func optionVariables() []string {
	return []string{"JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS"}
}

// javaOptions are the configured ones, and then the release's.
func (k *Kept) javaOptions(spec keeper.Spec) []string {
	if spec.Tree == "" {
		return slices.Clone(k.app.Run.JavaOptions)
	}
	shipped, _ := release.InTree(spec.Tree).JavaOptions(release.Manifest{{Path: release.JavaOptions}}) // most have none
	return slices.Concat(k.app.Run.JavaOptions, shipped)
}

// trialOptions are those that shape a JVM, for one that is not to run the application.
func (k *Kept) trialOptions(spec keeper.Spec) (options, env []string) {
	options, env = k.javaOptions(spec), []string{}
	for _, pair := range spec.Env {
		if name, value, _ := strings.Cut(pair, "="); !slices.Contains(optionVariables(), name) {
			env = append(env, pair)
		} else if !strings.ContainsAny(value, `"'`) {
			options = append(strings.Fields(value), options...)
		}
	}
	return slices.DeleteFunc(options, notForTrials().MatchString), env
}

// try runs `java -version` with the configured options, which fails on whatever would fail the JVM's creation.
func (k *Kept) try(spec keeper.Spec) error {
	options, env := k.trialOptions(spec)
	quiet := []string{"-XX:-AlwaysPreTouch", "-XX:+SuppressFatalErrorMessage", "-XX:-CreateCoredumpOnCrash", "-version"}
	ctx, cancel := context.WithTimeout(context.Background(), 30*time.Second)
	defer cancel()
	run := func(args ...string) ([]byte, error) {
		java := exec.CommandContext(ctx, spec.Argv[0], args...)
		java.Dir, java.Env, java.WaitDelay = spec.Dir, env, time.Second
		java.SysProcAttr = &syscall.SysProcAttr{Credential: k.account.Credential()}
		return java.CombinedOutput()
	}
	output, err := run(slices.Concat(options, quiet)...)
	if err != nil && strings.Contains(string(output), "CreateCoredumpOnCrash") { // Java 8 knows it by another name
		output, err = run(slices.Concat(options, quiet[:2], quiet[3:])...)
	}
	if err != nil {
		return fmt.Errorf("java -version: %w %.300s", err, strings.Join(strings.Fields(withoutValues(string(output), options)), " "))
	}
	return nil
}

// withoutValues is for the JVM's quote of an option. That may hold a secret, and the audit log keeps a refusal for ever.
func withoutValues(output string, options []string) string {
	for _, option := range slices.SortedFunc(slices.Values(options), func(a, b string) int { return len(b) - len(a) }) {
		if name, value, _ := strings.Cut(strings.TrimPrefix(option, "-XX:"), "="); value != "" {
			output = strings.ReplaceAll(output, name+"="+value, name+"=…")
		}
	}
	return output
}

// checkOptions refuses options that no JVM would start with, while the old JVM still serves.
func (k *Kept) checkOptions(spec keeper.Spec, running Process) error {
	if running.PID == 0 || (!k.Outdated(running) && !running.Adopted) {
		return nil
	}
	if err := k.whyNoStart(spec); err != nil {
		return fault.New(codes.BadJavaOptions, "no JVM would start with the configured options: %w", err).
			WithHint("correct run.java_options, or the variables in run.env and run.env_file; nothing was changed")
	}
	return nil
}

// CheckShippedOptions is checkOptions for a release whose options are not those of the JVM that runs.
func (k *Kept) CheckShippedOptions(launch Launch, running Process) error {
	spec, err := k.spec(launch, keeper.Ports{})
	if err != nil || running.PID == 0 || slices.Equal(k.javaOptions(spec), k.javaOptions(running.Spec)) {
		return nil //nolint:nilerr // the start reports it
	}
	if err := k.whyNoStart(spec); err != nil {
		return fault.New(codes.BadJavaOptions, "no JVM would start with the options of %s: %w", launch.Release, err).
			WithHint("correct the file, and send it again with --java-options; nothing was changed")
	}
	return nil
}

func (k *Kept) whyNoStart(spec keeper.Spec) error {
	err := k.checkAgents(spec)
	if err == nil {
		err = k.try(spec)
	}
	if err == nil || lacksMemory().MatchString(err.Error()) {
		return nil
	}
	return err
}

func (k *Kept) checkAgents(spec keeper.Spec) error {
	for _, option := range k.javaOptions(spec) {
		if kind, agent, _ := strings.Cut(option, ":"); kind == "-javaagent" || kind == "-agentpath" {
			agent, _, _ = strings.Cut(agent, "=")
			if !filepath.IsAbs(agent) {
				agent = filepath.Join(spec.Dir, agent)
			}
			if _, err := os.Stat(agent); err != nil {
				return fmt.Errorf("%s: %w", kind, err)
			}
		}
	}
	return nil
}
