package selfcheck

import (
	"os"
	"slices"
)

// Source is an archive or a directory that a JVM takes code from.
type Source struct {
	// Path is as the JVM knows it.
	Path string
	// Dir is where this process reaches a directory. It is "" for an archive.
	Dir string
	// SHA256 is "" for an archive outside the class path.
	SHA256 string
	// OtherGeneration marks a jar that the JVM holds open, though the generation that serves has no use for it.
	OtherGeneration bool

	file *file
}

// Open gives the bytes that the JVM reads, even if the archive has since been replaced or deleted.
func (s Source) Open() (*os.File, error) { return s.file.open() }

// Sources lists the class path, then the other archives that the JVM holds, such as agents. It is empty if the JVM was not seen.
func (r Report) Sources() []Source { return r.sources }

func (v *view) sources() (sources []Source) {
	add := func(f *file, otherGeneration bool) {
		sources = append(sources, Source{Path: f.path, SHA256: f.sha256, OtherGeneration: otherGeneration, file: f})
	}
	for _, j := range v.jars {
		// One that is not open yet counts, unless the JVM has no way to it.
		if j.held != nil || (j.disk != nil && j.state != StateAdded && j.state != StateSkipped) {
			add(j.running(), false)
		}
	}
	for _, f := range slices.Concat(v.others, v.retired) {
		add(f, slices.Contains(v.retired, f))
	}
	for _, entry := range v.model.ClassPath {
		if entry.Dir && entry.Nested == "" && entry.Real != "" {
			sources = append(sources, Source{Path: entry.Real, Dir: v.time.launch.Root + entry.Real})
		}
	}
	return sources
}
