package javac

import (
	"bytes"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"oodrel/internal/codes"
	"oodrel/internal/fault"
	"oodrel/internal/lazy"
)

var (
	// The init script prints these.
	gradleClasses = lazy.Regexp(`(?m)^oodrel-classes: (.*)\n`)
	gradleCause   = lazy.Regexp(`(?s)(?:\* Where:\n([^\n]*)\n\n)?\* What went wrong:\n(.*?)\n+\* Try:`)
	gradleOffline = lazy.Regexp(`available for offline mode|could not resolve plugin artifact`)
)

// gradle has Gradle compile, since only it knows every language and generator of a project. Its daemon takes the place of the resident JVM.
func (c *Compiler) gradle(p Project, output io.Writer) (Result, error) {
	dir := p.Dir
	if p.ReadOnly { // Gradle refuses a project that it cannot write to
		dir = p.private(mirrorName)
		if err := c.copySources(p, dir); err != nil {
			return Result{}, err
		}
	}
	cmd := exec.Command(p.Gradle[0], p.Gradle[1:]...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = dir, append(p.environment(), p.Env...), time.Second
	log, err := cmd.CombinedOutput()
	result := Result{OK: err == nil || errors.Is(err, exec.ErrWaitDelay), Diagnostics: ParseDiagnostics(dir, log)}
	for _, match := range gradleClasses().FindAllSubmatch(log, -1) {
		result.Outputs = append(result.Outputs, string(match[1]))
	}
	if result.OK {
		result.Diagnostics = slices.DeleteFunc(result.Diagnostics, isError) // some plugin's chatter
		return result, nil
	}
	if slices.ContainsFunc(result.Diagnostics, isError) {
		return result, nil
	}
	_, _ = output.Write(bytes.ReplaceAll(log, []byte(dir), []byte(p.Dir))) // the failure below matters more
	cause := GradleCause(string(log))
	if cause == "" {
		cause = err.Error()
	}
	if slices.Contains(p.Gradle, "--offline") && GradleLacksDependency(cause) {
		return Result{}, fault.New(codes.DependenciesMissing, "Gradle lacks a dependency or plugin: %s", cause).WithHint("run `oodrel sandbox provision`")
	}
	return Result{}, fault.New(codes.GradleFailed, "Gradle cannot compile: %s", cause).WithHint("mend what Gradle's output names, usually in a build script")
}

func isError(d Diagnostic) bool { return d.Severity == severityError }

// GradleCause returns on one line what Gradle says went wrong first, or "".
func GradleCause(output string) string {
	match := gradleCause().FindStringSubmatch(output)
	if match == nil {
		return ""
	}
	return strings.Join(strings.Fields(match[1]+" "+match[2]), " ")
}

// GradleLacksDependency tells whether an offline build failed for what was never fetched.
func GradleLacksDependency(output string) bool { return gradleOffline().MatchString(output) }

// copySources makes the copy's sources those of the workspace, and leaves what Gradle has built there.
func (c *Compiler) copySources(p Project, mirror string) error {
	skip := func(dir string) bool {
		parent := filepath.Dir(dir)
		isModule := func(marker string) bool { return exists(filepath.Join(parent, marker)) }
		markers := []string{"src", "build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"}
		return p.foreign(dir) || filepath.Base(dir) == "build" && slices.ContainsFunc(markers, isModule)
	}
	for _, file := range walk(mirror, skip) {
		if exists(move(file, mirror, p.Dir)) {
			continue
		}
		if err := os.Remove(file); err != nil {
			return err
		}
	}
	for _, file := range walk(p.Dir, skip) {
		copied := move(file, p.Dir, mirror)
		if c.sums.file(file) == c.sums.file(copied) {
			continue
		}
		if err := copyFile(file, copied, func(data []byte) []byte { return data }); err != nil && !errors.Is(err, os.ErrNotExist) {
			return err
		}
	}
	return nil
}
