package builds

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"oodrel/daemon/internal/builds/evidence"
	"oodrel/daemon/internal/builds/shipping"
	"oodrel/daemon/internal/builds/workspaces"
	"oodrel/internal/digest"
	"oodrel/release"
	"oodrel/sandbox/worker"
)

// Git runs in the sandbox, since a repository's configuration can have it run anything.
const (
	gitPrelude = `set -e; exec 2>/dev/null
export GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1 GIT_OPTIONAL_LOCKS=0
`
	// A build may run under another user than the repository's owner. Naming the repository spares git that question.
	commitScript = gitPrelude + `ask() { git --git-dir=.git --work-tree=. -c core.fsmonitor=false -c core.hooksPath=/dev/null "$@"; }
ask log -1 --no-show-signature --format='%H%n%an <%ae>'
ask status --porcelain --untracked-files=all -- . ':(exclude,glob)**/target/**' ':(exclude,glob)**/.gradle/**' ':(exclude).oodrel' >/tmp/status
head -c 1 /tmp/status`
	// An empty repository reads .gitignore, whether or not the workspace is one.
	ignoredScript = gitPrelude + `repository=$(mktemp -d); git init -q --bare --template= "$repository"
[ ! -f .git/info/exclude ] || { mkdir "$repository/info"; cp .git/info/exclude "$repository/info/"; }
printf './%s\0' "$@" | git --git-dir="$repository" --work-tree=. check-ignore --no-index -z --stdin || [ $? = 1 ]`
)

// ask runs a script whose output is an answer, and no part of the job's log.
func (j *job) ask(script string, args ...string) (answer string, ok bool, err error) {
	var output bytes.Buffer
	log := j.output
	defer func() { j.output = log }()
	j.output = limitedOutput{&outputBudget{limit: 1 << 20}, &output}
	result, err := j.task(worker.Task{Argv: append([]string{"sh", "-c", script, "sh"}, args...)}, false)
	return output.String(), result.Exit == 0, err
}

// commit returns nil where there is no repository, and with a note where git cannot read it.
func (j *job) commit() (commit *release.Commit, notes []string, err error) {
	if _, err := j.workspace.Root.Lstat(".git"); errors.Is(err, fs.ErrNotExist) {
		return nil, nil, nil
	}
	answer, ok, err := j.ask(commitScript)
	lines := strings.SplitN(answer, "\n", 3)
	if err != nil || !ok || len(lines) != 3 {
		return nil, []string{"git could not tell the commit: it is missing, or the repository is empty or lies outside the workspace, as a fork's does"}, err
	}
	return &release.Commit{ID: fmt.Sprintf("%.64s", lines[0]), Author: fmt.Sprintf("%.200s", lines[1]), Dirty: lines[2] != ""}, nil, nil
}

// withholdIgnored withholds every text if git cannot say which are ignored.
func (j *job) withholdIgnored(changes []evidence.Change, sources workspaces.Listing) error {
	_, noRepository := j.workspace.Root.Lstat(".git")
	hasRules := slices.ContainsFunc(slices.Collect(maps.Keys(sources)), func(name string) bool { return path.Base(name) == ".gitignore" })
	if len(changes) == 0 || (!hasRules && noRepository != nil) {
		return nil
	}
	var names []string
	for _, change := range changes[:min(len(changes), evidence.MaxFiles)] {
		names = append(names, change.Path)
	}
	answer, ok, err := j.ask(ignoredScript, names...)
	ignored := strings.Split(answer, "\x00")
	for i, name := range names {
		if !ok {
			changes[i].Withheld = "may be ignored, which takes git to tell"
		} else if slices.Contains(ignored, "./"+name) {
			changes[i].Withheld = "is ignored by git"
		}
	}
	return err
}

// changesIn lists the changes of the jars' sources, each once. Of a new module, all is a change.
func changesIn(jars []shipping.Jar) (changes []evidence.Change, notes []string) {
	for _, jar := range jars {
		before := jar.Before
		if jar.Old == nil {
			before = jar.Shared
		} else if before == nil {
			notes = append(notes, jar.Artifact+" has no diff, since oodrel has no earlier sources of it")
			continue
		}
		changed := shipping.Changed(before, jar.Now)
		for _, name := range changed {
			changes = append(changes, evidence.Change{Path: name, From: before[name], To: jar.Now[name]})
		}
		if jar.Why != "" {
			notes = append(notes, jar.Artifact+" was shipped by name, although it "+jar.Why)
		}
		if other := withoutSource(jar.Differing, changed); len(other) > 0 {
			notes = append(notes, jar.Artifact+" also differs from the jar in service where the diff does not show it: "+someOf(other))
		}
	}
	slices.SortStableFunc(changes, func(a, b evidence.Change) int { return cmp.Compare(a.Path, b.Path) })
	return slices.CompactFunc(changes, func(a, b evidence.Change) bool { return a.Path == b.Path }), notes
}

// withoutSource goes by the files' names, since a class may come from any language and any layout.
func withoutSource(differing, changed []string) []string {
	stem := func(name string) string {
		return strings.TrimSuffix(strings.TrimSuffix(path.Base(name), path.Ext(name)), "Kt")
	}
	stems := map[string]bool{}
	for _, name := range changed {
		stems[stem(name)] = true
	}
	return slices.DeleteFunc(slices.Clone(differing), func(name string) bool { return stems[stem(name)] })
}

func someOf(names []string) string {
	const shown = 5
	if len(names) > shown {
		return fmt.Sprintf("%.1000s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
	}
	return fmt.Sprintf("%.1000s", strings.Join(names, ", "))
}

const maxWriters, maxNotes = 32, 20

// describeChange completes the source with what has changed and by whom, and returns the diff.
func (j *job) describeChange(source *release.Source, c choice) (diff string, err error) {
	changes, notes := changesIn(c.with(shipping.Ships))
	if err := j.withholdIgnored(changes, c.Sources); err != nil {
		return "", err
	}
	diff, leftOut := evidence.Diff(changes, c.Texts)
	if diff != "" {
		source.DiffSHA256 = digest.Bytes([]byte(diff))
	}
	if leftOut > 0 {
		source.Notes = append(source.Notes, fmt.Sprintf("the diff leaves out the text of %d of its %d files", leftOut, len(changes)))
	}
	var elsewhere []string
	for _, change := range changes {
		writers, whole := j.workspaces().Writers(j.workspace.Path, change.Path, change.From, change.To)
		source.Writers = append(source.Writers, writers...)
		if !whole {
			elsewhere = append(elsewhere, change.Path)
		}
	}
	source.Writers = slices.Compact(slices.Sorted(slices.Values(source.Writers)))
	source.Writers = source.Writers[:min(len(source.Writers), maxWriters)]
	if elsewhere != nil {
		source.Notes = append(source.Notes, "changed outside the file tools, by a writer that oodrel does not know: "+someOf(elsewhere))
	}
	_, after, err := j.listSources(j.ctx, j.workspace, false)
	during := slices.DeleteFunc(shipping.Changed(c.Sources, after), func(name string) bool { return !strings.Contains("/"+name, "/src/") })
	if len(during) > 0 {
		source.Notes = append(source.Notes, "changed while the build ran, and so after the diff was taken: "+someOf(during))
	}
	if len(notes) > maxNotes {
		notes = append(notes[:maxNotes], fmt.Sprintf("and %d more such notes", len(notes)-maxNotes))
	}
	source.Notes = append(source.Notes, notes...)
	return diff, err
}
