package release

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"oodrel/internal/digest"
	"oodrel/internal/disk"
)

// Source is what a release's new jars were built from. It is in the journal, so it names its diff by a digest.
type Source struct {
	Digest    string   `json:"digest" jsonschema:"of the names and bytes of the workspace's files before the build, without target/ and the like"`
	Workspace string   `json:"workspace"`
	Args      []string `json:"args,omitempty"`
	Toolchain string   `json:"toolchain"`
	Job       string   `json:"job"`

	Jars       []File   `json:"jars,omitempty" jsonschema:"the jars that all this is said of"`
	Commit     *Commit  `json:"commit,omitempty" jsonschema:"absent if the workspace is no git repository"`
	Writers    []string `json:"writers,omitempty" jsonschema:"who has made the changes through the file tools or a push"`
	Tests      *Tests   `json:"tests,omitempty"`
	DiffSHA256 string   `json:"diff_sha256,omitempty"`
	Notes      []string `json:"notes,omitempty" jsonschema:"what the diff and the writers leave out"`
}

// Commit is what the workspace's repository says of itself.
type Commit struct {
	ID     string `json:"id"`
	Author string `json:"author"`
	Dirty  bool   `json:"dirty" jsonschema:"the sources differ from the commit"`
}

func (c *Commit) String() string {
	switch {
	case c == nil:
		return "none is known"
	case c.Dirty:
		return c.ID + " by " + c.Author + ", with uncommitted changes"
	}
	return c.ID + " by " + c.Author + ", clean"
}

// TestResult sums up the tests of a build.
type TestResult string

// The results.
const (
	TestsPassed    TestResult = "passed"
	TestsFailed    TestResult = "failed"
	TestsNone      TestResult = "none"
	TestsNotRun    TestResult = "not_run"
	TestsUncounted TestResult = "uncounted"
)

// Tests is what the reports say that one build has written.
type Tests struct {
	Result   TestResult `json:"result" jsonschema:"passed, failed, none, not_run, or uncounted if they ran and wrote no report"`
	Passed   int        `json:"passed"`
	Failed   int        `json:"failed"`
	Skipped  int        `json:"skipped"`
	Failures []string   `json:"failures,omitempty" jsonschema:"the first 10"`
	// AllowedBy and Reason are set if it has shipped although they failed.
	AllowedBy string `json:"allowed_by,omitempty"`
	Reason    string `json:"reason,omitempty"`
}

func (t *Tests) String() string {
	if t == nil {
		return "the tests were not run"
	}
	counts := fmt.Sprintf("%d passed, %d failed, %d skipped", t.Passed, t.Failed, t.Skipped)
	switch t.Result {
	case TestsPassed:
		return "the tests pass: " + counts
	case TestsNone:
		return "there are no tests"
	case TestsUncounted:
		return "the tests ran, but wrote no report: counts unknown"
	case TestsFailed:
		if t.Failed == 0 {
			counts = "counts unknown"
		}
		said := "the tests fail: " + counts + " (" + strings.Join(t.Failures, ", ") + ")"
		if t.AllowedBy != "" {
			said += "; allowed by " + t.AllowedBy + ": " + t.Reason
		}
		return said
	}
	if t.Skipped > 0 {
		return "the tests were not run: " + counts
	}
	return "the tests were not run"
}

// Evidence is the source of one release, with its diff.
type Evidence struct {
	Release string `json:"release" jsonschema:"the release that the jars were built for"`
	Actor   string `json:"actor" jsonschema:"who had them built"`
	Source
	Diff string `json:"diff,omitempty"`
}

// KeepDiff stores a source diff for as long as the jar that was built with it.
func (s *Session) KeepDiff(jar, diff string) error {
	return s.keepBeside(diffsDir, jar, digest.Bytes([]byte(diff)), diff)
}

const diffsDir = "diffs"

// keepBeside writes a file that goes when its object does.
func (s *Session) keepBeside(kind, object, name, text string) error {
	fsys, dir := s.store.fs, s.store.path(kind, object)
	if err := disk.EnsureDirs(fsys, dir, privateDir); err != nil {
		return err
	}
	if err := disk.ReplaceDurably(fsys, dir+"/"+name, []byte(text), objectFile); err != nil {
		return err
	}
	return disk.SyncAll(fsys, s.store.path(kind), s.store.dir)
}

// EvidenceOf returns that of a release, and of the never-live ones that it builds on, whose jars go into service with it.
func (a *App) EvidenceOf(info Info) (all []Evidence, err error) {
	files, _ := a.Manifest(info) // a pruned release has none, and tells only of itself
	if info.Source != nil {
		all = append(all, a.evidence(info, true))
	}
	for seen := map[string]bool{}; info.Base != "" && !seen[info.Base]; {
		seen[info.Base] = true
		info, _, err = a.Find(info.Base)
		if err != nil || info.WentLive {
			break
		}
		if info.built(files) {
			all = append(all, a.evidence(info, true))
		}
	}
	return all, err
}

// EvidenceFor returns that of every one of the releases whose build has made an arriving jar, whichever brings it now.
func (a *App) EvidenceFor(changes []Change, releases []Info, withDiffs bool) (all []Evidence) {
	arriving := Arriving(changes)
	for i := range releases {
		if releases[i].Source != nil && releases[i].built(arriving) {
			all = append(all, a.evidence(releases[i], withDiffs))
		}
	}
	return all
}

func (i Info) built(files []File) bool {
	return i.Source != nil && slices.ContainsFunc(i.Source.Jars, func(jar File) bool {
		return slices.ContainsFunc(files, func(file File) bool { return file.SHA256 == jar.SHA256 })
	})
}

func (a *App) evidence(info Info, withDiff bool) Evidence {
	found := Evidence{Release: info.ID, Actor: info.Actor, Source: *info.Source}
	if !withDiff || found.DiffSHA256 == "" {
		return found
	}
	lost := "the diff was pruned with the jars"
	for _, jar := range found.Jars {
		data, err := os.ReadFile(a.store.path(diffsDir, jar.SHA256, found.DiffSHA256))
		if digest.Bytes(data) == found.DiffSHA256 {
			found.Diff = string(data)
			return found
		}
		if !errors.Is(err, fs.ErrNotExist) || info.State != Pruned {
			lost = "the stored diff is damaged, and is not shown"
		}
	}
	found.Notes = append(slices.Clip(found.Notes), lost)
	return found
}
