package report

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"time"

	"oodrel/daemon/api"
	"oodrel/internal/digest"
	"oodrel/internal/fault"
	"oodrel/release"
)

// Markdown writes a report for a ticket or a merge request.
func Markdown(r api.ReportOutput) string {
	var d document
	d.block("# Release %s of %s", code(r.Release.ID), code(r.App))
	d.summary(r.Release)
	d.findings(r.Findings)
	d.changes(r)
	d.evidence(r.Evidence)
	d.gate(r)
	d.approvals(r.Approvals)
	d.selfChecks(r)
	d.spring(r.Spring)
	d.timeline(r.Timeline)
	d.block("Reported at %s.", when(r.Generated))
	return d.String()
}

func when(moment time.Time) string { return moment.UTC().Format("2006-01-02 15:04:05 UTC") }

func (d *document) summary(info release.Info) {
	d.table("State", "Prepared", "By", "Base", "Content")
	d.row(words(info.State), when(info.Created), code(info.Actor), code(info.Base), code(digest.Short(info.Content)))
	if info.State == release.Pruned {
		d.block("Its files were pruned. This is what the journal and the audit log still know.")
	}
	if barrier := info.Barrier(); barrier != "" {
		d.block("**Irreversible** since %s: earlier releases cannot run once it has.", code(barrier))
	}
	if took := info.TookBack; took != nil {
		d.block("It takes back %s.", code(took.Jar))
	}
	if info.Pinned {
		d.block("It is pinned, and never pruned.")
	}
}

func describeFile(file *release.File) string {
	if file == nil {
		return ""
	}
	return code(file.Path) + " " + code(digest.Short(file.SHA256))
}

func (d *document) changes(r api.ReportOutput) {
	d.block("## Changes")
	if r.ComparedWith != "" {
		d.block("Against %s.", code(r.ComparedWith))
	}
	if len(r.Changes) == 0 {
		d.block("None.")
		return
	}
	d.table("Change", "Layer", "Before", "After")
	for _, change := range r.Changes {
		d.row(words(change.Kind), words(change.Layer), describeFile(change.From), describeFile(change.To))
	}
	if r.Omitted > 0 {
		d.block("%d more files changed, which the journal does not list.", r.Omitted)
	}
	for _, change := range r.Changes {
		if len(change.Parts) > 0 {
			d.parts(change)
		}
		if len(change.Classes) > 0 {
			d.classes(change)
		}
	}
}

func (d *document) parts(change release.Change) {
	files := change.Files()
	d.block("### Parts of %s", code(files[len(files)-1].Name()))
	d.table("Change", "Part", "Name")
	for _, part := range change.Parts {
		d.row(words(part.Kind), words(part.What), code(part.Name))
	}
	if change.PartsOmitted > 0 {
		d.block("And %d more parts.", change.PartsOmitted)
	}
}

func (d *document) classes(change release.Change) {
	files := change.Files()
	d.block("### Classes of %s", code(files[len(files)-1].Name()))
	d.table("Change", "Class", "Adds", "Breaks")
	for _, class := range change.Classes {
		d.row(words(class.Kind), code(class.Name), codeList(class.Adds), codeList(class.Breaks))
	}
	if change.ClassesOmitted > 0 {
		d.block("And %d more classes.", change.ClassesOmitted)
	}
}

func (d *document) findings(findings []fault.Finding) {
	if len(findings) > 0 {
		d.table("Severity", "Code", "Finding")
	}
	for _, finding := range findings {
		d.row(words(finding.Severity), code(finding.Code), code(finding.Message))
	}
}

func (d *document) gate(r api.ReportOutput) {
	d.block("## Gate")
	if len(r.Gate) == 0 {
		d.block("No findings.")
	}
	d.findings(r.Gate)
	if len(r.Overrides) == 0 {
		d.block("Nothing was overridden.")
		return
	}
	d.table("Overridden", "By", "Checks", "Reason")
	for _, waiver := range r.Overrides {
		d.row(when(waiver.Time), code(waiver.Actor), codeList(waiver.Allow), code(waiver.Reason))
	}
}

func (d *document) approvals(approvals []api.Approval) {
	d.block("## Approvals")
	if len(approvals) == 0 {
		d.block("None was asked for.")
	}
	for _, request := range approvals {
		d.block("Request %s of %s: **%s**. Authors: %s.", code(request.ID), when(request.Requested), words(request.State), codeList(request.Authors))
		if len(request.Awaits) > 0 {
			d.block("It awaits %s.", codeList(request.Awaits))
		}
		if len(request.Votes) > 0 {
			d.table("When", "Approver", "Vote", "Comment")
		}
		for _, vote := range request.Votes {
			d.row(when(vote.At), code(vote.Actor), either(vote.Approve, "approve", "**reject**"), code(vote.Comment))
		}
	}
}

func either(condition bool, yes, no string) string {
	if condition {
		return yes
	}
	return no
}

func (d *document) selfChecks(r api.ReportOutput) {
	d.block("## Self-check")
	if len(r.SelfChecks) == 0 {
		d.block("No operation has checked a JVM that runs it.")
	}
	for _, check := range r.SelfChecks {
		d.block("At the %s of %s: %s.", words(check.Action), when(check.Time), either(check.OK, "**passed**, the JVM had loaded the declared bytes", "**failed**"))
		d.findings(check.Findings)
	}
	if live := r.Live; live != nil {
		process := either(live.PID == 0, "", fmt.Sprintf(", in pid %d with %d entries on its class path", live.PID, len(live.ClassPath)))
		d.block("Now: %s%s.", either(live.OK, "**passes**", "**fails**"), process)
		d.findings(live.Findings)
	}
}

func (d *document) spring(spring api.Spring) {
	d.block("## What the jars gave to Spring")
	if len(spring.Jars) == 0 {
		d.block("Not known: it is recorded when a JVM with oodrel's runtime runs the release, and kept until the release is pruned.")
		return
	}
	d.table("Layer", "Jar", "Beans", "Routes", "Jobs", "Listeners")
	for _, jar := range spring.Jars {
		if jar.Layer != "platform" {
			routes := either(jar.Routes == nil, "not known", codeList(jar.Routes))
			d.row(words(jar.Layer), code(path.Base(jar.Path)), codeList(jar.Beans), routes, codeList(jar.Jobs), codeList(jar.Listeners))
		}
	}
	if spring.Unlisted != "" {
		d.block("Note: %s.", code(spring.Unlisted))
	}
}

func (d *document) timeline(entries []api.AuditEntry) {
	d.block("## What happened")
	d.table("When", "Who", "Action", "Release", "Outcome", "Details")
	for _, entry := range entries {
		details := []string{entry.Message}
		for _, key := range slices.Sorted(maps.Keys(entry.Meta)) {
			details = append(details, key+"="+entry.Meta[key])
		}
		action := words(entry.Action) + either(entry.DryRun, " (dry run)", "")
		d.row(when(entry.Time), code(entry.Actor), action, cmp.Or(code(entry.Release), codeList(entry.Pruned)), words(entry.Outcome), codeList(details))
	}
}
