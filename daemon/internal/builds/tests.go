package builds

import (
	"cmp"
	"io/fs"
	"path"
	"slices"

	"oodrel/daemon/api"
	"oodrel/daemon/config"
	"oodrel/daemon/internal/builds/evidence"
	"oodrel/daemon/internal/builds/shipping"
	"oodrel/internal/codes"
	"oodrel/internal/fault"
	"oodrel/release"
	"oodrel/sandbox/files"
	"oodrel/sandbox/toolchain"
)

// countTests counts the reports that are written while the work lasts. If the work fails, it only notes those that there are.
func (j *job) countTests(work func() error) (tests release.Tests, err error) {
	before, err := evidence.FindReports(j.ctx, j.workspace.Root)
	if err != nil {
		return tests, err
	}
	failure := work()
	after, err := evidence.FindReports(j.ctx, j.workspace.Root)
	if err != nil {
		return tests, cmp.Or(failure, err)
	}
	tests = after.Since(before).Count(j.workspace.Root)
	output, _, err := endOfOutput(j.dir)
	if err != nil {
		return tests, cmp.Or(failure, err)
	}
	if line := evidence.FailureIn(output); line != "" && tests.Failed == 0 && (failure == nil || fault.Is(failure, codes.BuildFailed)) {
		tests.Failures = []string{line}
	}
	if failure != nil && tests.Failures == nil {
		return tests, failure
	}
	tests.Result, err = j.resultOf(tests, output)
	j.update(func(job *api.Job) { job.Tests = new(tests) })
	return tests, cmp.Or(failure, err)
}

func (j *job) resultOf(tests release.Tests, output string) (release.TestResult, error) {
	switch {
	case tests.Failures != nil:
		return release.TestsFailed, nil
	case tests.Passed > 0:
		return release.TestsPassed, nil
	case tests.Skipped > 0:
		return release.TestsNotRun, nil
	case j.project.Test != nil || evidence.RanIn(output):
		return release.TestsUncounted, nil
	case j.project.Build != nil:
		return release.TestsNotRun, nil
	}
	result := release.TestsNone
	err := files.Walk(j.ctx, j.workspace.Root, ".", func(name string, entry fs.DirEntry) error {
		if entry.IsDir() && files.IsProduct(j.workspace.Root, name) {
			return fs.SkipDir
		}
		if shipping.IsTest(name) && slices.Contains([]string{".java", ".kt", ".groovy", ".scala"}, path.Ext(name)) {
			result = release.TestsNotRun
		}
		return nil
	})
	return result, err
}

func (j *job) test() (string, error) {
	tests, err := j.countTests(func() error { return j.runGoal(toolchain.Test) })
	if tests.Result == release.TestsFailed && (err == nil || fault.Is(err, codes.BuildFailed)) {
		err = fault.New(codes.BuildFailed, "%s", &tests).WithHint("`oodrel logs --job %s` has their output", j.record.ID)
	}
	return tests.String(), err
}

// buildAndTest leaves failing tests for its caller to judge. Unless they are allowed to fail, there may be no jars then.
func (j *job) buildAndTest(mayFail bool) (built, release.Tests, error) {
	// One run does both, unless the project has commands of its own, or the build has a network, which tests never get.
	if j.project.Test != nil || (j.online() && j.project.Build == nil) {
		return j.buildThenTest()
	}
	// Even if they may fail, the first run stops for them: with no report, only its exit status is sure to tell.
	made, tests, err := j.buildCounting(toolchain.PackageWithTests)
	switch {
	case tests.Result != release.TestsFailed || !fault.Is(err, codes.BuildFailed):
		return made, tests, err
	case !mayFail:
		return made, tests, nil
	case j.project.Build != nil: // a declared command cannot be told to go on
		return made, tests, err
	}
	made, again, err := j.buildCounting(toolchain.PackageDespiteTests)
	if again.Result == release.TestsFailed { // it has reached every module
		tests = again
	}
	j.update(func(job *api.Job) { job.Tests = new(tests) })
	return made, tests, err
}

func (j *job) buildCounting(goal toolchain.Goal) (made built, tests release.Tests, err error) {
	tests, err = j.countTests(func() (err error) {
		made, err = j.buildGoal(goal, true)
		return err
	})
	return made, tests, err
}

func (j *job) buildThenTest() (made built, tests release.Tests, err error) {
	var testFailure error
	tests, err = j.countTests(func() (err error) {
		if made, err = j.buildGoal(toolchain.Package, true); err != nil {
			return err
		}
		if j.online() {
			j.update(func(job *api.Job) { job.Level = config.LevelWrite })
		}
		if err = j.runGoal(toolchain.Test); fault.Is(err, codes.BuildFailed) {
			testFailure, err = err, nil
		}
		return err
	})
	if testFailure != nil && tests.Result != release.TestsFailed {
		tests.Result, tests.Failures = release.TestsFailed, []string{testFailure.Error()}
		j.update(func(job *api.Job) { job.Tests = new(tests) })
	}
	return made, tests, err
}
