package api

import (
	"fmt"
	"time"
)

// KeyHeader carries the idempotency key. A repeated request with the same key acts once.
const KeyHeader = "Idempotency-Key"

// Duration is written like 30s or 5m.
type Duration time.Duration

// MarshalText implements encoding.TextMarshaler.
func (d Duration) MarshalText() ([]byte, error) { return []byte(time.Duration(d).String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (d *Duration) UnmarshalText(text []byte) error {
	parsed, err := time.ParseDuration(string(text))
	if err != nil || parsed < 0 {
		return fmt.Errorf("%.40q is not a duration such as 0, 30s or 5m", text)
	}
	*d = Duration(parsed)
	return nil
}

// AppInput names an application.
type AppInput struct {
	App string `json:"app,omitempty" jsonschema:"may be left out where the caller can see only one app"`
}

// Change is what every operation that changes something takes.
type Change struct {
	AppInput
	DryRun bool              `json:"dry_run,omitempty" jsonschema:"run the checks and say what would happen"`
	Wait   *Duration         `json:"wait,omitempty" jsonschema:"how long to queue for the app's lock: 10m for a prepare, else 0"`
	Detach bool              `json:"detach,omitempty" jsonschema:"answer 202 with the operation's id instead of waiting for its end"`
	Meta   map[string]string `json:"meta,omitempty" jsonschema:"notes that the history keeps"`
}

// Trial says how an activation watches the new release.
type Trial struct {
	Canary     int       `json:"canary,omitempty" jsonschema:"the percentage of requests that the new JVM gets first; 1 to 99"`
	CanaryTime *Duration `json:"canary_time,omitempty" jsonschema:"in place of the configured canary.time"`
	Sticky     string    `json:"sticky,omitempty" jsonschema:"cookie, cookie:NAME or header:NAME"`
	Bake       *Duration `json:"bake,omitempty" jsonschema:"in place of the configured bake"`
}

// Role is what a file is to a prepare: a jar of one layer, part of a whole application, or configuration.
type Role string

// The roles. Each is also the name of a file field in a multipart prepare.
const (
	RolePlatform Role = "platform"
	RoleDomain   Role = "domain"
	RoleBiz      Role = "biz"
	RoleTree     Role = "tree"
	// RolePlatformTree is part of a tree that replaces the whole platform, and nothing else.
	RolePlatformTree Role = "platform_tree"
	// RoleBootJar is an executable jar as it was built. A client that splits it sends RoleBootJarPart instead.
	RoleBootJar     Role = "boot_jar"
	RoleBootJarPart Role = "boot_jar_part"
	// RoleFile is one of the app's shipped_files.
	RoleFile        Role = "file"
	RoleJavaOptions Role = "java_options"
)

// Roles lists every role.
func Roles() []Role {
	return []Role{RoleBiz, RoleDomain, RolePlatform, RoleTree, RolePlatformTree, RoleBootJar, RoleBootJarPart, RoleFile, RoleJavaOptions}
}

// IsLayer reports the role of a single jar.
func (r Role) IsLayer() bool { return r == RoleBiz || r == RoleDomain || r == RolePlatform }

// IsTree reports whether files of this role are named by their paths.
func (r Role) IsTree() bool { return r == RoleTree || r == RolePlatformTree || r == RoleBootJarPart }

// RequestField is the multipart field that holds a whole PrepareInput as JSON.
const RequestField = "request"

// StoredFile names a file that the host has already, in place of sending it.
type StoredFile struct {
	Role   Role   `json:"role"`
	Name   string `json:"name" jsonschema:"a jar's file name, or for the role tree a path such as lib/biz/tax.jar"`
	SHA256 string `json:"sha256"`
}

// PrepareInput describes a release.
type PrepareInput struct {
	Change
	Override
	Trial
	Release      string              `json:"release,omitempty" jsonschema:"its id; made from the time if left out"`
	From         string              `json:"from,omitempty" jsonschema:"its base; the active release if left out"`
	Activate     bool                `json:"activate,omitempty"`
	Remove       []string            `json:"remove,omitempty" jsonschema:"jars to take out: a path, a file name, an artifact or group:artifact"`
	Irreversible bool                `json:"irreversible,omitempty" jsonschema:"never go back across this release unasked"`
	Stored       []StoredFile        `json:"stored,omitempty"`
	Signatures   []Signature         `json:"signatures,omitempty"`
	Content      string              `json:"content,omitempty" jsonschema:"refuse the release unless this is its content digest"`
	Authors      map[string][]string `json:"authors,omitempty" jsonschema:"who has written the files with these digests, and so may not approve them"`
	Follows      string              `json:"follows,omitempty" jsonschema:"an irreversible release of another host that it builds on; unless its base does too, it is irreversible"`
}

// SignatureField is the multipart field for a .minisig file.
const SignatureField = "signature"

// Signature is the text of a .minisig file.
type Signature struct {
	Name string `json:"name" jsonschema:"of the file that it signs, as that is sent or listed"`
	Text string `json:"text"`
}

// AuthorNote is the note that names who wrote a release, and so may not approve it.
const AuthorNote = "author"

// ByNote names who has begun a rollout, and may not approve it either.
const ByNote = "by"

// MissingInput asks which files need sending.
type MissingInput struct {
	SHA256  []string `json:"sha256"`
	Largest int64    `json:"largest,omitempty" jsonschema:"the size of the largest file, to be refused early"`
}

// LayoutOutput has paths in an app's home.
type LayoutOutput struct {
	Jar    string `json:"jar"`
	LibDir string `json:"lib_dir"`
}

// ActivateInput names the release to put into service.
type ActivateInput struct {
	Change
	Override
	Trial
	Release string `json:"release"`
}

// DecideInput ends a canary or a bake.
type DecideInput struct {
	AppInput
	DryRun bool `json:"dry_run,omitempty" jsonschema:"run the checks and say what would happen"`
}

// AdoptInput names the release that an existing installation becomes.
type AdoptInput struct {
	Change
	Release string `json:"release"`
}

// RollbackInput says how far to go back. With neither field, it is one release.
type RollbackInput struct {
	Change
	Override
	Release string `json:"release,omitempty" jsonschema:"a release that was live before"`
	Jar     string `json:"jar,omitempty" jsonschema:"take back only this jar"`
}

// CheckInput adds expectations to a self-check.
type CheckInput struct {
	AppInput
	Expect string `json:"expect,omitempty" jsonschema:"a comma list of jars that must be loaded"`
}

// ListInput selects releases.
type ListInput struct {
	AppInput
	All bool `json:"all,omitempty" jsonschema:"include pruned releases"`
}

// ShowInput names a release.
type ShowInput struct {
	AppInput
	Release string `json:"release"`
}

// DiffInput names two releases.
type DiffInput struct {
	AppInput
	From  string `json:"from"`
	To    string `json:"to"`
	Lines bool   `json:"lines,omitempty" jsonschema:"add the changed lines of resources and configuration"`
	Path  string `json:"path,omitempty" jsonschema:"like lines, for only this file, with nothing omitted"`
}

// HistoryInput selects operations.
type HistoryInput struct {
	AppInput
	Limit int `json:"limit,omitempty" jsonschema:"only the last so many; 0 for all"`
}

// The channels of the logs.
const (
	ChannelApp   = "app"
	ChannelBuild = "build"
	ChannelAgent = "agent"
)

// LookupInput names an operation by its id, or by the idempotency key that the caller sent.
type LookupInput struct {
	ID  string `json:"id,omitempty"`
	Key string `json:"key,omitempty"`
}

// Or returns the duration, or the default if none was given.
func (d *Duration) Or(otherwise time.Duration) time.Duration {
	if d == nil {
		return otherwise
	}
	return time.Duration(*d)
}

// MaxNote is the length in bytes of a note's value, a reason or a comment.
const MaxNote = 1024

// ChangeOf is the input of a change that only names its app.
func ChangeOf(app string) Change { return Change{AppInput: AppInput{App: app}} }
