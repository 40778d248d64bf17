package keeper

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"oodrel/daemon/internal/jvm/front"
	"oodrel/daemon/internal/jvm/steer"
	"oodrel/internal/proc"
)

const protocolVersion = 1

// Spec is all that is needed to start a JVM, now and after it dies.
type Spec struct {
	// Launch names one request to start, so that repeating the request starts nothing more.
	Launch  string   `json:"launch"`
	Release string   `json:"release"`
	Tree    string   `json:"tree"`
	Argv    []string `json:"argv"`
	Env     []string `json:"env"`
	Dir     string   `json:"dir"`
	User    *User    `json:"user,omitempty"`
	Umask   *int     `json:"umask,omitempty"`
	// Jar is the file that the JVM starts from. The keeper only passes it on.
	Jar string `json:"jar,omitempty"`

	Log         string        `json:"log"`
	LogLimit    int64         `json:"log_limit"`
	LogKeep     int           `json:"log_keep"`
	StopTimeout time.Duration `json:"stop_timeout"`

	Ports Ports `json:"ports,omitzero"`
	// Runtime is the jar that Argv names as an agent, if it does. Moves is that agent's option.
	Runtime string `json:"runtime,omitempty"`
	Moves   Moves  `json:"moves,omitzero"`
	// Forwards are the public ports that the front holds for this JVM. The keeper adds them as the JVM binds.
	Forwards     []Forward     `json:"forwards,omitempty"`
	DrainTimeout time.Duration `json:"drain_timeout,omitempty"`
	// Patience is how long a second JVM runs on without word from whoever wants it. Zero is for ever.
	Patience time.Duration `json:"patience,omitempty"`

	// Configured and Settings say what configuration the JVM was started under. The keeper only passes them on.
	Configured Ports  `json:"configured,omitzero"`
	Address    string `json:"address,omitempty"`
	Settings   string `json:"settings,omitempty"`
}

// Moves says what passes from one JVM to the next.
type Moves struct {
	Ports bool `json:"ports,omitempty"`
	Work  bool `json:"work,omitempty"`
}

// Agent is the JVM's option for the runtime.
func (s Spec) Agent() string {
	var options []string
	if s.Moves.Ports {
		options = append(options, "ports")
	}
	if s.Moves.Work {
		options = append(options, "work")
	}
	return strings.TrimSuffix("-javaagent:"+s.Runtime+"="+strings.Join(options, ","), "=")
}

func (s Spec) uid() int {
	if s.User == nil {
		return os.Geteuid()
	}
	return s.User.UID
}

// Ports are those that were picked for one JVM, on loopback. The keeper only passes them on.
type Ports struct {
	Serve  int `json:"serve,omitempty"`
	Health int `json:"health,omitempty"`
}

// Forward leads from a public address to the JVM's own.
type Forward struct {
	Listen string `json:"listen"`
	To     string `json:"to"`
}

// Share is the part of the traffic that goes to the second JVM.
type Share struct {
	Percent int    `json:"percent,omitempty"`
	Sticky  string `json:"sticky,omitempty"`
}

// Traffic is what the front has counted since a share began.
type Traffic struct {
	Main   front.Stats `json:"main"`
	Canary front.Stats `json:"canary"`
}

// User is the account that a root keeper runs the JVM as.
type User struct {
	UID    int   `json:"uid"`
	GID    int   `json:"gid"`
	Groups []int `json:"groups"`
}

// Phase is what the keeper is doing with its JVM.
type Phase string

// The phases.
const (
	Running  Phase = "running"
	Backoff  Phase = "backoff"
	Stopping Phase = "stopping"
	// Exited is final: the JVM ended before it had proved itself, so it is not started again.
	Exited Phase = "exited"
)

// Record is the keeper's state on disk. Anyone reads it for status, and a new keeper takes over from it.
type Record struct {
	Protocol int     `json:"protocol"`
	Keeper   proc.ID `json:"keeper"`
	// Kept is the main JVM, which has the traffic.
	Kept
	Beside *Beside `json:"beside,omitempty"`
	// Shared lists whose sockets share each port, in the kernel's order.
	Shared map[int][]proc.ID `json:"shared,omitempty"`
}

