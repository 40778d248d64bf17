package gate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"oodrel/internal/fault"
	"oodrel/loader/classfile"
	"oodrel/release"
)

const (
	// maxPerKind bounds the findings of one code in one jar.
	maxPerKind = 20
	maxMessage = 1000
)

// problem is a finding before the settings have had their say.
type problem struct {
	*kind
	jar *jar
	// class and member are where it lies, and subject is what is wrong there.
	class, member, subject string
	message                string
	// doubtful marks what cannot be decided, which is never an error.
	doubtful, certainIfNew bool
	inPlatform             bool
	// inLibrary marks a problem in code that no team here wrote.
	inLibrary bool
	// anyClass is set if the same subject in another class is the same problem.
	anyClass bool
}

// problemKey is the same for one problem in two releases, whatever the jars are called.
type problemKey struct {
	code, class, subject string
	doubtful             bool
}

func (p problem) key() problemKey {
	if p.anyClass {
		p.class = ""
	}
	return problemKey{p.code, p.class, p.subject, p.doubtful}
}

func (p problem) doubted() problem {
	p.doubtful = true
	return p
}

// in clips at once, since a small class can repeat a name of 64 KB in thousands of problems.
func (k *kind) in(j *jar, subject, format string, args ...any) problem {
	return problem{kind: k, jar: j, subject: clip(subject), message: clip(fmt.Sprintf(format, args...)), inPlatform: j.layer == release.Platform}
}

func (r *review) severity(p problem) fault.Severity {
	switch {
	case p.kind == optionalUses || p.kind == jdkUnknown:
		return fault.SeverityInfo
	case p.doubtful || r.Level(p.rule) == Warn:
		return fault.SeverityWarning
	}
	return fault.SeverityError
}

// report says each thing once for a jar, however many of its classes trip over it.
func (r *review) report(problems []problem) []fault.Finding {
	type group struct {
		path, code string
		severity   fault.Severity
	}
	type thing struct {
		group
		subject string
	}
	var findings []fault.Finding
	classes, listed, positions := map[thing]map[string]bool{}, map[group]int{}, map[thing]int{}
	for _, p := range foldLibraries(problems) {
		at := thing{group{p.jar.path, p.code, r.severity(p)}, p.subject}
		if classes[at] == nil && r.Level(p.rule) != Off {
			classes[at] = map[string]bool{}
			listed[at.group]++
			if listed[at.group] <= maxPerKind {
				positions[at] = len(findings)
				findings = append(findings, fault.Finding{
					Code: p.code, Rule: string(p.rule), Severity: at.severity, Path: p.jar.path, Class: clip(classfile.JavaName(p.class)), Member: clip(p.member),
					Message: strings.TrimPrefix(p.jar.path+": ", ": ") + clip(p.message), Hint: p.hint,
				})
			}
		}
		if classes[at] != nil {
			classes[at][p.class] = true
		}
	}
	for at, position := range positions {
		if others := len(classes[at]) - 1; others > 0 {
			findings[position].Message += fmt.Sprintf(" (likewise %s)", count(others, "other class", "other classes"))
		}
	}
	for i, finding := range slices.Backward(findings) {
		if at := (group{finding.Path, finding.Code, finding.Severity}); listed[at] > maxPerKind {
			findings[i].Message += fmt.Sprintf("; %d more of this kind are not listed", listed[at]-maxPerKind)
			listed[at] = 0
		}
	}
	rank := func(f fault.Finding) int {
		return slices.Index([]fault.Severity{fault.SeverityError, fault.SeverityWarning, fault.SeverityInfo}, f.Severity)
	}
	slices.SortStableFunc(findings, func(a, b fault.Finding) int {
		return cmp.Or(rank(a)-rank(b), cmp.Compare(a.Path, b.Path), cmp.Compare(a.Code, b.Code))
	})
	return findings
}

func clip(text string) string {
	if len(text) > maxMessage {
		text = text[:maxMessage] + "…"
	}
	return strings.ToValidUTF8(text, "\uFFFD")
}

func count(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return fmt.Sprint(n, " ", many)
}

// some lists the first few names.
func some(names []string) string {
	const shown = 3
	if len(names) <= shown {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
}

// Allow turns the errors that have one of the codes or rules into warnings.
func Allow(findings []fault.Finding, allowed []string) {
	for i, finding := range findings {
		if finding.Severity == fault.SeverityError && (slices.Contains(allowed, finding.Code) || slices.Contains(allowed, finding.Rule)) {
			findings[i].Severity, findings[i].Message = fault.SeverityWarning, finding.Message+" [allowed]"
		}
	}
}

// ErrorsByJar sums up the errors of a report, such as "2 errors in lib/biz/tax.jar".
func ErrorsByJar(findings []fault.Finding) string {
	var parts []string
	for errors := fault.Errors(findings); len(errors) > 0; {
		same := len(filter(errors, func(f fault.Finding) bool { return f.Path == errors[0].Path }))
		parts, errors = append(parts, count(same, "error", "errors")+" in "+errors[0].Path), errors[same:]
	}
	return strings.Join(parts, ", ")
}
