// Package files holds the file tools. They run inside a sandbox, whose working directory is the
// workspace, and follow no link. What may be changed is decided before they are called.
package files

import (
	"io/fs"
	"path"
	"strings"
	"unicode/utf8"

	"oodrel/internal/codes"
	"oodrel/internal/fault"
)

const (
	// OwnDir is where oodrel keeps backups and forks in a workspace, outside every source directory.
	OwnDir = ".oodrel"
	// BackupSuffix ends the name of every backup.
	BackupSuffix = ".oodbak"
	// MaxLoaded is the largest file whose content is compared or edited, and the largest piece of a push.
	MaxLoaded = 2 << 20
	// MaxAnswer bounds the text of a read, a listing or a search.
	MaxAnswer = 128 << 10
)

// Request has one field set.
type Request struct {
	Read   *Read
	List   *List
	Search *Search
	Put    *Put
	// Load and Backup name a file, of which they want the content now, or from before the last change.
	Load, Backup string
	// Send names a file whose bytes go to the output.
	Send string
	// Index has the paths of all sources written to OwnDir/sources, for git.
	Index bool
}

// Answer has the field that fits the request.
type Answer struct {
	Excerpt Excerpt `json:",omitzero"`
	Listing Listing `json:",omitzero"`
	Found   Found   `json:",omitzero"`
	Content Content `json:",omitzero"`
	// Backup is where a Put has left the earlier state.
	Backup string `json:",omitempty"`
}

// Content is a file as a whole. One that does not exist has no digest, and a large one no data.
type Content struct {
	SHA256 string
	Size   int64
	Data   []byte
}

// Exists tells an empty file from none.
func (c Content) Exists() bool { return c.SHA256 != "" }

// Whole reports whether Data is all of it.
func (c Content) Whole() bool { return int64(len(c.Data)) == c.Size }

// Put changes a file that has the digest Expect into one that has SHA256. Either is empty for no file.
type Put struct {
	Path, Expect, SHA256 string
	// Data is the piece at Offset. With More, nothing changes yet.
	Data   []byte
	Offset int64
	More   bool
	// Restore takes the bytes from the backup.
	Restore    bool
	Executable *bool
}

// Read selects lines.
type Read struct {
	Path string `json:"path" jsonschema:"relative to the workspace"`
	From int    `json:"from,omitempty" jsonschema:"the first line, from 1"`
	To   int    `json:"to,omitempty" jsonschema:"the last line; the end if left out"`
}

// Excerpt is some lines of a file.
type Excerpt struct {
	Path   string `json:"path"`
	SHA256 string `json:"sha256" jsonschema:"of the whole file; a change can name it as expect"`
	Size   int64  `json:"size"`
	Lines  int    `json:"lines" jsonschema:"of the whole file"`
	From   int    `json:"from"`
	To     int    `json:"to"`
	Text   string `json:"text" jsonschema:"with its own line ends, and without a byte order mark"`
	Cut    bool   `json:"cut" jsonschema:"the range holds more than 128 KiB: go on after the line to"`
	Lossy  bool   `json:"lossy,omitempty" jsonschema:"bytes that are not UTF-8 show as U+FFFD; fs/edit leaves them alone"`
}

// Selection says which files are meant.
type Selection struct {
	Path string `json:"path,omitempty" jsonschema:"only this directory or file"`
	Glob string `json:"glob,omitempty" jsonschema:"such as biz/**/*.java, from the workspace's top; without a slash it matches names at any depth"`
	All  bool   `json:"all,omitempty" jsonschema:"also what builds have made, such as target/ and node_modules/"`
}

// List selects files.
type List struct {
	Selection
	After   string `json:"after,omitempty" jsonschema:"go on after this path, the last of an answer that was cut"`
	Digests bool   `json:"digests,omitempty"`
}

// Listing has files in the order of a walk.
type Listing struct {
	Files []Entry `json:"files"`
	Cut   bool    `json:"cut"`
}

// Entry is anything but a directory.
type Entry struct {
	Path    string `json:"path"`
	Size    int64  `json:"size"`
	SHA256  string `json:"sha256,omitempty"`
	Special bool   `json:"special,omitempty" jsonschema:"a link, a pipe or a name that is not UTF-8, which the tools do not open"`
	Exec    bool   `json:"executable,omitempty"`
}

// Search selects lines.
type Search struct {
	Pattern string `json:"pattern" jsonschema:"a regular expression in RE2 syntax, matched within a line; (?i) ignores case"`
	Selection
	Limit int `json:"limit,omitempty" jsonschema:"the most matches: 100 if left out, and 1000 at most"`
}

// Found has matches in the order of a walk.
type Found struct {
	Matches  []Match `json:"matches"`
	Cut      bool    `json:"cut" jsonschema:"there are more: narrow the search"`
	Searched int     `json:"searched" jsonschema:"the number of files"`
	Skipped  int     `json:"skipped" jsonschema:"files that are binary, unreadable or larger than 16 MiB"`
}

// Match is one line.
type Match struct {
	Path string `json:"path"`
	Line int    `json:"line"`
	Text string `json:"text"`
	Cut  bool   `json:"cut,omitempty" jsonschema:"the text is 400 bytes of a longer line"`
}

// BackupOf is where a file's earlier bytes are kept.
func BackupOf(name string) string { return OwnDir + "/backups/" + name + BackupSuffix }

// CleanPath refuses a path that leaves the workspace.
func CleanPath(name string) (string, error) {
	clean := path.Clean(name)
	if !fs.ValidPath(clean) || len(clean) > maxPathBytes || strings.ContainsRune(clean, 0) || !utf8.ValidString(clean) {
		return "", fault.New(codes.BadPath, "%.200q is not a path inside the workspace", name).
			WithHint("write it from the workspace's top, such as src/main/App.java")
	}
	return clean, nil
}

// CheckChangeable refuses what belongs to git or to oodrel.
func CheckChangeable(name string) error {
	for part := range strings.SplitSeq(strings.ToLower(name), "/") {
		if part == ".git" || part == OwnDir || part == "." || strings.HasSuffix(part, BackupSuffix) {
			return fault.New(codes.BadPath, "%.200q is not a source file: .git, %s and backups cannot be changed", name, OwnDir).
				WithExit(fault.Refused).WithHint("fs/restore brings a backup back")
		}
	}
	return nil
}
