package api

import "oodrel/daemon/config"

// Dev is one round of `oodrel dev`.
var Dev = declare[DevInput, Job](post, "dev", "Compile, gate and reload a workspace's sandboxed instance of the app, then try a request.", config.Build).additive()

// DevInput names a project.
type DevInput struct {
	WorkspaceInput
	AppInput
	Try *TriedRequest `json:"try,omitempty"`
}

// TriedRequest is sent to a development instance once the change serves.
type TriedRequest struct {
	Method  string            `json:"method,omitempty"`
	Path    string            `json:"path"`
	Headers map[string]string `json:"headers,omitempty"`
	Body    string            `json:"body,omitempty"`
}

// TriedAnswer is what came back.
type TriedAnswer struct {
	Status  int               `json:"status"`
	Headers map[string]string `json:"headers,omitempty" jsonschema:"Content-Type, Location and Set-Cookie"`
	Body    string            `json:"body" jsonschema:"the first 8 KiB"`
	Cut     bool              `json:"cut,omitempty"`
}

// AppHeaderPrefix marks a header that is meant for a development instance, or comes from it, where the daemon would take or drop it.
const AppHeaderPrefix = "Oodrel-App-"
