package mcpserver

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"oodrel/daemon/api"
	"oodrel/release"
	"oodrel/selfcheck"
)

// leftOutField names all that a brief answer lacks, and how to get it.
const leftOutField = "left_out"

// object is JSON without its Go type, so that the fields of a newer host pass.
type object = map[string]any

// A cut says what stays of a field, at any depth. The zero cut leaves nothing.
type cut struct {
	// keep counts a list's items, or a text's bytes.
	keep    int
	fromEnd bool
	// only picks the items that are of interest.
	only func(object) bool
}

func first(n int) cut { return cut{keep: n} }
func last(n int) cut  { return cut{keep: n, fromEnd: true} }

type cuts map[string]cut

func (c cuts) with(more cuts) cuts {
	all := maps.Clone(c)
	maps.Copy(all, more)
	return all
}

// recordCuts are for whatever holds operations, releases or self-checks.
var recordCuts = cuts{
	"steps": {}, "key": {}, "started": {}, "sha256": {}, "size": {}, "group": {}, "artifact": {}, "content": {}, "tree": {}, "stamp": {},
	"signatures": {}, "loader_path": {}, "other_jars": {}, "spring": {},
	"changes": first(10), "classes": first(10), "parts": first(10), "jars": first(10), "pruned": last(10), "timeline": last(10),
	"diff": first(1 << 10), "patch": first(1 << 10), "texts": first(10), "others": first(10),
	"class_path": {keep: 20, only: func(entry object) bool { return entry["state"] != string(selfcheck.StateUnchanged) }},
}

// listCuts keep the entries of a long list to a line or two.
var listCuts = recordCuts.with(cuts{"changes": {}, "routes": {}, "approval": {}, "source": {}, "deployment": {}, "jars": {}, "classes": {}, "canary": {}})

// answerCuts has the reads whose answers grow. Any other answer loses only its empty fields, unless it has an outcome.
var answerCuts = map[string]cuts{
	api.Status.Name:        recordCuts.with(cuts{"changes": first(3)}),
	api.SelfCheck.Name:     recordCuts,
	api.Approvals.Name:     recordCuts.with(cuts{"approvals": last(10)}),
	api.ReleaseReport.Name: recordCuts,
	api.Diff.Name:          recordCuts.with(cuts{"changes": first(20)}),
	api.Show.Name:          recordCuts.with(cuts{"files": {keep: 30, only: isTeamsJar}}),
	api.List.Name:          listCuts.with(cuts{"releases": last(10)}),
	api.History.Name:       listCuts.with(cuts{"operations": last(10)}),
	api.JobList.Name:       listCuts.with(cuts{"jobs": last(10)}),
	api.Audit.Name:         listCuts.with(cuts{"entries": last(10), "hash": {}}),
	api.SBOM.Name:          {"components": first(10), "dependencies": {}},
	api.Where.Name:         {"places": first(20), "releases": last(5)},
	api.Logs.Name:          {"text": last(4 << 10), "raw": {}},
	api.FileSearch.Name:    {"matches": first(30)},
	api.FileList.Name:      {"files": first(100)},
	api.SkillList.Name:     {"description": first(160), "scripts": {}},
}

// uncut are never searched for fields to cut: a failure's parts, and people's own notes.
var uncut = []string{"error", "findings", "gate_findings", "diagnostics", "meta"}

func isTeamsJar(file object) bool {
	path, _ := file["path"].(string)
	return release.LayerOf(path) != release.Platform
}

func isShortened(spec api.Spec) bool { return answerCuts[spec.Name] != nil || hasOutcome(spec) }

func cutsFor(spec api.Spec, wanted asked, answer object) cuts {
	chosen := cuts{}.with(answerCuts[spec.Name])
	switch {
	case hasOutcome(spec):
		return outcomeCuts(answer)
	case spec.Name == api.SelfCheck.Name && answer["ok"] == true:
		chosen["findings"] = first(2)
	case wanted.Limit != nil || wanted.Lines != nil: // the caller has said how many
		maps.DeleteFunc(chosen, func(name string, c cut) bool { return c.keep > 0 && answer[name] != nil })
	}
	return chosen
}

func outcomeCuts(answer object) cuts {
	chosen := recordCuts.with(cuts{"output": last(4 << 10)})
	diagnostics, _ := answer["diagnostics"].([]any)
	outcome, _ := answer["outcome"].(string)
	switch release.Outcome(outcome) {
	case release.OutcomeSucceeded, release.OutcomeUnchanged, release.OutcomeAwaiting:
		chosen["diagnostics"] = first(10)
		if answer["action"] != string(release.ActionSkill) { // whose output is its result
			chosen["output"] = cut{}
		}
	case release.OutcomePlanned:
		chosen["diagnostics"], chosen["output"] = first(10), cut{}
		if answer["workspace"] == nil { // a job's steps are those of its build
			delete(chosen, "steps")
		}
	case release.OutcomeQueued, release.OutcomeRunning:
		delete(chosen, "steps")
		chosen["output"] = last(1 << 10)
	default:
		if slices.ContainsFunc(diagnostics, func(d any) bool { said, _ := d.(object); return said["severity"] == "error" }) {
			chosen["output"] = last(1 << 10)
		}
	}
	return chosen
}

