// Package api is the operation table. An operation is declared here once, with its scope and its
// typed input and output. Routes, the OpenAPI document, permission checks and the client derive from it.
package api

import (
	"net/http"
	"reflect"
	"slices"

	"oodrel/daemon/config"
)

// Prefix is what every operation's path starts with.
const Prefix = "/api/codeagent/"

// Spec describes an operation without its Go types.
type Spec struct {
	Name    string
	Method  string
	Summary string
	// Scopes holds the scopes of which a token needs one. The input may ask for more.
	Scopes        []config.Scope
	Input, Output reflect.Type
	// Also holds the scopes that it needs besides, whatever the input.
	Also []config.Scope
	// Additive is set for a POST that replaces and removes nothing that anybody has made.
	Additive bool
	// ForPrograms is set where bytes are carried, which is no tool for a model.
	ForPrograms bool
	// Needs is what the caller and the host must have beside the scopes. The use case refuses a call without it.
	Needs Need
}

// Endpoint is an operation with its input and output.
type Endpoint[In, Out any] struct{ Spec }

var table []Spec

// Table lists every operation.
func Table() []Spec { return table }

func declare[In, Out any](method, name, summary string, scopes ...config.Scope) Endpoint[In, Out] {
	spec := Spec{Name: name, Method: method, Summary: summary, Scopes: scopes, Input: reflect.TypeFor[In](), Output: reflect.TypeFor[Out]()}
	table = append(table, spec)
	return Endpoint[In, Out]{spec}
}

func (e Endpoint[In, Out]) with(change func(*Spec)) Endpoint[In, Out] {
	change(&e.Spec)
	table[slices.IndexFunc(table, func(spec Spec) bool { return spec.Name == e.Name })] = e.Spec
	return e
}

func (e Endpoint[In, Out]) additive() Endpoint[In, Out] {
	return e.with(func(spec *Spec) { spec.Additive = true })
}

func (e Endpoint[In, Out]) forPrograms() Endpoint[In, Out] {
	return e.with(func(spec *Spec) { spec.ForPrograms = true })
}

func (e Endpoint[In, Out]) also(scopes ...config.Scope) Endpoint[In, Out] {
	return e.with(func(spec *Spec) { spec.Also = scopes })
}

// OpenTo reports whether a caller with these scopes can use the operation at all.
func (s Spec) OpenTo(scopes []config.Scope) bool {
	has := func(scope config.Scope) bool { return slices.Contains(scopes, scope) }
	return slices.ContainsFunc(s.Scopes, has) && !slices.ContainsFunc(s.Also, func(scope config.Scope) bool { return !has(scope) })
}

const (
	get  = http.MethodGet
	post = http.MethodPost
)

// The operations.
var (
	Status    = declare[AppInput, StatusOutput](get, "status", "Show what is active, whether it is healthy, and who changed it last.", config.Read)
	SelfCheck = declare[CheckInput, Report](get, "selfcheck", "Compare what the JVM has loaded with what the release declares.", config.Read)
	Doctor    = declare[AppInput, DoctorOutput](get, "doctor", "Check the host's permissions, space, JDK and SELinux labels.", config.Read)
	Version   = declare[struct{}, VersionOutput](get, "version", "Show the version of oodrel.", config.Read, config.Push, config.Operate, config.Build)
	Lookup    = declare[LookupInput, Operation](get, "operation/get", "Look an operation up. Without the read scope, only one's own.", config.Read, config.Push, config.Operate, config.Build)

	Missing  = declare[MissingInput, MissingOutput](post, "release/missing", "Tell which files this host lacks.", config.Push).forPrograms()
	Layout   = declare[AppInput, LayoutOutput](get, "release/layout", "Tell where a tree has the application jar and the libraries.", config.Read, config.Push).forPrograms()
	Prepare  = declare[PrepareInput, Operation](post, "release/prepare", "Store a release. With activate, which needs the operate scope, also put it into service.", config.Push).forPrograms()
	Activate = declare[ActivateInput, Operation](post, "release/activate", "Put a release into service.", config.Operate)
	Rollback = declare[RollbackInput, Operation](post, "release/rollback", "Go back to an earlier release, or take back one jar.", config.Operate)
	Promote  = declare[DecideInput, Operation](post, "release/promote", "End a canary or a bake, and keep the new release.", config.Operate)
	Abort    = declare[DecideInput, Operation](post, "release/abort", "End a canary or a bake, and go back.", config.Operate)
	Prune    = declare[Change, Operation](post, "release/prune", "Remove old releases and the files that only they needed.", config.Operate).needs(WholeApp)
	Recover  = declare[Change, Operation](post, "release/recover", "Finish what a crash left, and start the application if it should run.", config.Operate).needs(WholeApp)
	Repair   = declare[Change, Operation](post, "release/repair", "Mend damaged objects, trees and links.", config.Operate).needs(WholeApp)
	Adopt    = declare[AdoptInput, Operation](post, "release/adopt", "Make a release of the real files in the home directory, and put links in their place.", config.Operate).needs(WholeApp)
	Eject    = declare[Change, Operation](post, "release/eject", "Put real files back into the home directory.", config.Operate).needs(WholeApp)
	Verify   = declare[AppInput, VerifyOutput](get, "release/verify", "Read every stored byte and compare it with its digest.", config.Read)
	List     = declare[ListInput, ListOutput](get, "release/list", "List the releases, oldest first.", config.Read)
	Show     = declare[ShowInput, ShowOutput](get, "release/show", "Show one release with its files.", config.Read)
	Diff     = declare[DiffInput, DiffOutput](get, "release/diff", "List what changes from one release to another.", config.Read)
	History  = declare[HistoryInput, HistoryOutput](get, "release/history", "List the operations that have ended, oldest first.", config.Read)

	Start   = declare[RunInput, Job](post, "run/start", "Start the active release, and keep it running across reboots; or start a workspace's development instance.", config.Operate, config.Build).needs(ToStart)
	Stop    = declare[RunInput, Job](post, "run/stop", "Stop the application, and keep it stopped across reboots; or stop a workspace's development instance.", config.Operate, config.Build).needs(ToStart)
	Restart = declare[Change, Operation](post, "run/restart", "Replace the JVM by a new one of the active release.", config.Operate).needs(WholeApp)
	Logs    = declare[LogsInput, LogsOutput](get, "run/logs", "Read a log. As a WebSocket, it sends each new piece. The scope build reads only builds and development instances.", config.Read, config.Build)
)
