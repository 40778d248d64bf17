package apps

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"oodrel/daemon/internal/jvm"
	"oodrel/internal/codes"
	"oodrel/internal/fault"
	"oodrel/release"
)

const maxTrackedFiles = 500

// trackedNow returns the digests of the files in tracked_files, by their paths as the patterns write
// them. Neither the contents nor the digests are ever shown.
func (a *App) trackedNow() (digests map[string]string, problems []fault.Finding) {
	if len(a.Config.TrackedFiles) == 0 {
		return nil, nil
	}
	digests = map[string]string{}
	complain := func(path, problem string) {
		problems = append(problems, fault.Finding{
			Code: codes.ConfigUnreadable, Severity: fault.SeverityWarning, Path: path, Message: path + " is not tracked: " + problem,
			Hint: "correct tracked_files; a link that leaves the home directory is not followed, so name its target by its absolute path",
		})
	}
	for _, pattern := range a.Config.TrackedFiles {
		paths, err := a.glob(pattern)
		if err != nil {
			complain(pattern, err.Error())
			continue
		}
		if len(digests)+len(paths) > maxTrackedFiles {
			complain(pattern, "it matches too many files")
			continue
		}
		for _, path := range slices.DeleteFunc(paths, a.Config.Ships) {
			file, err := jvm.OpenAppFile(a.Config, a.InHome(path))
			if err == nil {
				digests[path], err = a.Host.Digests.SumFile(file)
				file.Close()
			}
			if err != nil {
				complain(path, err.Error())
			}
		}
	}
	return digests, problems
}

func (a *App) glob(pattern string) ([]string, error) {
	options := []doublestar.GlobOption{doublestar.WithFailOnIOErrors(), doublestar.WithFilesOnly(), doublestar.WithNoFollow()}
	if filepath.IsAbs(pattern) {
		return doublestar.FilepathGlob(pattern, options...)
	}
	root, err := os.OpenRoot(a.Config.Home)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	return doublestar.Glob(root.FS(), pattern, options...)
}

// UnmatchedPatterns shows up a misspelt pattern. One that waits for a file is as good, so it is no warning.
func (a *App) UnmatchedPatterns() []fault.Finding {
	unmatched := slices.DeleteFunc(slices.Clone(a.Config.TrackedFiles), func(pattern string) bool {
		paths, err := a.glob(pattern)
		return err != nil || len(paths) > 0 // trackedNow reports the error
	})
	if len(unmatched) == 0 {
		return nil
	}
	return []fault.Finding{{
		Code: codes.ConfigUnmatched, Severity: fault.SeverityInfo, Message: "in tracked_files, no file matches " + strings.Join(unmatched, " or "),
		Hint: "correct a pattern that is misspelt; a file that appears later is reported as new",
	}}
}

// TrackConfig takes the digests that a JVM is about to start with.
func (op *Operation) TrackConfig() *release.Tracked {
	digests, problems := op.App.trackedNow()
	op.Note(problems...)
	if digests == nil {
		return nil
	}
	return &release.Tracked{Digests: digests}
}

// ConfigDrift compares the tracked files with what they were when a release last went into service.
func (a *App) ConfigDrift(info release.Info, hint string) []fault.Finding {
	now, findings := a.trackedNow()
	then := info.Tracked()
	if now == nil {
		return nil
	}
	if then == nil {
		return append(findings, fault.Finding{
			Code: codes.ConfigUnrecorded, Severity: fault.SeverityInfo, Message: "no tracked files were recorded for " + info.ID,
			Hint: "the next activation or restart records them",
		})
	}
	all := maps.Clone(now)
	maps.Copy(all, then.Digests)
	for _, path := range slices.Sorted(maps.Keys(all)) {
		before, was := then.Digests[path]
		after, is := now[path]
		tracked := slices.ContainsFunc(a.Config.TrackedFiles, func(pattern string) bool { return doublestar.MatchUnvalidated(pattern, path) })
		what := "has changed"
		switch {
		case before == after, !tracked, a.Config.Ships(path):
			continue
		case !was:
			what = "is new"
		case !is:
			what = "is gone"
		}
		findings = append(findings, fault.Finding{
			Code: codes.ConfigChanged, Severity: fault.SeverityWarning, Path: a.InHome(path),
			Message: path + " " + what + " since " + info.ID + " last went into service", Hint: hint,
		})
	}
	return findings
}