// shorten returns the gist of an answer, which says what it lacks.
func shorten(spec api.Spec, wanted asked, whole json.RawMessage) any {
	var answer object
	decoder := json.NewDecoder(bytes.NewReader(whole))
	decoder.UseNumber()
	if decoder.Decode(&answer) != nil || answer == nil {
		return whole
	}
	if hasOutcome(spec) {
		dropRepeats(answer)
	}
	c := cutting{cuts: cutsFor(spec, wanted, answer), lost: map[string]loss{}}
	c.fields(answer)
	for _, value := range answer {
		dropEmpty(value)
	}
	if len(c.lost) == 0 {
		return answer
	}
	answer[leftOutField] = c.String() + "; " + wayToMore(spec, answer)
	for _, flag := range []string{"cut", "more"} { // the API's own word for it must not say otherwise
		if answer[flag] == false && c.lost["matches"].of+c.lost["files"].of+c.lost["entries"].of > 0 {
			answer[flag] = true
		}
	}
	return answer
}

// wayToMore never has a change repeated.
func wayToMore(spec api.Spec, answer object) string {
	switch {
	case spec.Method == http.MethodGet:
		return "full:true gives all"
	case answer["id"] == "":
		return "a call with full:true gives all"
	case answer["workspace"] != nil:
		return "job_get with this id and full:true gives all"
	case answer["outcome"] == string(release.OutcomePlanned):
		return "the dry run with full:true gives all"
	}
	return "operation_get with this id and full:true gives all"
}

// dropRepeats takes out what a job says twice: in its error, and in the operation that has deployed its jars.
func dropRepeats(job object) {
	if deployment, deployed := job["deployment"].(object); deployed {
		maps.DeleteFunc(deployment, func(name string, value any) bool { return sameJSON(value, job[name]) || includes(job[name], value) })
	}
	if failure, failed := job["error"].(object); failed && job["code"] != nil {
		job["message"] = failure["message"]
		delete(job, "error")
	}
}

func sameJSON(a, b any) bool { return fmt.Sprint(a) == fmt.Sprint(b) } // it prints maps in order

func includes(whole, part any) bool {
	all, _ := whole.([]any)
	items, isList := part.([]any)
	return isList && !slices.ContainsFunc(items, func(item any) bool {
		return !slices.ContainsFunc(all, func(other any) bool { return sameJSON(item, other) })
	})
}

func isEmpty(value any) bool {
	switch value := value.(type) {
	case []any:
		return len(value) == 0
	case object:
		return len(value) == 0
	}
	return value == nil || value == ""
}

func dropEmpty(value any) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			dropEmpty(item)
		}
	case object:
		maps.DeleteFunc(value, func(_ string, field any) bool { return isEmpty(field) })
		for _, field := range value {
			dropEmpty(field)
		}
	}
}

// loss is how much has gone of all the fields of one name. It is zero where they have gone whole.
type loss struct {
	gone, of int
	unit     string
}

type cutting struct {
	cuts cuts
	lost map[string]loss
}

func (c cutting) walk(value any) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			c.walk(item)
		}
	case object:
		c.fields(value)
	}
}

func (c cutting) fields(fields object) {
	for name, value := range fields {
		rule, applies := c.cuts[name]
		switch {
		case isEmpty(value):
			continue
		case applies && rule.keep == 0:
			c.lost[name] = loss{}
			delete(fields, name)
		case applies:
			fields[name] = c.part(name, value, rule)
		}
		if isEmpty(fields[name]) { // an empty list would say that there were none
			delete(fields, name)
		}
		if !slices.Contains(uncut, name) {
			c.walk(fields[name])
		}
	}
}

func (c cutting) part(name string, value any, rule cut) any {
	switch value := value.(type) {
	case string:
		kept := string(end([]byte(value), rule))
		if _, lines, several := strings.Cut(kept, "\n"); several && lines != "" && rule.fromEnd && kept != value {
			kept = lines
		}
		kept = strings.ToValidUTF8(kept, "")
		c.note(name, len(kept), len(value), "bytes of ")
		return kept
	case []any:
		kept := slices.DeleteFunc(slices.Clone(value), func(item any) bool {
			fields, _ := item.(object)
			return rule.only != nil && !rule.only(fields)
		})
		kept = end(kept, rule)
		c.note(name, len(kept), len(value), "")
		return kept
	}
	return value
}

func end[T any](items []T, rule cut) []T {
	n := min(len(items), rule.keep)
	if rule.fromEnd {
		return items[len(items)-n:]
	}
	return items[:n]
}

func (c cutting) note(name string, kept, had int, unit string) {
	if before := c.lost[name]; kept < had {
		c.lost[name] = loss{before.gone + had - kept, before.of + had, unit}
	}
}

// String has the shortened lists and texts first.
func (c cutting) String() string {
	names := slices.SortedFunc(maps.Keys(c.lost), func(a, b string) int { return cmp.Or(c.lost[b].of-c.lost[a].of, strings.Compare(a, b)) })
	for i, name := range names {
		if lost := c.lost[name]; lost.of > 0 {
			names[i] = fmt.Sprintf("%d of %d %s%s", lost.gone, lost.of, lost.unit, name)
		}
	}
	return strings.Join(names, ", ")
}
