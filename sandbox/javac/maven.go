package javac

import (
	"bytes"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"oodrel/internal/codes"
	"oodrel/internal/fault"
	"oodrel/internal/lazy"
)

// mirrorName is the copy of the workspace in which Maven runs. That works for a read-only
// workspace too, and keeps a compile that never happened out of Maven's own records.
const mirrorName = "mirror"

// recorder stands in for javac. It succeeds whatever the sources say, so Maven reaches every module.
const recorder = `#!/bin/sh
case "$*" in -version | --version) exec "$JAVA_HOME/bin/javac" "$@" ;; esac
records=${0%/*} n=0
until mkdir "$records/$n" 2>/dev/null; do [ -d "$records/$n" ] || exit 1; n=$((n + 1)); done
for argument; do
	case $argument in @*) cat "${argument#@}" || exit 1 ;; esac
done >"$records/$n/arguments"
`

var (
	ownCompiler = lazy.Regexp(`<(fork|executable)>[^<]*</(fork|executable)>`)
	compiling   = lazy.Regexp(`\] Compiling \d+ source file`)
	offline     = lazy.Regexp(`(?m)^\[(?:ERROR|FATAL)\] +(.*(?:in offline mode|Could not resolve dependencies|could not be resolved).*)`)
	firstError  = lazy.Regexp(`(?m)^\[(?:ERROR|FATAL)\] +((?:Failed|Non-|Malformed|Child|').*)`)
)

// learn has Maven compile a mirror of the workspace with the recorder for its javac.
func (c *Compiler) learn(p Project, files []string, output io.Writer) (plan, error) {
	var learnt plan
	if err := learnt.mirror(p, files); err != nil {
		return plan{}, err
	}
	// Taken from the mirror before plugins touch it, so that an edit meanwhile spoils the key.
	seen := map[string]string{}
	for _, file := range files {
		if isPOM(file) || strings.Contains(file, "/.mvn/") || within(file, learnt.Watched...) {
			seen[file] = c.sums.file(move(file, p.Dir, p.private(mirrorName)))
		}
	}
	if err := stripCompilerChoice(p, filter(files, isPOM)); err != nil {
		return plan{}, err
	}
	runs, err := record(p, output)
	if err != nil {
		return plan{}, err
	}
	if err := learnt.adopt(p, files, runs); err != nil {
		return plan{}, err
	}
	learnt.Key = learnt.key(p, files, func(path string) string {
		if sum, ok := seen[path]; ok {
			return sum
		}
		return c.sums.file(path)
	})
	return learnt, nil
}

func (pl *plan) mirror(p Project, files []string) error {
	mirror := p.private(mirrorName)
	if err := emptyDir(mirror); err != nil {
		return err
	}
	for _, file := range files {
		err := copyFile(file, move(file, p.Dir, mirror), func(data []byte) []byte {
			if isPOM(file) {
				pl.readPOM(filepath.Dir(file), data)
			}
			return data
		})
		// An editor's temporary file may be gone by now, and a private one is not the build's.
		if err != nil && !errors.Is(err, os.ErrNotExist) && !errors.Is(err, os.ErrPermission) {
			return err
		}
	}
	// Plugins read the commit from it.
	if git := filepath.Join(p.Dir, ".git"); isDir(git) {
		return os.Symlink(git, filepath.Join(mirror, ".git"))
	}
	return nil
}

// stripCompilerChoice removes from the mirror's poms the settings that would overrule the recorder.
func stripCompilerChoice(p Project, poms []string) error {
	for _, pom := range poms {
		pom = move(pom, p.Dir, p.private(mirrorName))
		err := copyFile(pom, pom, func(data []byte) []byte {
			return compilerPlugin().ReplaceAllFunc(data, func(plugin []byte) []byte { return ownCompiler().ReplaceAll(plugin, nil) })
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// record returns Maven's calls of javac in order.
func record(p Project, output io.Writer) ([]run, error) {
	script := p.private("records", "javac")
	if err := errors.Join(emptyDir(filepath.Dir(script)), os.WriteFile(script, []byte(recorder), 0o700)); err != nil {
		return nil, err
	}
	log, err := runMaven(p, "-Dmaven.compiler.fork=true", "-Dmaven.compiler.executable="+script, "compile")
	var runs []run
	for {
		arguments, err := os.ReadFile(p.private("records", strconv.Itoa(len(runs)), "arguments"))
		if err != nil {
			break
		}
		runs = append(runs, parseArguments(string(arguments)))
	}
	if len(compiling().FindAll(log, -1)) > len(runs) {
		return nil, unsupported("Maven compiles this project with a compiler of its own choice")
	}
	if err != nil {
		_, _ = output.Write(log) // the failure below matters more
		return nil, mavenFailure(log, err)
	}
	return runs, nil
}

func runMaven(p Project, arguments ...string) ([]byte, error) {
	if len(p.Maven) == 0 {
		return nil, exec.ErrNotFound
	}
	mirror := p.private(mirrorName)
	cmd := exec.Command(p.Maven[0], slices.Concat(p.Maven[1:], arguments)...)
	// Without MAVEN_BASEDIR the launcher would look for .mvn above the mirror.
	cmd.Dir, cmd.Env, cmd.WaitDelay = mirror, append(p.environment(), "PWD="+mirror, "MAVEN_BASEDIR="+mirror), time.Second
	log, err := cmd.CombinedOutput()
	if errors.Is(err, exec.ErrWaitDelay) {
		err = nil // a plugin left a process behind
	}
	return bytes.ReplaceAll(colour().ReplaceAll(log, nil), []byte(mirror), []byte(p.Dir)), err
}

func mavenFailure(log []byte, err error) error {
	if _, ran := errors.AsType[*exec.ExitError](err); !ran {
		return fault.New(codes.MavenMissing, "cannot run Maven: %w", err).
			WithHint("install Maven, then run `oodrel sandbox status`")
	}
	if match := offline().FindSubmatch(log); match != nil {
		return fault.New(codes.DependenciesMissing, "Maven lacks a dependency or plugin: %s", match[1]).
			WithHint("run `oodrel sandbox provision`")
	}
	reason := err.Error()
	if match := firstError().FindSubmatch(log); match != nil {
		reason = string(match[1])
	}
	return fault.New(codes.MavenFailed, "Maven cannot prepare the compile: %s", reason).
		WithHint("mend what Maven's output names, usually in pom.xml")
}

func unsupported(reason string) error {
	return fault.New(codes.CompileUnsupported, "%s", reason).WithHint("use `oodrel build`, which runs Maven itself")
}

// parseArguments reads Maven's argument file, which has one quoted argument to a line.
func parseArguments(text string) (r run) {
	for line := range strings.Lines(text) {
		argument := strings.TrimSuffix(strings.TrimPrefix(strings.TrimRight(line, "\r\n"), `"`), `"`)
		switch {
		case filepath.IsAbs(argument) && isJava(argument):
			r.Sources = append(r.Sources, argument)
		case !strings.HasPrefix(argument, "-J"):
			r.Options = append(r.Options, argument)
		}
	}
	return r
}
