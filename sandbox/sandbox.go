package sandbox

import (
	"io"
	"net"
)

const (
	// Verb is the hidden verb for which a binary must call Main.
	Verb = "confine"
	// Self is this very binary, inside.
	Self = "/.oodrel/oodrel"
	// HomeDir is the build's home, inside.
	HomeDir = "/home/build"
	// ProxyPort is where Spec.Serve listens, on the sandbox's own loopback.
	ProxyPort = 3128
)

// Limits bound a box as a whole. Zero means no limit.
type Limits struct {
	Memory    int64 // bytes
	Processes int   // threads count too, and a JVM has some dozens
}

// Disk bounds what a box takes of the host's disks. The zero value sets no bound.
type Disk struct {
	// Quota is for the Counted directories and the box's temporary files together.
	Quota   int64
	Counted []string
	Rooms   []Room
}

// Room is what must stay free on the file system of Dir. The box is ended with less than Free.
// Reserve is set aside while it runs, so that even a box that outruns its watch leaves that much.
type Room struct {
	Dir           string
	Free, Reserve int64
}

// The limits of Disk, as Exit names them.
const (
	LimitQuota     = "quota"
	LimitFreeSpace = "free space"
)

// DiskError is the answer of Start when a limit of Disk is passed already.
type DiskError struct{ Limit string }

func (e DiskError) Error() string { return "the limit on disk use is passed: " + e.Limit }

// Spec says what to run and what it may see.
type Spec struct {
	// Argv[0] is looked up inside. Env is added to a clean base; later entries win.
	Argv, Env []string
	// Workspace is shown at its own path and is the working directory; nil for none.
	Workspace *Workspace
	Writable  bool
	// OwnCode is set where only oodrel runs, which opens no socket or pipe. The workspace's are then not covered.
	OwnCode bool
	// Home is a host directory, made if need be, that is shown writable as HomeDir; "" is a tmpfs.
	Home string
	// Tools are host directories or files shown read-only at their own paths.
	Tools []string
	// Files are read-only files, by absolute path inside, below /.oodrel/.
	Files map[string][]byte
	// UID is the build's host uid and gid when the caller is root.
	UID    int
	Limits Limits
	Disk   Disk
	// Serve gets a listener on the sandbox's 127.0.0.1:ProxyPort, which is closed at the end.
	Serve          func(net.Listener)
	Stdin          io.Reader
	Stdout, Stderr io.Writer
}

// Exit says how a box ended.
type Exit struct {
	Code  int    // 128+signal; 127 if the command was not found
	Limit string // "memory", "processes" or a limit of Disk, if that ended it
}

// Wall is one protection, as a trial found it.
type Wall struct {
	Name    string `json:"name"`
	InForce bool   `json:"in_force"`
	Detail  string `json:"detail"`
}
