package main

import (
	"strings"

	"oodrel/daemon/api"
	"oodrel/internal/digest"
)

func (p *printer) evidence(all []api.Evidence) {
	for _, e := range all {
		p.line("")
		p.row("built from", e.Workspace+", source "+digest.Short(e.Digest))
		p.row("built by", "job "+e.Job+", with "+e.Toolchain+", for "+e.Release+" of "+e.Actor)
		if len(e.Args) > 0 {
			p.row("arguments", strings.Join(e.Args, " "))
		}
		for _, jar := range e.Jars {
			p.row("jar", jar.Path+" ("+digest.Short(jar.SHA256)+")")
		}
		p.row("commit", e.Commit.String())
		p.row("written by", orDash(strings.Join(e.Writers, ", ")))
		p.row("tests", e.Tests.String())
		for _, note := range e.Notes {
			p.row("note", note)
		}
		p.patch("  ", e.Diff)
	}
}

// patch has a margin, which keeps a file's text from passing for one of the rows above.
func (p *printer) patch(indent, patch string) {
	for line := range strings.Lines(patch) {
		p.line("%s| %s", indent, strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r"))
	}
}
