// Package worker runs one project's tasks in a sandbox that lasts, and keeps a bounded pool of them.
//
// A build can take its worker over, so nothing that a worker says is trusted further than the build is.
package worker

import (
	"oodrel/internal/fault"
	"oodrel/sandbox/files"
	"oodrel/sandbox/javac"
	"oodrel/sandbox/toolchain"
)

// Verb is the hidden command under which the oodrel binary is a worker.
const Verb = "worker"

// Task is a command to run in the workspace, a project to compile, a build tool to install, or a call of a file tool.
type Task struct {
	Argv    []string            `json:"argv,omitempty"`
	Env     []string            `json:"env,omitempty"`
	Compile *javac.Project      `json:"compile,omitempty"`
	Files   *files.Request      `json:"files,omitempty"`
	Install *toolchain.Download `json:"install,omitempty"`
	// Alone ends the resident compiler, or Gradle's daemon, first.
	Alone bool `json:"alone,omitempty"`
}

// Result is how a task ended.
type Result struct {
	Exit     int          `json:"exit"`
	Compiled javac.Result `json:"compiled,omitzero"`
	Files    files.Answer `json:"files,omitzero"`
	Error    *fault.Error `json:"error,omitempty"`
}

// message is one line from a worker. An empty one is a heartbeat.
type message struct {
	Output []byte  `json:"output,omitempty"`
	Result *Result `json:"result,omitempty"`
}

const maxMessage = 8 << 20
