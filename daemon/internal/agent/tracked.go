package agent

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	runner "oodrel/daemon/internal/jvm"
	"oodrel/internal/fault"
	"oodrel/release"
)

const maxTrackedFiles = 500

// trackedNow returns the digests of the files in tracked_files, by their paths as the patterns write
// them. Neither the contents nor the digests are ever shown.
func (a *Agent) trackedNow(app *app) (digests map[string]string, problems []fault.Finding) {
	if len(app.config.TrackedFiles) == 0 {
		return nil, nil
	}
	digests = map[string]string{}
	complain := func(path, problem string) {
		problems = append(problems, fault.Finding{
			Code: "config_unreadable", Severity: fault.SeverityWarning, Path: path, Message: path + " is not tracked: " + problem,
			Hint: "correct tracked_files; a link that leaves the home directory is not followed, so name its target by its absolute path",
		})
	}
	for _, pattern := range app.config.TrackedFiles {
		paths, err := app.glob(pattern)
		if err != nil {
			complain(pattern, err.Error())
			continue
		}
		if len(digests)+len(paths) > maxTrackedFiles {
			complain(pattern, "it matches too many files")
			continue
		}
		for _, path := range paths {
			file, err := runner.OpenAppFile(app.config, app.inHome(path))
			if err == nil {
				digests[path], err = a.digests.SumFile(file)
				file.Close()
			}
			if err != nil {
				complain(path, err.Error())
			}
		}
	}
	return digests, problems
}

func (a *app) inHome(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(a.config.Home, path)
}

func (a *app) glob(pattern string) ([]string, error) {
	options := []doublestar.GlobOption{doublestar.WithFailOnIOErrors(), doublestar.WithFilesOnly(), doublestar.WithNoFollow()}
	if filepath.IsAbs(pattern) {
		return doublestar.FilepathGlob(pattern, options...)
	}
	root, err := os.OpenRoot(a.config.Home)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	return doublestar.Glob(root.FS(), pattern, options...)
}

// unmatchedPatterns shows up a misspelt pattern. One that waits for a file is as good, so it is no warning.
func (a *app) unmatchedPatterns() []fault.Finding {
	unmatched := slices.DeleteFunc(slices.Clone(a.config.TrackedFiles), func(pattern string) bool {
		paths, err := a.glob(pattern)
		return err != nil || len(paths) > 0 // trackedNow reports the error
	})
	if len(unmatched) == 0 {
		return nil
	}
	return []fault.Finding{{
		Code: "config_unmatched", Severity: fault.SeverityInfo, Message: "in tracked_files, no file matches " + strings.Join(unmatched, " or "),
		Hint: "correct a pattern that is misspelt; a file that appears later is reported as new",
	}}
}

// trackConfig takes the digests that a JVM is about to start with.
func (j *job) trackConfig() *release.Tracked {
	digests, problems := j.agent.trackedNow(j.app)
	if j.note(problems...); digests == nil {
		return nil
	}
	return &release.Tracked{Digests: digests}
}

// configDrift compares the tracked files with what they were when a release last went into service.
func (a *Agent) configDrift(app *app, info release.Info, hint string) []fault.Finding {
	now, findings := a.trackedNow(app)
	then := info.Tracked()
	if now == nil {
		return nil
	}
	if then == nil {
		return append(findings, fault.Finding{
			Code: "config_unrecorded", Severity: fault.SeverityInfo, Message: "no tracked files were recorded for " + info.ID,
			Hint: "the next activation or restart records them",
		})
	}
	all := maps.Clone(now)
	maps.Copy(all, then.Digests)
	for _, path := range slices.Sorted(maps.Keys(all)) {
		before, was := then.Digests[path]
		after, is := now[path]
		what := "has changed"
		switch {
		case before == after, !slices.ContainsFunc(app.config.TrackedFiles, func(pattern string) bool { return doublestar.MatchUnvalidated(pattern, path) }):
			continue
		case !was:
			what = "is new"
		case !is:
			what = "is gone"
		}
		findings = append(findings, fault.Finding{
			Code: "config_changed", Severity: fault.SeverityWarning, Path: app.inHome(path),
			Message: path + " " + what + " since " + info.ID + " last went into service", Hint: hint,
		})
	}
	return findings
}
