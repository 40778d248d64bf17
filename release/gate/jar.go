package gate

import (
	"bytes"
	"errors"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"oodrel/loader"
	"oodrel/loader/classfile"
	"oodrel/release"
)

// jar is one place on a class path: an archive, BOOT-INF/classes, or a single loose file.
type jar struct {
	*index
	path, key string
	layer     release.Layer
	loader.Identity
	// foreign marks what is no part of the release, and so is never judged.
	foreign bool
	// ownCode marks a file that the teams build, whose change cannot break a library.
	ownCode bool

	// liesAt is where the JVM finds it, if that is not path.
	liesAt string
	open   func() (*os.File, error)
	// loose is the name under which a file that is no archive is found.
	loose string
	// parent and member locate a jar inside the application's. root is the prefix of its entries.
	parent *jar
	member *loader.Member
	root   string

	// These last for one check.
	file          *os.File
	archive       *loader.Archive
	err           error
	entries       map[string]loader.Member
	classes       map[string]loader.Member
	shapes        map[string]*class
	inflated      sync.Map
	inflatedBytes atomic.Int64
}

// class is a class file that was found. With err set it cannot be loaded, and has only its name.
type class struct {
	*classfile.Class
	jar *jar
	err error
}

func (j *jar) openArchive() (*loader.Archive, error) {
	switch {
	case j.archive != nil || j.err != nil:
	case j.parent != nil:
		j.archive, j.err = j.parent.openArchive()
		if j.err == nil && j.member != nil {
			j.archive, j.err = j.archive.Nested(*j.member)
		}
	default:
		var info os.FileInfo
		j.file, j.err = j.open()
		if j.err == nil {
			info, j.err = j.file.Stat()
		}
		if j.err == nil {
			j.archive, j.err = loader.OpenArchive(j.file, info.Size())
		}
	}
	return j.archive, j.err
}

// each visits the files of the jar. A failure is kept in err, and reported once.
func (j *jar) each(visit func(name []byte, member loader.Member)) {
	if j.loose != "" {
		visit([]byte(j.loose), loader.Member{})
		return
	}
	if archive, err := j.openArchive(); err == nil {
		j.err = archive.Each(func(entry []byte, member loader.Member) {
			if name, below := bytes.CutPrefix(entry, []byte(j.root)); below && len(name) > 0 && name[len(name)-1] != '/' {
				visit(name, member)
			}
		})
	}
}

// resources holds the files that are not classes.
func (j *jar) resources() map[string]loader.Member {
	if j.entries == nil {
		j.entries = map[string]loader.Member{}
		j.each(func(name []byte, member loader.Member) {
			if !bytes.HasSuffix(name, []byte(".class")) {
				j.entries[string(name)] = member
			}
		})
	}
	return j.entries
}

// classesFor holds the classes by name, as that release of Java sees a multi-release jar.
func (j *jar) classesFor(java func() int) map[string]loader.Member {
	if j.classes != nil || len(j.packages) == 0 {
		return j.classes
	}
	j.classes = map[string]loader.Member{}
	versions, isMulti := map[string]int{}, strings.EqualFold(strings.TrimSpace(j.attributes[multiRelease]), "true")
	j.each(func(entry []byte, member loader.Member) {
		if !bytes.HasSuffix(entry, []byte(".class")) || describesOnly(entry) || bytes.HasPrefix(entry, []byte(bootClasses)) {
			return
		}
		file, version := unversioned(entry)
		name := string(file[:len(file)-len(".class")])
		if version < versions[name] || (version > 0 && (!isMulti || version > java())) {
			return
		}
		j.classes[name] = member
		if version > 0 {
			versions[name] = version
		}
	})
	return j.classes
}

func (j *jar) classNames(java func() int) []string {
	return slices.Sorted(maps.Keys(j.classesFor(java)))
}

// read is safe for concurrent use once the jar has been listed.
func (j *jar) read(member loader.Member, limit int64) ([]byte, error) {
	if j.loose == "" {
		archive, err := j.openArchive()
		if archive == nil {
			return nil, err
		}
		return archive.Read(member, uint64(limit))
	}
	file, err := j.open()
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, limit+1))
	if int64(len(data)) > limit {
		return nil, loader.ErrLimit
	}
	return data, err
}

// classFile inflates a small business jar's classes only once, though both linkage and wiring read them.
func (j *jar) classFile(name string) ([]byte, error) {
	const maxKept = 4 << 20
	if data, kept := j.inflated.Load(name); kept {
		return data.([]byte), nil
	}
	data, err := j.read(j.classes[name], classfile.MaxBytes)
	total := j.inflatedBytes.Add(int64(len(data)))
	if err == nil && j.layer == release.Biz && total <= maxKept {
		j.inflated.Store(name, data)
	}
	return data, err
}

var errMisplaced = errors.New("misplaced")

func (j *jar) parse(name string, parse func([]byte) (*classfile.Class, error)) *class {
	var parsed *classfile.Class
	data, err := j.classFile(name)
	if err == nil {
		parsed, err = parse(data)
	}
	if err == nil && parsed.Name != name {
		err = errMisplaced
	}
	if err != nil {
		parsed = &classfile.Class{Name: name}
	}
	return &class{parsed, j, err}
}

// sameBytes compares a class that two jars have.
func (j *jar) sameBytes(other *jar, name string) bool {
	return j.sameMember(j.classes[name], other, other.classes[name], classfile.MaxBytes)
}

func (j *jar) sameMember(member loader.Member, other *jar, twin loader.Member, limit int64) bool {
	if j.loose == "" && other.loose == "" {
		return member.SameBytes(twin)
	}
	ours, ourErr := j.read(member, limit)
	theirs, theirErr := other.read(twin, limit)
	return ourErr == nil && theirErr == nil && bytes.Equal(ours, theirs)
}
