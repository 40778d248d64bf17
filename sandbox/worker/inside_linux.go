package worker

import (
	"encoding/json"
	"errors"
	"io"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"oodrel/internal/codes"
	"oodrel/internal/fault"
	"oodrel/sandbox"
	"oodrel/sandbox/files"
	"oodrel/sandbox/javac"
)

// Main is the hidden verb. Its one argument is the time between heartbeats.
func Main(args []string) error {
	// It ends every process that it sees, so it must see only a sandbox's.
	if _, err := os.Stat(sandbox.Self); err != nil || len(args) != 1 || os.Getppid() != 1 {
		return errors.New("a worker is started by oodrel itself")
	}
	interval, err := time.ParseDuration(args[0])
	if err != nil {
		return err
	}
	// This keeps a build from opening the worker's pipes through /proc.
	if err := unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0); err != nil {
		return err
	}
	out := &sender{encoder: json.NewEncoder(os.Stdout)}
	go func() {
		for range time.Tick(interval) {
			_ = out.send(message{}) // the next read fails too
		}
	}()
	var compiler javac.Compiler
	defer compiler.Close()
	for tasks := json.NewDecoder(os.Stdin); ; {
		var task Task
		if err := tasks.Decode(&task); err != nil {
			return err
		}
		if err := out.send(message{Result: new(perform(task, &compiler, out))}); err != nil {
			return err
		}
	}
}

type sender struct {
	mu      sync.Mutex
	encoder *json.Encoder
}

func (s *sender) send(m message) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.encoder.Encode(m)
}

func (s *sender) Write(output []byte) (int, error) {
	for chunk := range slices.Chunk(output, 64<<10) {
		if err := s.send(message{Output: chunk}); err != nil {
			return 0, err
		}
	}
	return len(output), nil
}

func perform(task Task, compiler *javac.Compiler, output io.Writer) (result Result) {
	tidy := func() { endStrays(compiler.PID()) }
	if task.Alone {
		compiler.Close()
		tidy()
	}
	var err error
	switch {
	case task.Files != nil:
		result.Files, err = files.Serve(*task.Files, output)
	case task.Compile != nil:
		err = os.MkdirAll(task.Compile.Scratch, 0o700)
		if err == nil {
			result.Compiled, err = compiler.Compile(*task.Compile, output)
		}
		// Gradle's daemon and its helpers stay as the resident compiler does, until a task runs alone.
		if task.Compile.Gradle == nil {
			tidy()
		}
	case task.Install != nil:
		err = task.Install.Install()
	default:
		result.Exit, err = run(task, output, tidy)
	}
	if err != nil {
		result.Error = fault.From(err)
	}
	return result
}

// run calls tidy before it reads the last of the output, which a stray process could hold open.
func run(task Task, output io.Writer, tidy func()) (exit int, err error) {
	reader, writer, err := os.Pipe()
	if err != nil {
		return 0, err
	}
	defer reader.Close()
	command := exec.Command(task.Argv[0], task.Argv[1:]...)
	command.Env, command.Stdout, command.Stderr = append(os.Environ(), task.Env...), writer, writer
	if err := errors.Join(command.Start(), writer.Close()); err != nil {
		return 0, fault.New(codes.BadCommand, "%w", err).
			WithHint("the sandbox has the system's programs, the JDK, Maven, Gradle and sandbox.tools; a script needs chmod +x")
	}
	copied := make(chan error, 1)
	go func() {
		_, err := io.Copy(output, reader)
		copied <- err
	}()
	_ = command.Wait() // the state tells the same
	tidy()
	if status := command.ProcessState.Sys().(syscall.WaitStatus); status.Signaled() {
		return 128 + int(status.Signal()), <-copied
	}
	return command.ProcessState.ExitCode(), <-copied
}

// endStrays keeps one job from leaving anything to the next, which may have other rights.
func endStrays(compiler int) {
	for found := true; found; {
		found = false
		entries, _ := os.ReadDir("/proc") // the sandbox does not start without it
		for _, entry := range entries {
			pid, err := strconv.Atoi(entry.Name())
			if err != nil || pid == 1 || pid == os.Getpid() || pid == compiler {
				continue
			}
			_ = syscall.Kill(pid, syscall.SIGKILL) // it may have just ended
			stat, err := os.ReadFile("/proc/" + entry.Name() + "/stat")
			found = found || (err == nil && !strings.HasPrefix(string(stat[strings.LastIndexByte(string(stat), ')')+1:]), " Z"))
		}
	}
}
