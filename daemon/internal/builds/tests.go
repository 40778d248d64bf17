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
	if failure != nil && tests.Failed == 0 {
		return tests, failure
	}
	tests.Result, err = j.resultOf(tests)
	j.update(func(job *api.Job) { job.Tests = new(tests) })
	return tests, cmp.Or(failure, err)
}

func (j *job) resultOf(tests release.Tests) (release.TestResult, error) {
	switch {
	case tests.Failed > 0:
		return release.TestsFailed, nil
	case tests.Passed > 0:
		return release.TestsPassed, nil
	case tests.Skipped > 0:
		return release.TestsNotRun, nil
	case j.project.Test != nil:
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
	if tests.Failed > 0 && (err == nil || fault.Is(err, codes.BuildFailed)) {
		err = fault.New(codes.BuildFailed, "%s", &tests).WithHint("`oodrel logs --job %s` has their output", j.record.ID)
	}
	return tests.String(), err
}

// buildAndTest leaves failing tests for its caller to judge.
func (j *job) buildAndTest() (made built, tests release.Tests, err error) {
	// One run does both, unless the project has commands of its own, or the build has a network, which tests never get.
	apart := j.project.Test != nil || (j.online() && j.project.Build == nil)
	var testFailure error
	tests, err = j.countTests(func() (err error) {
		if !apart {
			made, err = j.buildGoal(toolchain.PackageWithTests, true)
			return err
		}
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
	if testFailure != nil && tests.Failed == 0 {
		tests.Result = release.TestsFailed
		evidence.Fail(&tests, testFailure.Error())
		j.update(func(job *api.Job) { job.Tests = new(tests) })
	}
	return made, tests, err
}
