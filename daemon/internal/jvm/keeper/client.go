package keeper

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"time"

	"oodrel/daemon/internal/jvm/applog"
	"oodrel/internal/proc"
	"oodrel/internal/socket"
)

// Verb is the hidden command under which the oodrel binary is a keeper.
const Verb = "keeper"

const (
	answerTimeout = 30 * time.Second
	attempts      = 100
)

// Client talks to the keeper of one directory, and starts one when none runs.
type Client struct{ Dir string }

// Start launches a JVM. Unless supervised, it is not restarted until Supervise is called.
func (c Client) Start(spec Spec, supervised bool) (proc.ID, error) {
	answer, err := c.call(request{Command: commandStart, Spec: &spec, Supervised: supervised})
	return answer.JVM, err
}

// Adopt takes charge of a JVM that something else started.
func (c Client) Adopt(spec Spec, jvm proc.ID) error {
	_, err := c.call(request{Command: commandAdopt, Spec: &spec, JVM: jvm})
	return err
}

// Supervise has the JVM restarted whenever it dies.
func (c Client) Supervise() error {
	_, err := c.call(request{Command: commandSupervise})
	return err
}

// Next changes what the JVM is restarted with.
func (c Client) Next(spec Spec) error {
	_, err := c.call(request{Command: commandNext, Spec: &spec})
	return err
}

// StartBeside launches a second JVM, which gets no traffic yet.
func (c Client) StartBeside(spec Spec) (proc.ID, error) {
	answer, err := c.call(request{Command: commandBeside, Spec: &spec})
	return answer.JVM, err
}

// Share sends part of the traffic to the second JVM, for at most that long.
func (c Client) Share(launch string, share Share, hold time.Duration) error {
	_, err := c.call(request{Command: commandShare, Launch: launch, Share: share, Hold: hold})
	return err
}

// Traffic asks what the front has counted.
func (c Client) Traffic() (Traffic, error) {
	answer, err := c.call(request{Command: commandPing})
	return answer.Traffic, err
}

// Promote makes that JVM the main one. The other drains, and runs on until it is retired.
// The users are processes of another proxy that may still send requests to the other.
func (c Client) Promote(launch string, users []proc.ID, drain time.Duration) error {
	_, err := c.call(request{Command: commandPromote, Launch: launch, Users: users, Hold: drain})
	return err
}

// Retire has the second JVM stopped after the hold, once it is drained. It does not wait.
func (c Client) Retire(hold time.Duration) error {
	_, err := c.call(request{Command: commandRetire, Hold: hold})
	return err
}

// Stop ends the JVMs and the keeper, and reports whether it took SIGKILL.
func (c Client) Stop(timeout time.Duration) (killed bool, err error) {
	record, err := ReadRecord(c.Dir)
	if err != nil {
		return false, err
	}
	// A keeper without a record may be about to start a JVM for a caller that was killed.
	if record == nil && !c.listening() {
		return false, nil
	}
	answer, err := c.call(request{Command: commandStop, Timeout: timeout})
	return answer.Killed, err
}

func (c Client) listening() bool {
	conn, err := socket.Dial(socketPath(c.Dir))
	return err == nil && conn.Close() == nil
}

// Revive starts a keeper in place of one that was killed.
func (c Client) Revive() error {
	record, err := ReadRecord(c.Dir)
	if err != nil || record == nil || record.Phase == Exited || record.Keeper.Alive() {
		return err
	}
	_, err = c.call(request{Command: commandPing})
	return err
}

// call repeats a request that a keeper died or left without answering. Every command is safe to repeat.
func (c Client) call(ask request) (answer reply, err error) {
	ask.Protocol = protocolVersion
	for attempt := range attempts {
		var conn net.Conn
		if conn, err = socket.Dial(socketPath(c.Dir)); err != nil {
			time.Sleep(time.Duration(attempt) * time.Millisecond)
			// A second keeper could not take the first one's ports. That one comes back to its socket by itself.
			if record, _ := ReadRecord(c.Dir); record != nil && record.Phase != Exited && record.Keeper.Alive() {
				err = fmt.Errorf("%w; it runs as pid %d, and `kill %[2]d` leaves the JVM to a new keeper", err, record.Keeper.PID)
				continue
			}
			if err := c.spawn(); err != nil {
				return answer, err
			}
			continue
		}
		answer, err = exchange(conn, ask)
		if errors.Is(err, os.ErrDeadlineExceeded) {
			break
		}
		if err == nil && answer.Error != "" {
			return answer, errors.New(answer.Error)
		}
		if err == nil {
			return answer, nil
		}
	}
	return answer, fmt.Errorf("the keeper does not answer (see %s): %w", c.logPath(), err)
}

func exchange(conn net.Conn, ask request) (answer reply, err error) {
	defer conn.Close()
	// An earlier stop may still be running, and each has two JVMs to end in turn.
	if err := conn.SetDeadline(time.Now().Add(answerTimeout + 4*ask.Timeout)); err != nil {
		return answer, err
	}
	if err := json.NewEncoder(conn).Encode(ask); err != nil {
		return answer, err
	}
	return answer, json.NewDecoder(conn).Decode(&answer)
}

func (c Client) logPath() string { return filepath.Join(c.Dir, "keeper.log") }

// spawn returns once the new keeper listens or has left. It closes its standard output to say so.
func (c Client) spawn() error {
	log, err := applog.Open(c.logPath())
	if err != nil {
		return err
	}
	defer log.Close()
	ready, signal, err := os.Pipe()
	if err != nil {
		return err
	}
	defer ready.Close()
	keeper := self(Verb, c.Dir)
	keeper.Stdout, keeper.Stderr = signal, log
	err = errors.Join(closeInheritedOnExec(), keeper.Start(), signal.Close())
	if err != nil {
		return fmt.Errorf("starting the keeper: %w", err)
	}
	go keeper.Wait() //nolint:errcheck // only reaps; a keeper's faults are in its log
	complaint, err := io.ReadAll(ready)
	if len(complaint) > 0 {
		return fmt.Errorf("the keeper cannot start: %s", complaint)
	}
	return err
}

// self runs this very binary in a session of its own, even if an upgrade has replaced its file.
func self(args ...string) *exec.Cmd {
	return &exec.Cmd{
		Path: "/proc/self/exe", Args: append([]string{"oodrel"}, args...), Dir: "/", Env: []string{},
		SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}
}

// closeInheritedOnExec keeps a calling script's locks and pipes out of a process that lives for months.
func closeInheritedOnExec() error {
	entries, err := os.ReadDir("/proc/self/fd")
	for _, entry := range entries {
		if fd, _ := strconv.Atoi(entry.Name()); fd > 2 {
			syscall.CloseOnExec(fd)
		}
	}
	return err
}