// Kept is one JVM.
type Kept struct {
	Spec Spec `json:"spec"`
	// Next takes the place of Spec at a restart, since the JVM has reloaded a newer release.
	Next       *Spec      `json:"next,omitempty"`
	Phase      Phase      `json:"phase"`
	JVM        proc.ID    `json:"jvm"`
	Supervised bool       `json:"supervised"`
	Mark       steer.Mark `json:"mark,omitempty"`
	// Adopted marks a JVM that something else started. It is stopped on request, and never restarted:
	// whatever started it might do that too.
	Adopted  bool   `json:"adopted,omitempty"`
	Restarts int    `json:"restarts"`
	LastExit string `json:"last_exit,omitempty"`
}

// Beside is a second JVM: one that has yet to get the traffic, or has lost it. It is never restarted.
type Beside struct {
	Kept
	// Served marks one that has been the main JVM.
	Served     bool      `json:"served,omitempty"`
	Share      Share     `json:"share,omitzero"`
	ShareUntil time.Time `json:"share_until,omitzero"`
	// LeftAt is when it last lost traffic.
	LeftAt time.Time `json:"left_at,omitzero"`
	// CutAt ends what is still in flight. Users are the processes of another proxy that may send it more.
	CutAt time.Time `json:"cut_at,omitzero"`
	Users []proc.ID `json:"users,omitempty"`
	// StopAt is zero until it is retired.
	StopAt time.Time `json:"stop_at,omitzero"`
	// GiveUpAt retires one that nobody else has.
	GiveUpAt time.Time `json:"give_up_at,omitzero"`
	Killed   bool      `json:"killed,omitempty"`
}

type command string

const (
	commandStart     command = "start"
	commandAdopt     command = "adopt"
	commandSupervise command = "supervise"
	commandStop      command = "stop"
	commandPing      command = "ping"
	commandNext      command = "next"
	commandBeside    command = "beside"
	commandShare     command = "share"
	commandPromote   command = "promote"
	commandRetire    command = "retire"
)

// request and reply travel as one line of JSON each, on a connection of their own.
type request struct {
	Protocol int     `json:"protocol"`
	Command  command `json:"command"`
	Spec     *Spec   `json:"spec,omitempty"`
	// JVM is the process to adopt.
	JVM proc.ID `json:"jvm,omitzero"`
	// Supervised has a started JVM restarted from the first, without waiting for commandSupervise.
	Supervised bool `json:"supervised,omitempty"`
	// Timeout is the time between SIGTERM and SIGKILL.
	Timeout time.Duration `json:"timeout,omitempty"`
	// Launch names the JVM that is meant.
	Launch string `json:"launch,omitempty"`
	Share  Share  `json:"share,omitzero"`
	// Hold is how long a share lasts at most, a retired JVM stands by, or one that loses the traffic drains.
	Hold  time.Duration `json:"hold,omitempty"`
	Users []proc.ID     `json:"users,omitempty"`
}

type reply struct {
	Protocol int     `json:"protocol"`
	Error    string  `json:"error,omitempty"`
	JVM      proc.ID `json:"jvm"`
	// Killed says that the JVM ignored SIGTERM.
	Killed  bool    `json:"killed,omitempty"`
	Traffic Traffic `json:"traffic,omitzero"`
}

func socketPath(dir string) string { return filepath.Join(dir, "keeper.sock") }

// recordPath holds the boot id, so a record of an earlier boot is never read: its pid means nothing
// now, and it was not synced.
func recordPath(dir string) (string, error) {
	boot, err := proc.BootID()
	return filepath.Join(dir, "jvm-"+boot+".json"), err
}

// ReadRecord returns the keeper's state, or nil if no JVM was started, or it was stopped.
func ReadRecord(dir string) (*Record, error) {
	path, err := recordPath(dir)
	if err != nil {
		return nil, err
	}
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var record Record
	if err == nil {
		err = json.Unmarshal(data, &record)
	}
	if err == nil && record.Protocol > protocolVersion {
		err = fmt.Errorf("a newer oodrel wrote it with protocol %d; use that version", record.Protocol)
	}
	if err != nil {
		return nil, fmt.Errorf("reading the keeper's record %s: %w", path, err)
	}
	return &record, nil
}
