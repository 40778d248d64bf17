// Package fault holds the one error shape that the CLI, the API and the journal share.
package fault

import (
	"errors"
	"fmt"
	"io/fs"
	"syscall"

	"oodrel/internal/codes"
)

// Exit is the exit code that an error leads to.
type Exit int

// The exit codes of the command line.
const (
	Failed     Exit = 1
	Usage      Exit = 2
	Refused    Exit = 3
	Busy       Exit = 4
	RolledBack Exit = 5
	Down       Exit = 6
	Pending    Exit = 7
)

// Error is a failure with a stable code and a next step.
type Error struct {
	Code      string    `json:"code"`
	Message   string    `json:"message"`
	Hint      string    `json:"hint"`
	Findings  []Finding `json:"findings"`
	Exit      Exit      `json:"exit_code"`
	Operation string    `json:"operation,omitempty" jsonschema:"the id under which the history holds this failure"`

	cause error
}

// New formats like fmt.Errorf, so %w keeps a cause. The exit code is the one that the code is declared with.
func New(code, format string, args ...any) *Error {
	cause := fmt.Errorf(format, args...)
	failure := &Error{Code: code, Message: cause.Error(), Findings: []Finding{}, Exit: Failed, cause: cause}
	if results := codes.Results(code); len(results) > 0 {
		failure.Exit = Exit(results[0].Exit)
	}
	return failure
}

func (e *Error) Error() string { return e.Message }

func (e *Error) Unwrap() error { return e.cause }

// WithExit picks another of the code's results, or passes on that of another process.
func (e *Error) WithExit(exit Exit) *Error {
	e.Exit = exit
	return e
}

// WithHint sets the next step.
func (e *Error) WithHint(format string, args ...any) *Error {
	e.Hint = fmt.Sprintf(format, args...)
	return e
}

// WithFindings attaches what a check saw.
func (e *Error) WithFindings(findings ...Finding) *Error {
	e.Findings = append(e.Findings, findings...)
	return e
}

// From gives any error the shared shape. The result is a copy that the caller may change.
func From(err error) *Error {
	if known, ok := errors.AsType[*Error](err); ok {
		shaped := *known
		shaped.Message = err.Error()
		return &shaped
	}
	switch {
	case errors.Is(err, syscall.ENOSPC), errors.Is(err, syscall.EDQUOT):
		return New(codes.DiskFull, "the disk is full: %w", err).
			WithHint("free some space, for example with `oodrel prune`, and try again")
	case errors.Is(err, fs.ErrPermission):
		return New(codes.PermissionDenied, "%w", err).
			WithHint("run oodrel as root or as the owner of that path")
	}
	return New(codes.Failed, "%w", err)
}

// Is reports whether err carries the code.
func Is(err error, code string) bool {
	known, ok := errors.AsType[*Error](err)
	return ok && known.Code == code
}
