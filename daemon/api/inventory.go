package api

import (
	"encoding/json"

	"oodrel/daemon/config"
	"oodrel/internal/fault"
	"oodrel/loader"
)

// The operations that look inside archives.
var (
	Where = declare[WhereInput, WhereOutput](get, "where", "Find a library in every app, release and JVM, with nested and shaded copies.", config.Read)
	SBOM  = declare[SBOMInput, CycloneDX](get, "release/sbom", "Export a release's software bill of materials as CycloneDX.", config.Read)
)

// WhereInput names a library.
type WhereInput struct {
	App     string `json:"app,omitempty" jsonschema:"all that the caller can see, if left out"`
	Name    string `json:"name" jsonschema:"part of a group, an artifact or a file name, such as log4j; or a whole group:artifact"`
	Version string `json:"version,omitempty" jsonschema:"comparisons such as >=2.0 <2.17.1; an unknown version passes any"`
}

// WhereOutput lists where a library is, by app, and what runs first.
type WhereOutput struct {
	Complete bool            `json:"complete" jsonschema:"false if something could not be searched; the findings say what"`
	Places   []Place         `json:"places"`
	Searched Searched        `json:"searched"`
	Findings []fault.Finding `json:"findings"`
}

// Searched counts what an answer rests on.
type Searched struct {
	Apps     int `json:"apps"`
	Releases int `json:"releases"`
	JVMs     int `json:"jvms"`
	Files    int `json:"files" jsonschema:"distinct archives, without those nested in them"`
}

// Place is one version of an artifact at one path of one app.
type Place struct {
	App   string `json:"app"`
	State Use    `json:"state" jsonschema:"runs, open, active or stored"`
	loader.Identity
	Path     string   `json:"path" jsonschema:"in the releases, or absolute if only a JVM has it; !/ leads into an archive"`
	Shaded   bool     `json:"shaded" jsonschema:"its classes are among those of the archive at path"`
	Releases []string `json:"releases" jsonschema:"the kept releases that have it, oldest first"`
	JVMs     []JVM    `json:"jvms" jsonschema:"those that were seen to have it"`
}

// Use says how near a library is to running.
type Use string

// The uses. Only a look at a JVM leads to the first two.
const (
	// UseRuns is on a JVM's class path, or open in it as an agent or a plug-in is.
	UseRuns Use = "runs"
	// UseOpen is held by a JVM for another generation than the one that serves.
	UseOpen Use = "open"
	// UseActive is in the active release, and the next start loads it.
	UseActive Use = "active"
	// UseStored is only in other releases.
	UseStored Use = "stored"
)

// JVM is one process of an app.
type JVM struct {
	PID     int    `json:"pid"`
	Release string `json:"release,omitempty" jsonschema:"the one that it runs, if that is known"`
	Role    string `json:"role" jsonschema:"serving, candidate, canary, standby, leaving, or other for one that oodrel does not take for the application"`
}

// SBOMInput names a release.
type SBOMInput struct {
	AppInput
	Release string `json:"release,omitempty" jsonschema:"the active one if left out"`
}

// CycloneDX is a whole document, and nothing around it.
type CycloneDX struct{ json.RawMessage }
