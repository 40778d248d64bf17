package knowledge

import (
	"fmt"
	"slices"
	"strings"

	"oodrel/internal/text"
)

// Kind is the rule that a problem breaks.
type Kind int

// The kinds of problem.
const (
	Unreadable Kind = iota
	Lost
	SecondMeaning
	BadStep
	DanglingEdge
	MissingClass
	Loop
)

// Problem is something that a change newly breaks.
type Problem struct {
	Kind Kind
	// File is one of those after the change. Message does not repeat its name.
	File    *File
	Message string
	Class   string
	// Doubtful marks what cannot be decided.
	Doubtful bool
	// Redefined marks an entry that is lost since its word now means something else.
	Redefined bool
}

func (f *File) problem(kind Kind, format string, args ...any) Problem {
	return Problem{Kind: kind, File: f, Message: text.Escape(fmt.Sprintf("%.900s", fmt.Sprintf(format, args...)), "")}
}

// Side is the knowledge before or after a change. Files of one name count as one, whichever jars have them.
type Side struct {
	Files []*File
	// Lacks holds for a class, named with dots, that is surely missing. If it is nil, classes are not checked.
	Lacks func(class string) bool
}

// Judge lists what a change newly breaks. A file that is gone altogether is the caller's to report.
// A file that has not changed may be the same pointer on both sides, which spares work.
func Judge(before, after Side) (problems []Problem) {
	earlier := map[string][]*flow{}
	for _, file := range before.Files {
		problems = append(problems, losses(file, before, after)...)
		for _, f := range file.flows {
			earlier[f.id] = append(earlier[f.id], f)
		}
	}
	problems = append(problems, secondMeanings(before.Files, after.Files)...)
	for _, file := range after.Files {
		wasUnreadable := func(old *File) bool { return old.Name == file.Name && old.Err != nil }
		if file.Err != nil {
			p := file.problem(Unreadable, "%v", file.Err)
			p.Doubtful = slices.ContainsFunc(before.Files, wasUnreadable)
			if !slices.Contains(before.Files, file) {
				problems = append(problems, p)
			}
		}
		for _, f := range file.flows {
			problems = append(problems, newFaults(file, f, earlier[f.id], before, after)...)
		}
	}
	return problems
}

func losses(old *File, before, after Side) []Problem {
	var changed, unchanged []*File
	for _, file := range after.Files {
		switch {
		case file.Name != old.Name || file.MayShrink:
		case file == old || file.Err != nil: // the cause is reported, and not each of its effects
			return nil
		case slices.Contains(before.Files, file):
			unchanged = append(unchanged, file)
		default:
			changed = append(changed, file)
		}
	}
	successors := slices.Concat(changed, unchanged) // the first gets the blame
	if old.MayShrink || successors == nil {
		return nil
	}
	return slices.Concat(lostEntries(old, successors), lostFlows(old, successors))
}

func newFaults(file *File, f *flow, earlier []*flow, before, after Side) []Problem {
	found := slices.Concat(badGraph(file, f), missingClasses(file, f, after.Lacks))
	if found != nil {
		excused := map[Problem]bool{}
		for _, old := range earlier {
			for _, p := range slices.Concat(badGraph(file, old), missingClasses(file, old, before.Lacks)) {
				excused[p] = true
			}
		}
		found = slices.DeleteFunc(found, func(p Problem) bool { return excused[p] })
	}
	if slices.Contains(earlier, f) {
		return found
	}
	return append(found, newLoops(file, f, earlier)...)
}

func badGraph(file *File, f *flow) (problems []Problem) {
	known := map[string]bool{}
	for _, s := range f.steps {
		switch {
		case s.id == "":
			problems = append(problems, file.problem(BadStep, "the flow %s has a step with no activityId or activityDefId", f.id))
		case known[s.id]:
			problems = append(problems, file.problem(BadStep, "the flow %s has the step %s twice", f.id, s.id))
		}
		known[s.id] = s.id != ""
	}
	for _, e := range f.edges {
		if e.link == (link{}) {
			p := file.problem(DanglingEdge, "the flow %s has edges without from and to, or fromActivityDefId and toActivityDefId", f.id)
			p.Doubtful = true
			problems = append(problems, p)
			continue
		}
		for _, end := range []struct{ id, implied string }{{e.from, "start"}, {e.to, "end"}} {
			if !known[end.id] {
				p := file.problem(DanglingEdge, "the edge %s/%s names the step %q, which the flow lacks", f.id, e.link, end.id)
				p.Doubtful = strings.EqualFold(end.id, end.implied) // an engine may supply these two
				problems = append(problems, p)
			}
		}
	}
	return problems
}
