// Package inventory lists the artifacts in archives: the archive itself, those nested in it, and shaded copies that carry their Maven records.
package inventory

import (
	"cmp"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"oodrel/internal/digest"
	"oodrel/loader"
)

// The limits for one file, with all that is nested in it.
const (
	maxDepth         = 4
	maxItems         = 20_000
	maxInflatedBytes = 128 << 20
	maxTotalBytes    = 2 << 30
	maxNameBytes     = 512
)

var extensions = []string{".jar", ".zip", ".war", ".ear"}

// IsArchive reports whether a file of that name is searched.
func IsArchive(name string) bool { return slices.Contains(extensions, strings.ToLower(path.Ext(name))) }

// Contents is what an archive holds, whatever it is called.
type Contents struct {
	sha256  string
	records []record
	nested  []nested
	// problems say why some of it was not searched.
	problems []string
}

type nested struct {
	name string
	*Contents
}

// Unreadable stands for a file whose bytes cannot be had.
func Unreadable(sha256 string, cause error) *Contents {
	return &Contents{sha256: sha256, problems: []string{cause.Error()}}
}

// Read searches an archive. What cannot be read becomes a problem of the component that it is in.
func Read(archive *io.SectionReader, sha256 string) *Contents {
	left := budget{items: maxItems, bytes: maxTotalBytes}
	return left.read(archive, sha256, 0)
}

// budget is what one file may still cost.
type budget struct {
	items int
	bytes int64
}

type member struct {
	name string
	loader.Member
}

func (b *budget) read(file *io.SectionReader, sha256 string, depth int) *Contents {
	archive, err := loader.OpenArchive(file, file.Size())
	if err != nil {
		return Unreadable(sha256, err)
	}
	contents := &Contents{sha256: sha256}
	members, err := b.list(archive)
	if err != nil {
		contents.problems = append(contents.problems, err.Error())
	}
	for _, m := range members {
		switch {
		case len(m.name) > maxNameBytes:
			contents.problems = append(contents.problems, fmt.Sprintf("the name of its entry %.60q… is longer than %d bytes", m.name, maxNameBytes))
		case isRecord(m.name):
			contents.addRecord(m.name, func() (*io.SectionReader, error) { return b.open(archive, m, maxRecordBytes) })
		default:
			contents.nested = append(contents.nested, nested{m.name, b.readNested(archive, m, depth+1)})
		}
	}
	return contents
}

// list returns the records and archives among the members: on an error, those that came before it.
func (b *budget) list(archive *loader.Archive) (members []member, err error) {
	var tooMany error
	err = archive.Each(func(name []byte, m loader.Member) {
		switch entry := string(name); {
		case !isRecord(entry) && !IsArchive(entry):
		case b.items == 0:
			tooMany = fmt.Errorf("it is %w: more than %d archives and Maven records in one file", loader.ErrLimit, maxItems)
		default:
			b.items--
			members = append(members, member{entry, m})
		}
	})
	return members, cmp.Or(err, tooMany)
}

func (b *budget) readNested(archive *loader.Archive, m member, depth int) *Contents {
	if depth > maxDepth {
		return Unreadable("", fmt.Errorf("it is %w: nested more than %d deep", loader.ErrLimit, maxDepth))
	}
	file, err := b.open(archive, m, maxInflatedBytes)
	if err != nil {
		return Unreadable("", err)
	}
	sha256, err := digest.Reader(file)
	if err != nil {
		return Unreadable("", err)
	}
	return b.read(file, sha256, depth)
}

// open charges before it inflates, so that entries which fail at their end are not free.
func (b *budget) open(archive *loader.Archive, m member, limit uint64) (*io.SectionReader, error) {
	if m.Size() > b.bytes {
		return nil, fmt.Errorf("it is %w: more than %d bytes are nested in one file", loader.ErrLimit, int64(maxTotalBytes))
	}
	b.bytes -= m.Size()
	return archive.Open(m.Member, limit)
}
