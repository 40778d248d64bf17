// Package javac compiles a Java project in a resident JVM, to the classes of a clean build.
//
// It runs the project's annotation processors and Maven plugins and confines
// nothing, so it belongs inside a sandboxed worker.
package javac

import (
	"io"
	"os"
	"path/filepath"
	"sync/atomic"

	"oodrel/internal/fault"
)

// Diagnostic is one complaint of the compiler.
type Diagnostic struct {
	Severity string `json:"severity"` // error or warning
	File     string `json:"file"`     // relative to the project; "" if none
	Line     int    `json:"line"`     // from 1; 0 if unknown
	Column   int    `json:"column"`   // from 1, in characters, a tab counting as one; 0 if unknown
	Code     string `json:"code,omitempty"`
	Message  string `json:"message"`
}

// Project says what to compile, and with which tools.
type Project struct {
	Dir      string   // the workspace
	Scratch  string   // a private writable directory that outlives the process
	ReadOnly bool     // Dir cannot be written: classes go below Scratch
	JDK      string   // its home
	Maven    []string // program and leading arguments; used if Dir has pom.xml and Sources is empty
	// Gradle is the whole command that compiles a Gradle project, and Env is added for it.
	Gradle, Env []string
	// A declared project: source directories, jar globs and javac options, relative to Dir.
	Sources, ClassPath, Options []string
}

// Result is the outcome of a compile that ran to its end.
type Result struct {
	OK          bool
	Diagnostics []Diagnostic
	Compiled    int      // sources compiled now; Gradle does not tell
	Outputs     []string // class directories
}

// Compiler owns the resident JVM. The zero value is ready, and takes one call at a time.
type Compiler struct {
	jvm  atomic.Pointer[jvm]
	sums sums
}

// Compile brings the project's classes up to date, and stops at the first module that fails.
// A compile error is a Result; an error is a *fault.Error.
func (c *Compiler) Compile(p Project, output io.Writer) (Result, error) {
	result, err := c.compile(p, output)
	if err == nil {
		return result, nil
	}
	failure := fault.From(err)
	if failure.Hint == "" {
		failure.Hint = "try again; `oodrel sandbox status` checks the tools"
	}
	return Result{}, failure
}

func (c *Compiler) compile(p Project, output io.Writer) (_ Result, err error) {
	// Maven reports paths with their links resolved.
	for _, dir := range []*string{&p.Dir, &p.Scratch} {
		if *dir, err = realPath(*dir); err != nil {
			return Result{}, err
		}
	}
	if err := os.MkdirAll(p.private(), 0o700); err != nil {
		return Result{}, err
	}
	c.sums.age()
	if p.Gradle != nil {
		c.Close()
		return c.gradle(p, output)
	}
	// Started first, so that it boots while Maven is asked.
	if _, err := c.resident(p, nil); err != nil {
		return Result{}, err
	}
	var modules []module
	if len(p.Sources) == 0 && exists(filepath.Join(p.Dir, pomName)) {
		modules, err = c.mavenModules(p, output)
	} else {
		modules, err = declaredModules(p)
	}
	if err != nil {
		return Result{}, err
	}
	return c.build(p, modules, output)
}

// PID returns the id of the resident JVM, or 0.
func (c *Compiler) PID() int {
	if j := c.jvm.Load(); j != nil && j.alive() {
		return j.process.Pid
	}
	return 0
}

// Close ends the resident JVM. A later Compile starts another.
func (c *Compiler) Close() {
	if j := c.jvm.Swap(nil); j != nil {
		j.stop()
	}
}

// private names a path in this package's part of Scratch.
func (p Project) private(names ...string) string {
	return filepath.Join(p.Scratch, "javac", filepath.Join(names...))
}

// outputRoot is the directory that the target directories go below.
func (p Project) outputRoot() string {
	if p.ReadOnly {
		return p.private("out")
	}
	return p.Dir
}

// environment has a UTF-8 locale, without which a JVM cannot open a file with a Chinese name.
func (p Project) environment() []string {
	return append(os.Environ(), "JAVA_HOME="+p.JDK, "LC_ALL=C.UTF-8")
}
