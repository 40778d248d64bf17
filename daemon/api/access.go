package api

import "oodrel/daemon/config"

// ReloadConfig is what SIGHUP does, with an answer.
var ReloadConfig = declare[ReloadInput, ReloadOutput](post, "config/reload", "Read the configuration, the tokens and the certificates again. A bad file changes nothing.", config.Operate).needs(WholeHost | WholeApp)

// ReloadInput may ask for a rehearsal.
type ReloadInput struct {
	DryRun bool `json:"dry_run,omitempty" jsonschema:"run the checks and say what would change"`
}

// ReloadOutput says what a reload has changed.
type ReloadOutput struct {
	Path    string   `json:"path"`
	Changes []string `json:"changes" jsonschema:"for people; they name keys, never values"`
}

// TokenOutput is the result of `oodrel token create`. The secret is in its file alone.
type TokenOutput struct {
	Name       string `json:"name"`
	SecretFile string `json:"secret_file"`
	Config     string `json:"config"`
	// DefinitionFile holds the scopes and limits. Deleting it revokes the token at the next reload.
	DefinitionFile string `json:"definition_file"`
	// Reload is nil if no daemon runs.
	Reload *ReloadOutput `json:"reload,omitempty"`
}
