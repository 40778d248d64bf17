package agent

import (
	"path"
	"path/filepath"
	"slices"

	"oodrel/daemon/config"
	"oodrel/internal/fault"
	"oodrel/release"
)

// Caller is who asks.
type Caller struct {
	// Name goes into the history.
	Name string
	// Token is nil for root and the state's owner, who may do everything.
	Token *config.Token
	// Key is the request's idempotency key, if it has one.
	Key string
}

// itself is the caller of what the daemon does unasked.
var itself = Caller{Name: "oodrel"}

// Principal keeps one caller's idempotency keys apart from another's.
func (c Caller) Principal() string {
	if c.Token == nil {
		return "local"
	}
	return "token " + c.Token.Name
}

// TokenActor is a token's name in the history, or "" for a local caller.
func (c Caller) TokenActor() string {
	if c.Token == nil {
		return ""
	}
	return c.Name
}

func (c Caller) forbidden(format string, args ...any) error {
	return fault.New(fault.Refused, "forbidden", "the token %s "+format, append([]any{c.Token.Name}, args...)...).
		WithHint("use another token, or widen this one under `tokens` in the host's configuration")
}

// Require refuses a caller that has none of the scopes.
func (c Caller) Require(scopes ...config.Scope) error {
	if c.Token == nil || slices.ContainsFunc(scopes, func(scope config.Scope) bool { return slices.Contains(c.Token.Scopes, scope) }) {
		return nil
	}
	return c.forbidden("lacks the scope %s", scopes[0])
}

func (c Caller) sees(app string) bool {
	return c.SeesAllApps() || slices.Contains(c.Token.Apps, app)
}

// RequireApp refuses a token that is for other apps.
func (c Caller) RequireApp(app string) error {
	if c.sees(app) {
		return nil
	}
	return c.forbidden("is not for the app %.80q", app)
}

// RequireWorkspace refuses a token that is for other projects. The path is a real one.
func (c Caller) RequireWorkspace(path string) error {
	holds := func(dir string) bool {
		real, err := filepath.EvalSymlinks(dir)
		return err == nil && config.Within(path, real)
	}
	if c.Token == nil || c.Token.Workspaces == nil || slices.ContainsFunc(c.Token.Workspaces, holds) {
		return nil
	}
	return c.NotItsWorkspace()
}

// NotItsWorkspace is a refusal that names nothing of another's.
func (c Caller) NotItsWorkspace() error { return c.forbidden("is not for that workspace") }

// RequireUploads keeps a token that builds to what it has built, under the guardrails.
func (c Caller) RequireUploads() error {
	if c.Token == nil || (c.Token.Workspaces == nil && !slices.Contains(c.Token.Scopes, config.Build)) {
		return nil
	}
	return fault.New(fault.Refused, "forbidden", "the token %s is for building, and ships only what `build --deploy` makes under the guardrails", c.Token.Name).
		WithHint("to upload jars, use a token with neither the scope build nor workspaces")
}

// SeesAllApps is false for a token that is limited to some.
func (c Caller) SeesAllApps() bool { return c.Token == nil || c.Token.Apps == nil }

// RequireWholeHost refuses a token that is limited to some apps or workspaces.
func (c Caller) RequireWholeHost() error {
	if c.Token == nil || (c.Token.Apps == nil && c.Token.Workspaces == nil) {
		return nil
	}
	return c.forbidden("is limited to some apps or workspaces, and this concerns all")
}

// requireWholeApp refuses a token that is limited to some layers or jars.
func (c Caller) requireWholeApp(action release.Action) error {
	if c.Token == nil || (c.Token.Layers == nil && c.Token.Jars == nil) {
		return nil
	}
	return c.forbidden("is limited to some jars, and %s acts on the whole application", action)
}

// MayTouch checks a path inside a tree against the token's layers and jars.
func (c Caller) MayTouch(treePath string) error {
	if c.Token == nil {
		return nil
	}
	if layer := release.LayerOf(treePath); c.Token.Layers != nil && !slices.Contains(c.Token.Layers, string(layer)) {
		return c.forbidden("may not change the %s layer, where %s is", layer, treePath)
	}
	matches := func(pattern string) bool {
		ok, _ := path.Match(pattern, path.Base(treePath)) // loading the configuration has checked the pattern
		return ok
	}
	if c.Token.Jars != nil && !slices.ContainsFunc(c.Token.Jars, matches) {
		return c.forbidden("may change only %v, not %s", c.Token.Jars, treePath)
	}
	return nil
}

// mayChange judges the effect, not the request: a jar can claim another's identity and so replace it,
// and an activation can undo what other teams shipped.
func (c Caller) mayChange(changes []release.Change) error {
	for _, change := range changes {
		for _, file := range change.Files() {
			if err := c.MayTouch(file.Path); err != nil {
				return err
			}
		}
	}
	return nil
}
