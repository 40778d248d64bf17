package loader

import (
	"archive/zip"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

// Archive is a jar, read as a JVM reads it. It is safe for concurrent use.
type Archive struct{ zip *zipArchive }

// Member is one entry of an archive.
type Member struct{ entry zipEntry }

// SameBytes compares two members by size and checksum.
func (m Member) SameBytes(other Member) bool {
	return m.entry.crc == other.entry.crc && m.entry.size == other.entry.size
}

// Content is the same for members that have SameBytes.
func (m Member) Content() string { return fmt.Sprint(m.entry.size, " ", m.entry.crc) }

// OpenArchive locates the zip directory.
func OpenArchive(r io.ReaderAt, size int64) (*Archive, error) {
	opened, err := openZip(r, size)
	if err != nil {
		return nil, err
	}
	return &Archive{opened}, nil
}

// Each visits the members in order. The name is valid only during the visit.
func (a *Archive) Each(visit func(name []byte, member Member)) error {
	return a.zip.each(func(name []byte, entry zipEntry) { visit(name, Member{entry}) })
}

// Read returns a member of at most limit bytes. Like a JVM, it does not mind the checksum.
func (a *Archive) Read(member Member, limit uint64) ([]byte, error) {
	data, err := a.zip.read(member.entry, limit)
	if errors.Is(err, errChecksum) {
		return data, nil
	}
	return data, err
}

// Nested opens a jar inside this one.
func (a *Archive) Nested(member Member) (*Archive, error) {
	if member.entry.method != zip.Store {
		return nil, errors.New("it is compressed, and the launcher reads only stored nested jars")
	}
	stored, err := a.zip.raw(member.entry)
	if err != nil {
		return nil, err
	}
	return OpenArchive(stored, stored.Size())
}

// Identity is ReadIdentity for an archive that is open.
func (a *Archive) Identity(fileName string) (Identity, error) {
	return ReadIdentity(a.zip.r, a.zip.size, fileName)
}

// Attributes reads a manifest, and returns those of its main attributes that are named, in lower case.
func (a *Archive) Attributes(manifest Member, names ...string) (map[string]string, error) {
	data, err := a.Read(manifest, maxManifestBytes)
	if err != nil {
		return nil, err
	}
	return parseAttributes(data, func(name string) bool { return slices.Contains(names, name) })
}

// ScanOrder picks the archives that a launcher takes from a directory, in its order. The names are
// relative to that directory, and need not exist yet.
func ScanOrder(names []string, launcher Launcher) []string {
	s := resolution{classic: launcher == LauncherClassic}
	var taken [][]string
	for _, name := range names {
		if parts := strings.Split(name, "/"); s.isArchiveEntry(name) && (!s.classic || len(parts) <= 2) {
			taken = append(taken, parts)
		}
	}
	slices.SortFunc(taken, func(a, b []string) int { return slices.CompareFunc(a, b, javaCompare) })
	ordered := make([]string, len(taken))
	for i, parts := range taken {
		ordered[i] = strings.Join(parts, "/")
	}
	return ordered
}

// ClassicLauncherEntry is the entry that only an application jar of Boot 3.1 or earlier has.
const ClassicLauncherEntry = "org/springframework/boot/loader/PropertiesLauncher.class"
