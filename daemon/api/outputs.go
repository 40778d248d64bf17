package api

import (
	"time"

	"oodrel/internal/fault"
	"oodrel/release"
	"oodrel/selfcheck"
)

// The store's and the self-check's own types travel as they are.
type (
	// Operation is one request that changes an app.
	Operation = release.Operation
	// Release is a release without its files.
	Release = release.Info
	// Evidence says where some jars come from.
	Evidence = release.Evidence
	// File is one file of a release.
	File = release.File
	// FileChange is one difference between two releases.
	FileChange = release.Change
	// Figures are what one JVM did in a canary.
	Figures = release.Figures
	// Report is the result of a self-check.
	Report = selfcheck.Report
	// Spring is what Spring took from the jars.
	Spring = selfcheck.Spring
	// Gave is what it took from one.
	Gave = selfcheck.Gave
	// RouteChanges are the routes that came and went.
	RouteChanges = release.RouteChanges
)

// StatusOutput has one entry for each app that the caller can see.
type StatusOutput struct {
	Apps []AppStatus `json:"apps"`
}

// AppStatus is one application at a glance.
type AppStatus struct {
	Name      string   `json:"name"`
	Active    string   `json:"active" jsonschema:"empty if there is none"`
	Previous  string   `json:"previous" jsonschema:"where a rollback goes; empty if there is nothing earlier"`
	PID       int      `json:"pid" jsonschema:"0 if no JVM runs"`
	Healthy   bool     `json:"healthy"`
	Strategy  string   `json:"strategy"`
	Serving   string   `json:"serving,omitempty" jsonschema:"the release that the JVM runs; after a swap it is not the active one"`
	Stopped   bool     `json:"stopped" jsonschema:"stopped on purpose"`
	Restarts  int      `json:"restarts" jsonschema:"how often the keeper has restarted the JVM"`
	Problem   string   `json:"problem,omitempty" jsonschema:"why it is not healthy"`
	Proof     string   `json:"proof,omitempty" jsonschema:"what the verdict healthy rests on"`
	Addresses []string `json:"addresses,omitempty" jsonschema:"the URLs that the JVM's web servers have bound, where Spring has said"`
	Beside    *Beside  `json:"beside,omitempty" jsonschema:"a second JVM"`

	SelfCheck *LastCheck `json:"self_check,omitempty" jsonschema:"the daemon's last one; absent if another release or JVM has come since"`

	Freeze    *release.Freeze `json:"freeze,omitempty" jsonschema:"set while activations are stopped"`
	Approvals []Approval      `json:"approvals,omitempty" jsonschema:"the requests that wait for an answer"`

	InProgress  *Operation      `json:"in_progress,omitempty"`
	LastChange  *Operation      `json:"last_change,omitempty"`
	Undo        string          `json:"undo,omitempty" jsonschema:"the command that undoes the last change"`
	LastFailure *Operation      `json:"last_failure,omitempty" jsonschema:"the last attempt that failed since the last change"`
	Findings    []fault.Finding `json:"findings"`
}

// LastCheck is a self-check without its class path.
type LastCheck struct {
	OK        bool            `json:"ok"`
	CheckedAt time.Time       `json:"checked_at"`
	Findings  []fault.Finding `json:"findings,omitempty" jsonschema:"the first errors and warnings"`
	Omitted   int             `json:"findings_omitted,omitempty"`
}

// Beside is a JVM that runs beside the one that serves.
type Beside struct {
	Release string    `json:"release"`
	PID     int       `json:"pid"`
	Role    string    `json:"role" jsonschema:"candidate, canary, standby or leaving"`
	Until   time.Time `json:"until,omitzero" jsonschema:"when a standby is stopped"`
}

// VersionOutput says which oodrel this is.
type VersionOutput struct {
	Version string `json:"version"`
	Format  int    `json:"format" jsonschema:"the newest state format that it opens"`
}

// MissingOutput lists the digests whose files must be sent.
type MissingOutput struct {
	Missing []string `json:"missing"`
}

// ListOutput lists releases, oldest first.
type ListOutput struct {
	App      string    `json:"app"`
	Releases []Release `json:"releases"`
}

// ShowOutput is one release.
type ShowOutput struct {
	Release
	Path       string      `json:"path" jsonschema:"where its tree is"`
	Log        string      `json:"log"`
	Files      []File      `json:"files"`
	Signatures []Signature `json:"signatures,omitempty" jsonschema:"as they were sent; only a layer with keys has verified them"`
	Evidence   []Evidence  `json:"evidence,omitempty" jsonschema:"its own, and that of the never-live releases which it builds on"`
}

// DiffOutput lists what changes between two releases.
type DiffOutput struct {
	From    string       `json:"from"`
	To      string       `json:"to"`
	Path    string       `json:"path,omitempty" jsonschema:"the one file that was asked for"`
	Changes []FileChange `json:"changes"`
}

// GateOutput is the result of `oodrel gate`.
type GateOutput struct {
	OK       bool            `json:"ok"`
	Java     int             `json:"java" jsonschema:"the JDK's release; 0 if it is not known"`
	Files    int             `json:"files"`
	Rules    []GateRule      `json:"rules"`
	Findings []fault.Finding `json:"findings"`
}

// GateRule is one rule with the level that it ran at.
type GateRule struct {
	Name  string `json:"name"`
	Level string `json:"level"`
}

// HistoryOutput lists operations, oldest first.
type HistoryOutput struct {
	Operations []Operation `json:"operations"`
}

// VerifyOutput is the result of reading every stored byte.
type VerifyOutput struct {
	OK       bool            `json:"ok"`
	Releases int             `json:"releases"`
	Objects  int             `json:"objects"`
	Findings []fault.Finding `json:"findings"`
}

// DoctorOutput says what was checked on the host, and what is wrong.
type DoctorOutput struct {
	OK       bool            `json:"ok"`
	Checks   []DoctorCheck   `json:"checks"`
	Findings []fault.Finding `json:"findings"`
}

// DoctorCheck is one subject that the doctor looked at.
type DoctorCheck struct {
	App    string `json:"app"`
	Name   string `json:"name"`
	OK     bool   `json:"ok"`
	Detail string `json:"detail"`
}

// InitOutput is a configuration for an existing installation.
type InitOutput struct {
	Path     string          `json:"path"`
	Written  bool            `json:"written"`
	Config   string          `json:"config"`
	Findings []fault.Finding `json:"findings"`
}
