package report

import (
	"strings"

	"oodrel/internal/digest"
	"oodrel/internal/text"
	"oodrel/release"
)

func (d *document) evidence(all []release.Evidence) {
	for _, e := range all {
		d.block("## Evidence of %s", code(e.Release))
		d.block("Job %s of %s built it from %s (source %s) with %s.",
			code(e.Job), code(e.Actor), code(e.Workspace), code(digest.Short(e.Digest)), code(e.Toolchain))
		d.table("What", "Evidence")
		for _, jar := range e.Jars {
			d.row("Jar", describeFile(&jar))
		}
		if len(e.Args) > 0 {
			d.row("Arguments", codeList(e.Args))
		}
		d.row("Commit", code(e.Commit.String()))
		d.row("Written by", either(len(e.Writers) > 0, codeList(e.Writers), "not known"))
		d.row("Tests", code(e.Tests.String()))
		for _, note := range e.Notes {
			d.row("Note", code(note))
		}
		if e.Diff != "" {
			d.diff(e.Diff)
		}
	}
}

func (d *document) diff(diff string) {
	longest, run := 2, 0
	for _, r := range diff {
		run++
		if r != '`' {
			run = 0
		}
		longest = max(longest, run)
	}
	fence := strings.Repeat("`", longest+1)
	d.block("%sdiff\n%s%[1]s", fence, text.Escape(strings.ReplaceAll(diff, "\r\n", "\n"), "\n\t"))
}
