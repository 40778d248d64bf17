package javac

import (
	"bufio"
	"bytes"
	"crypto/rand"
	_ "embed"
	"encoding/binary"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"oodrel/internal/codes"
	"oodrel/internal/fault"
)

//go:embed Resident.java
var residentSource []byte

var jvmOptions = []string{
	// The quick compiler alone, and early: the third compile matters more than the thousandth.
	"-XX:TieredStopAtLevel=1", "-XX:CompileThresholdScaling=0.2",
	// A heap that grows for a large module and shrinks when idle.
	"-XX:+UseSerialGC", "-Xms64m", "-Xmn40m", "-XX:MinHeapFreeRatio=20", "-XX:MaxHeapFreeRatio=40", "-XX:-ShrinkHeapInSteps",
	"-XX:+ExitOnOutOfMemoryError", "-XX:-UsePerfData", "-Xss4m", "-Dfile.encoding=UTF-8", "-Duser.language=en",
}

// openPackages are javac's own, which Resident.java and processors such as Lombok reach into.
var openPackages = []string{"api", "code", "comp", "file", "jvm", "main", "model", "parser", "processing", "tree", "util"}

// jvm is one run of Resident.java.
type jvm struct {
	process  *os.Process
	input    io.WriteCloser
	output   *os.File
	lines    *bufio.Reader
	exited   chan struct{}
	state    *os.ProcessState
	marker   string // ends the text of a compile; no source or processor prints it by chance
	jdk, dir string
	jars     map[string]string // the digests of those that it may hold open
	used     bool
}

type answer struct {
	OK          bool
	Diagnostics []Diagnostic
}

// resident returns a live JVM that has seen no other version of the jars.
// The JDK caches an open jar in several places, and only a new process forgets them all.
func (c *Compiler) resident(p Project, jars map[string]string) (*jvm, error) {
	j := c.jvm.Load()
	if j == nil || !j.alive() || j.jdk != p.JDK || j.dir != p.Dir || j.holdsOther(jars) {
		c.Close()
		var err error
		if j, err = startJVM(p); err != nil {
			return nil, err
		}
		c.jvm.Store(j)
	}
	maps.Copy(j.jars, jars)
	return j, nil
}

func (j *jvm) holdsOther(jars map[string]string) bool {
	for path, sum := range jars {
		if held, ok := j.jars[path]; ok && held != sum {
			return true
		}
	}
	return false
}

func startJVM(p Project) (*jvm, error) {
	if !exists(filepath.Join(p.JDK, "bin", "javac")) {
		return nil, fault.New(codes.JDKMissing, "%q is not the home of a JDK: it has no bin/javac", p.JDK).
			WithHint("install a JDK of version 17 or later, then run `oodrel sandbox status`")
	}
	source, spare := p.private("Resident.java"), p.private("rehearsal")
	if err := errors.Join(os.WriteFile(source, residentSource, 0o600), emptyDir(spare)); err != nil {
		return nil, err
	}
	j := &jvm{exited: make(chan struct{}), marker: rand.Text(), jdk: p.JDK, dir: p.Dir, jars: map[string]string{}}
	cmd := exec.Command(filepath.Join(p.JDK, "bin", "java"), jvmOptions...)
	for _, name := range openPackages {
		grant := "jdk.compiler/com.sun.tools.javac." + name + "=ALL-UNNAMED"
		cmd.Args = append(cmd.Args, "--add-exports="+grant, "--add-opens="+grant)
	}
	// The default class path is the working directory, whose classes processors would then see.
	cmd.Args = append(cmd.Args, "-cp", p.private("nothing"), source, j.marker, spare)
	output, write, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer write.Close()
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = p.Dir, p.environment(), write, write
	j.input, err = cmd.StdinPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		output.Close()
		return nil, err
	}
	j.process, j.output, j.lines = cmd.Process, output, bufio.NewReader(output)
	go func() {
		_ = cmd.Wait() // the state says it all
		j.state = cmd.ProcessState
		// A processor's child may keep the pipe open.
		_ = output.SetReadDeadline(time.Now().Add(time.Second))
		close(j.exited)
	}()
	return j, nil
}

func (j *jvm) alive() bool {
	select {
	case <-j.exited:
		return false
	default:
		return true
	}
}

func (j *jvm) stop() {
	_ = j.process.Kill() // it may have ended already
	<-j.exited
	j.output.Close()
}

// compile runs javac once. After an error the JVM is gone.
func (j *jvm) compile(r run, output io.Writer) (answer, error) {
	j.used = true
	var request []byte
	for _, list := range [][]string{r.Options, r.Sources, r.searched(j.dir)} {
		request = binary.BigEndian.AppendUint32(request, uint32(len(list)))
		for _, text := range list {
			request = append(binary.BigEndian.AppendUint32(request, uint32(len(text))), text...)
		}
	}
	_, _ = j.input.Write(request) // a dead JVM shows below, after its last words
	for {
		line, err := j.lines.ReadBytes('\n')
		text, data, done := bytes.Cut(line, []byte(j.marker))
		if len(text) > 0 {
			_, _ = output.Write(text) // a reader that left does not fail the compile
		}
		var a answer
		if done && json.Unmarshal(data, &a) == nil {
			return a, nil
		}
		if done || err != nil {
			j.stop()
			return answer{}, fault.New(codes.CompilerDied, "the compiler's JVM ended during the compile (%s)", j.state).
				WithHint("see its output: it needs JDK 17 or later, enough memory, and processors that do not exit")
		}
	}
}
