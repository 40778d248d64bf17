package auth

import (
	"path"
	"path/filepath"
	"slices"

	"oodrel/daemon/api"
	"oodrel/daemon/config"
	"oodrel/internal/codes"
	"oodrel/internal/fault"
	"oodrel/release"
)

func (c Caller) forbidden(format string, args ...any) error {
	return fault.New(codes.Forbidden, "the token %s "+format, append([]any{c.Token.Name}, args...)...).
		WithHint("use another token, or widen this one on the host: in its file beside the configuration, or under `tokens`")
}

// Require refuses a caller that has none of the scopes.
func (c Caller) Require(scopes ...config.Scope) error {
	if c.Token == nil || slices.ContainsFunc(scopes, func(scope config.Scope) bool { return slices.Contains(c.Token.Scopes, scope) }) {
		return nil
	}
	return c.forbidden("lacks the scope %s", scopes[0])
}

// Sees reports whether the caller may know of the app.
func (c Caller) Sees(app string) bool {
	return c.SeesAllApps() || slices.Contains(c.Token.Apps, app)
}

// RequireApp refuses a token that is for other apps.
func (c Caller) RequireApp(app string) error {
	if c.Sees(app) {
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
	return fault.New(codes.Forbidden, "the token %s is for building, and ships only what `build --deploy` makes under the guardrails", c.Token.Name).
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

// RequireWholeApp refuses a token that is limited to some layers or jars.
func (c Caller) RequireWholeApp(action release.Action) error {
	if c.Token == nil || (c.Token.Layers == nil && c.Token.Jars == nil) {
		return nil
	}
	return c.forbidden("is limited to some jars, and %s acts on the whole application", action)
}

// RequireUnlimited refuses a token that is limited in any way but by its scopes.
func (c Caller) RequireUnlimited() error {
	if err := c.RequireWholeHost(); err != nil {
		return err
	}
	return c.RequireWholeApp("this")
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

// MayChange judges the effect, not the request: a jar can claim another's identity and so replace it,
// and an activation can undo what other teams shipped.
func (c Caller) MayChange(changes []release.Change) error {
	for _, change := range changes {
		for _, file := range change.Files() {
			if err := c.MayTouch(file.Path); err != nil {
				return err
			}
		}
	}
	return nil
}

// MaySee keeps what concerns the whole host from a token that is limited to some apps or workspaces.
func (c Caller) MaySee(entry api.AuditEntry) bool {
	if entry.Workspace != "" && c.RequireWorkspace(entry.Workspace) != nil {
		return false
	}
	if entry.App != "" {
		return c.Sees(entry.App)
	}
	return c.RequireWholeHost() == nil || (entry.Workspace != "" && c.Token.Apps == nil)
}
