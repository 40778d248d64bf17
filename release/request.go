package release

import (
	"slices"
	"strconv"

	"oodrel/internal/lazy"
)

// Request identifies a request that came with an idempotency key.
type Request struct {
	Principal   string `json:"principal"`
	Fingerprint string `json:"fingerprint"`
	// Entries is the fingerprint with each jar's entries in place of its bytes.
	Entries string `json:"entries,omitempty"`
	// Sends names the jars that it brings or removes. WholeTree stands for all of them.
	Sends []string `json:"sends,omitempty"`
}

// WholeTree is what a request sends that brings a directory.
const WholeTree = "*"

// Repeats reports whether two requests ask for the same.
func (r *Request) Repeats(other *Request) bool {
	return r.Fingerprint == other.Fingerprint || (r.Entries != "" && r.Entries == other.Entries)
}

// Pipeline is one run of a CI job. A later run has a higher number.
type Pipeline struct {
	// Series is empty for a key that has no order.
	Series string
	Number uint64
}

var numberedKey = lazy.Regexp(`^(gitlab-|github-|.+#)([0-9]{1,18})$`)

// PipelineOf reads an idempotency key such as gitlab-4711 or finance/main#12.
func PipelineOf(principal, key string) Pipeline {
	match := numberedKey().FindStringSubmatch(key)
	if match == nil {
		return Pipeline{}
	}
	number, _ := strconv.ParseUint(match[2], 10, 64) // 18 digits fit
	return Pipeline{Series: principal + ": " + match[1], Number: number}
}

// LaterRun is a pipeline's last word on a jar.
type LaterRun struct {
	number              uint64
	Key, Jar, Operation string
}

// LaterRun returns a run of the same series with a higher number that has sent one of these jars, or nil.
func (a *App) LaterRun(pipeline Pipeline, sends []string) (later *LaterRun, err error) {
	err = a.read(func(l *ledger) error {
		for jar, run := range l.pipelines[pipeline.Series] {
			overlaps := jar == WholeTree || slices.Contains(sends, jar) || slices.Contains(sends, WholeTree)
			if overlaps && run.number > pipeline.Number && (later == nil || run.number > later.number) {
				later = &run
			}
		}
		return nil
	})
	return later, err
}

// applyPipeline counts a run whose jars were stored or went live. One that failed leaves the way open for an earlier one.
func (l *ledger) applyPipeline(request *Request, operation *Operation) {
	pipeline := PipelineOf(request.Principal, operation.Key)
	if pipeline.Series == "" || (operation.Outcome != OutcomeSucceeded && operation.Outcome != OutcomeUnchanged) {
		return
	}
	if l.pipelines[pipeline.Series] == nil {
		l.pipelines[pipeline.Series] = map[string]LaterRun{}
	}
	// A job that was made anew counts from 1 again.
	if slices.Contains(operation.Allowed, "stale_base") {
		clear(l.pipelines[pipeline.Series])
	}
	for _, jar := range request.Sends {
		if runs := l.pipelines[pipeline.Series]; runs[jar].number <= pipeline.Number {
			runs[jar] = LaterRun{number: pipeline.Number, Key: operation.Key, Jar: jar, Operation: operation.ID}
		}
	}
}
