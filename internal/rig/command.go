package rig

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/stretchr/testify/require"

	"oodrel/internal/codes"
	"oodrel/internal/fault"
	"oodrel/internal/fixture"
	"oodrel/internal/socket"
)

// Result is how a command ended.
type Result struct {
	Code           int
	Stdout, Stderr string
}

// Process is a command that runs in the background.
type Process struct {
	*exec.Cmd
	stdout, stderr lockedBuffer
	ended          chan struct{}
}

type lockedBuffer struct {
	mu     sync.Mutex
	buffer bytes.Buffer
}

func (b *lockedBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.Write(p)
}

func (b *lockedBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.String()
}

// Command prepares oodrel with the host's configuration.
func (h *Host) Command(args ...string) *exec.Cmd {
	line := append([]string{cmp.Or(h.Program, binary)}, args...)
	if h.MemoryCap > 0 {
		line = append([]string{"sh", "-c", fmt.Sprintf(`ulimit -d %d && exec "$@"`, h.MemoryCap>>10), "sh"}, line...)
	}
	command := exec.Command(line[0], line[1:]...)
	command.Dir = h.Dir
	inherited := slices.DeleteFunc(os.Environ(), func(pair string) bool { return strings.HasPrefix(pair, "OODREL_") })
	command.Env = slices.Concat(inherited, []string{"OODREL_CONFIG=" + h.Config}, h.Env)
	if h.As != nil {
		command.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: uint32(h.As.UID), Gid: uint32(h.As.GID)}}
	}
	return command
}

// Spawn starts any command. It is killed when the test ends.
func (h *Host) Spawn(command *exec.Cmd) *Process {
	p := &Process{Cmd: command, ended: make(chan struct{})}
	p.Stdout, p.Stderr = &p.stdout, &p.stderr
	require.NoError(h.T, p.Start())
	go func() {
		_ = p.Cmd.Wait() // Wait reports the exit code
		close(p.ended)
	}()
	h.started = append(slices.DeleteFunc(h.started, (*Process).Ended), p)
	return p
}

// Start runs oodrel in the background.
func (h *Host) Start(args ...string) *Process { return h.Spawn(h.Command(args...)) }

// Output is what the process has written so far.
func (p *Process) Output() string { return p.stdout.String() + p.stderr.String() }

// Ended reports whether the process is gone.
func (p *Process) Ended() bool {
	select {
	case <-p.ended:
		return true
	default:
		return false
	}
}

// hangTime is longer than any command or request takes on a crowded machine.
const hangTime = 8 * time.Minute

// endIfHung has a hang fail one test, and not the package by its timeout. On this signal a Go program prints where it stands.
func endIfHung(process *os.Process) *time.Timer {
	return time.AfterFunc(hangTime, func() { _ = process.Signal(syscall.SIGABRT) }) // it may have ended
}

// Wait waits for the end.
func (p *Process) Wait() Result {
	defer endIfHung(p.Process).Stop()
	<-p.ended
	return Result{p.ProcessState.ExitCode(), p.stdout.String(), p.stderr.String()}
}

// Signal sends a signal, and waits for nothing.
func (p *Process) Signal(signal os.Signal) { _ = p.Process.Signal(signal) } // it may have ended

// End sends the signal and waits for the end.
func (p *Process) End(signal os.Signal) Result {
	_ = p.Process.Signal(signal) // it may have ended by itself
	return p.Wait()
}

// Run runs oodrel to its end. Unlike the other methods, it is safe for concurrent use.
func (h *Host) Run(args ...string) Result {
	var stdout, stderr bytes.Buffer
	command := h.Command(args...)
	command.Stdout, command.Stderr = &stdout, &stderr
	if err := command.Start(); err != nil {
		return Result{Code: -1, Stderr: err.Error()}
	}
	defer endIfHung(command.Process).Stop()
	_ = command.Wait() // the result has the exit code
	return Result{command.ProcessState.ExitCode(), stdout.String(), stderr.String()}
}

// OK runs a command that must succeed, and returns its output.
func (h *Host) OK(args ...string) string {
	h.T.Helper()
	result := h.Run(args...)
	require.Zero(h.T, result.Code, "oodrel %s\n%s%s", args, result.Stdout, result.Stderr)
	return result.Stdout
}

// JSON runs a command with --json, which must end with that exit code and print one object.
func JSON[T any](h *Host, exit fault.Exit, args ...string) (output T) {
	h.T.Helper()
	result := h.Run(append(slices.Clone(args), "--json")...)
	require.Equal(h.T, int(exit), result.Code, "oodrel %s\n%s%s", args, result.Stdout, result.Stderr)
	require.NoError(h.T, json.Unmarshal([]byte(result.Stdout), &output), result.Stdout)
	return output
}

// Fails runs a command that must end with that exit code and error code, and give a next step.
func (h *Host) Fails(exit fault.Exit, code string, args ...string) fault.Error {
	h.T.Helper()
	failure := JSON[fault.Error](h, exit, args...)
	require.Equal(h.T, code, failure.Code, failure.Message)
	require.True(h.T, slices.ContainsFunc(codes.Results(code), func(r codes.Result) bool { return r.Exit == int(exit) }), "%s is not declared with exit code %d", code, exit)
	require.NotEmpty(h.T, failure.Hint, failure.Message)
	return failure
}

// Serve starts the daemon and waits until it serves.
func (h *Host) Serve() *Process {
	h.T.Helper()
	daemon := h.Start("serve")
	fixture.Eventually(h.T, "the daemon serves", func() bool {
		require.False(h.T, daemon.Ended(), daemon.Output())
		return strings.Contains(daemon.Output(), "msg=serving")
	})
	conn, err := socket.Dial(h.State + "/run/oodrel.sock")
	require.NoError(h.T, err)
	conn.Close()
	return daemon
}

// Remote returns the flags that reach the daemon over TCP with that token, before the arguments.
func (h *Host) Remote(token string, args ...string) []string {
	return append([]string{"--host", h.URL(""), "--token-file", h.TokenFile(token)}, args...)
}
