package loader

import (
	"archive/zip"
	"bytes"
	"errors"
	"io/fs"
	"path"
	"strings"
)

// outcome is an answer or the reason why there is none. A corrupt jar is remembered like a good one.
type outcome[T answer] struct {
	value T
	err   error
}

func (o outcome[T]) bytes() int { return o.value.bytes() }

// ask answers a question about a jar, and opens the jar only if the cache cannot.
func ask[T answer](s *resolution, file *node, topic, name string, read func(*zipArchive) (T, error)) (T, error) {
	var result outcome[T]
	if file.err != nil {
		return result.value, file.err
	}
	if known, ok := s.cache.get(file.info, topic, name); ok {
		result = known.(outcome[T])
		return result.value, result.err
	}
	// The stamp is taken before the read, so a write during it makes the answer stale, not wrong.
	opened, info, err := s.files.open(file)
	if err != nil {
		return result.value, err
	}
	defer opened.Close()
	archive, err := openZip(opened, info.Size())
	result.err = err
	if err == nil {
		result.value, result.err = read(archive)
	}
	if !couldNotLook(result.err) {
		s.cache.put(info, topic, name, result)
	}
	return result.value, result.err
}

// jarFacts is what matters about a jar on the class path.
type jarFacts struct {
	identity            Identity
	manifest            manifest
	pomErr, manifestErr error
	// manifestRequired is set where the JVM reads the manifest on opening the jar, and so skips
	// the jar if the manifest is malformed.
	manifestRequired bool
	indexed          bool
}

func (f jarFacts) bytes() int {
	size := len(f.identity.Group) + len(f.identity.Artifact) + len(f.identity.Version)
	for _, value := range f.manifest {
		size += len(value)
	}
	return size
}

func (s *resolution) inspect(file *node, fileName string) (jarFacts, error) {
	return ask(s, file, "facts", fileName, func(archive *zipArchive) (jarFacts, error) { return readFacts(archive, fileName) })
}

func readFacts(archive *zipArchive, fileName string) (facts jarFacts, err error) {
	var poms pomEntries
	var manifestEntry zipEntry
	err = archive.each(func(name []byte, entry zipEntry) {
		poms.collect(name, entry)
		if len(name) == len(manifestName) && bytes.EqualFold(name, []byte(manifestName)) {
			manifestEntry = entry
		}
		facts.indexed = facts.indexed || string(name) == "META-INF/INDEX.LIST"
	})
	if err != nil {
		return facts, err
	}
	facts.identity, facts.pomErr = poms.identity(archive, fileName)
	if manifestEntry.size == 0 {
		return facts, nil
	}
	data, err := archive.read(manifestEntry, maxManifestBytes)
	if err != nil && !errors.Is(err, errChecksum) {
		facts.manifestErr, facts.manifestRequired = err, true
	} else {
		facts.manifest, facts.manifestErr = parseManifest(data)
		facts.manifestRequired = facts.manifestErr != nil && bytes.Contains(bytes.ToLower(data), []byte("class-path: "))
	}
	return facts, nil
}

// member is an entry of a jar that can be on a class path: a directory or a nested archive.
type member struct {
	name  string
	entry zipEntry
}

type memberList []member

func (m memberList) bytes() (size int) {
	for _, one := range m {
		size += 64 + len(one.name)
	}
	return size
}

func (s *resolution) members(file *node) (memberList, error) {
	return ask(s, file, "members", "", func(archive *zipArchive) (list memberList, err error) {
		err = archive.each(func(raw []byte, entry zipEntry) {
			if name := string(raw); strings.HasSuffix(name, "/") || IsArchive(name) || strings.HasPrefix(name, bootLibraries) {
				list = append(list, member{name, entry})
			}
		})
		return list, err
	})
}

var errCompressed = errors.New("it is compressed, and a nested jar must be stored")

func (s *resolution) inspectNested(file *node, nested member) (jarFacts, error) {
	return ask(s, file, "nested", nested.name, func(outer *zipArchive) (jarFacts, error) {
		fileName := path.Base(nested.name)
		if nested.entry.method != zip.Store {
			if nested.entry.unpack {
				return jarFacts{identity: NameIdentity(fileName)}, nil
			}
			return jarFacts{}, errCompressed
		}
		stored, err := outer.raw(nested.entry)
		if err != nil {
			return jarFacts{}, err
		}
		inner, err := openZip(stored, stored.Size())
		if err != nil {
			return jarFacts{}, err
		}
		return readFacts(inner, fileName)
	})
}

type content []byte

func (c content) bytes() int { return len(c) }

// resource reads a file from a class-path entry. It fails with fs.ErrNotExist if there is none.
func (s *resolution) resource(entry Entry, name string) (data []byte, origin string, err error) {
	if entry.Dir {
		origin = s.files.absolute(entry.Path + "/" + name)
		data, err = s.files.read(s.files.stat(origin), maxTextBytes)
		return data, origin, err
	}
	data, err = ask(s, s.files.stat(entry.Path), "resource", name, func(archive *zipArchive) (content, error) {
		var found zipEntry
		var present bool
		if err := archive.each(func(candidate []byte, entry zipEntry) {
			if string(candidate) == name {
				found, present = entry, true
			}
		}); err != nil {
			return nil, err
		}
		if !present {
			return nil, fs.ErrNotExist
		}
		return archive.read(found, maxTextBytes)
	})
	return data, entry.Path + "!/" + name, err
}
