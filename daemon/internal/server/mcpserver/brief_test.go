package mcpserver

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"oodrel/daemon/api"
	"oodrel/internal/codes"
	"oodrel/internal/fault"
	"oodrel/release"
	"oodrel/selfcheck"
)

func briefly[T any](t *testing.T, spec api.Spec, whole T) (brief T, text string) {
	data, err := json.Marshal(whole)
	require.NoError(t, err)
	data, err = json.Marshal(shorten(spec, asked{}, data))
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(data, &brief))
	return brief, string(data)
}

func TestASelfCheckKeepsOnlyWhatIsWrong(t *testing.T) {
	finding := fault.Finding{Code: "x", Severity: fault.SeverityWarning, Message: "a cause", Hint: "a step"}
	report := api.Report{
		OK: true, Findings: slices.Repeat([]fault.Finding{finding}, 30),
		ClassPath: slices.Repeat([]selfcheck.Entry{{Path: "lib/a.jar", State: selfcheck.StateUnchanged}}, 150),
	}
	_, text := briefly(t, api.SelfCheck.Spec, report)
	assert.Less(t, len(text), 600)
	assert.Contains(t, text, "150 of 150 class_path, 28 of 30 findings")

	report.OK = false
	report.ClassPath[149] = selfcheck.Entry{Path: "lib/biz/tax.jar", State: selfcheck.StateReplaced}
	brief, _ := briefly(t, api.SelfCheck.Spec, report)
	assert.Equal(t, report.ClassPath[149:], brief.ClassPath)
	assert.Equal(t, report.Findings, brief.Findings)
}

func TestAFailedJobKeepsItsCauseOnce(t *testing.T) {
	job := api.Job{Workspace: "/w", Output: strings.Repeat("税务\n", 9000), Diagnostics: slices.Repeat([]api.Diagnostic{{Severity: "error", Line: 1}}, 40)}
	job.ID, job.Outcome, job.Meta = "b1", release.OutcomeFailed, map[string]string{"size": "L"}
	job.Error = fault.New(codes.CompileFailed, "the cause").WithHint("the step").WithFindings(fault.Finding{Code: "x", Message: "the finding"})
	job.Deployment = &api.Operation{ID: "o1", Error: job.Error}
	whole := api.FailedJob(job)
	brief, text := briefly(t, api.Deploy.Spec, whole)
	for _, part := range []string{"the cause", "the step", "the finding", "bytes of output", "job_get with this id"} {
		assert.Equal(t, 1, strings.Count(text, part), part)
	}
	assert.Equal(t, []any{whole.Code, whole.Diagnostics, whole.Meta}, []any{brief.Code, brief.Diagnostics, brief.Meta})
	assert.Equal(t, strings.Repeat("税务\n", 146), brief.Output)
}

func TestAJobThatWentWellLeavesItsLogOut(t *testing.T) {
	for _, outcome := range []release.Outcome{release.OutcomeSucceeded, release.OutcomeAwaiting, release.OutcomePlanned} {
		job := api.Job{Workspace: "/w", Output: "[INFO] BUILD SUCCESS\n"}
		job.ID, job.Outcome = "b1", outcome
		_, text := briefly(t, api.Deploy.Spec, job)
		assert.NotContains(t, text, "BUILD SUCCESS", outcome)
		assert.Contains(t, text, "output, started; job_get with this id", outcome)
	}
}

func TestAListKeepsItsNewestAndAFileAllOfIt(t *testing.T) {
	history := api.HistoryOutput{Operations: make([]api.Operation, 25)}
	history.Operations[24].ID = "newest"
	brief, text := briefly(t, api.History.Spec, history)
	assert.Equal(t, "newest", brief.Operations[9].ID)
	assert.Contains(t, text, "15 of 25 operations")

	excerpt := api.Excerpt{SHA256: "abc", Size: 1 << 60, Text: strings.Repeat("x", 20_000)}
	read, text := briefly(t, api.FileRead.Spec, excerpt)
	assert.Equal(t, excerpt, read)
	assert.NotContains(t, text, leftOutField)
}

func FuzzShorten(f *testing.F) {
	f.Add(`{"full": true, "limit": 1}`, `{"outcome": "failed", "code": 1, "error": {}, "deployment": {"changes": [1]}, "diagnostics": [null], "output": 7}`)
	f.Add(`null`, `{"ok": true, "class_path": [1, {}], "files": "x", "text": "a\nb", "cut": false, "more": {}}`)
	f.Fuzz(func(t *testing.T, arguments, answer string) {
		wanted, _ := readArguments(json.RawMessage(arguments))
		if !json.Valid([]byte(answer)) {
			return
		}
		for _, spec := range []api.Spec{api.Deploy.Spec, api.SelfCheck.Spec, api.Show.Spec, api.Logs.Spec, api.FileList.Spec} {
			_, err := result(shorten(spec, wanted, json.RawMessage(answer)), false)
			require.NoError(t, err)
		}
	})
}
