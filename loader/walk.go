package loader

import (
	"cmp"
	"errors"
	"io/fs"
	"slices"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// selection picks from a directory tree or a jar. Names are relative, and a directory's ends in a slash.
type selection struct {
	takes func(name string) bool
	// enters says whether a directory can hold anything that is taken.
	enters func(name string) bool
}

// addFromDirectory adds what the selection takes below root, in the launcher's order: depth
// first, each directory sorted by name. It reports whether anything was taken.
func (s *resolution) addFromDirectory(root, from string, pick selection) (taken bool) {
	var visit func(directory, prefix string, ancestors []string)
	visit = func(directory, prefix string, ancestors []string) {
		found := s.files.stat(directory)
		if slices.Contains(ancestors, found.real) {
			s.report(linkLoop, directory, "%s leads back to %s; the launcher goes round that loop, which is followed only once here", directory, found.real)
			return
		}
		for _, child := range s.sortedChildren(directory) {
			if !s.spend(1) {
				return
			}
			entry, name := Entry{Path: s.files.absolute(directory + "/" + child.Name()), From: from}, prefix+child.Name()
			if child.IsDir() || child.Type()&fs.ModeSymlink != 0 && s.files.stat(entry.Path).isDir() {
				name += "/"
				if pick.takes(name) {
					taken = true
					s.addDirectory(entry)
				}
				if pick.enters(name) {
					visit(entry.Path, name, append(ancestors, found.real))
				}
			} else if pick.takes(name) && s.mayBeJar(entry.Path) {
				taken = true
				s.addJar(entry, entry.Path)
			}
		}
	}
	visit(root, "", nil)
	return taken
}

// mayBeJar keeps a stray text file in BOOT-INF/lib, which the launcher takes and the JVM then
// skips, from counting as a corrupt jar.
func (s *resolution) mayBeJar(name string) bool {
	if IsArchive(name) {
		return true
	}
	_, err := s.members(s.files.stat(name))
	return err == nil
}

func (s *resolution) children(directory string) []fs.DirEntry {
	found := s.files.stat(directory)
	if !found.isDir() || !s.spend(stepsToOpen) {
		return nil
	}
	children, err := s.files.list(found, maxSteps+1)
	if err != nil {
		s.report(unreadable, directory, "%s cannot be listed: %v", directory, err)
	}
	return children
}

func (s *resolution) sortedChildren(directory string) []fs.DirEntry {
	children := s.children(directory)
	slices.SortFunc(children, func(a, b fs.DirEntry) int { return javaCompare(a.Name(), b.Name()) })
	return children
}

// javaCompare orders strings by UTF-16 units, which differs from byte order beyond U+FFFF.
func javaCompare(a, b string) int {
	if utf8.RuneCountInString(a) == len(a) || utf8.RuneCountInString(b) == len(b) {
		return cmp.Compare(a, b)
	}
	return slices.Compare(utf16.Encode([]rune(a)), utf16.Encode([]rune(b)))
}

// addFromJar adds the members that the selection takes, in the order of the zip directory. The
// launcher's own URL handler serves them, so their Class-Path attributes do nothing.
func (s *resolution) addFromJar(jar, from string, pick selection) (taken bool) {
	file := s.files.stat(jar)
	members, err := s.members(file)
	if err != nil {
		s.reportUnopened(jar, err)
		return false
	}
	for _, nested := range members {
		if !pick.takes(nested.name) || !s.spend(1) {
			continue
		}
		taken = true
		entry := Entry{Path: jar, Real: file.real, Nested: nested.name, From: from, Unpacked: nested.entry.unpack}
		entry.Dir = strings.HasSuffix(nested.name, "/")
		if entry.Dir {
			s.list(entry)
			continue
		}
		facts, err := s.inspectNested(file, nested)
		if err != nil && s.classic {
			s.reportUnopened(jar+"!/"+nested.name, err)
		}
		// A jar may pack archives as data, as H2's does. The launcher passes over them, and nothing is missing.
		packedData := errors.Is(err, errCompressed) && !strings.HasPrefix(nested.name, bootLibraries)
		if packedData && strings.HasSuffix(nested.name, ".jar") {
			s.report(compressedJar, jar, "the launcher passes over %s in %s: %v", nested.name, jar, err)
		}
		if err == nil || IsArchive(nested.name) && !packedData {
			s.list(s.judge(entry, facts, err))
		}
	}
	return taken
}
