package loader

import (
	"archive/zip"
	"bytes"
	"io"
	"slices"
)

// Open gives a member's bytes. A stored one is read in place; a compressed one is inflated in memory, up to limit bytes.
func (a *Archive) Open(member Member, limit uint64) (*io.SectionReader, error) {
	if member.entry.method == zip.Store {
		return a.zip.raw(member.entry)
	}
	data, err := a.Read(member, limit)
	return io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data))), err
}

// OwnRecord finds among a jar's Maven records the one that ReadIdentity goes by. It returns -1 if there is none.
func OwnRecord(records []Identity, fileName string) int {
	var poms pomEntries
	for _, record := range records {
		poms = append(poms, pomEntry{Identity: record})
	}
	own, found := poms.choose(fileName, NameIdentity(fileName))
	if !found {
		return -1
	}
	return slices.Index(records, own.Identity)
}

// Size is the most bytes that reading the member takes or gives.
func (m Member) Size() int64 { return int64(max(m.entry.size, m.entry.compressed)) }
