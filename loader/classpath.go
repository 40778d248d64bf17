package loader

import (
	"errors"
	"fmt"
	"net/url"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"oodrel/internal/lazy"
)

// place identifies an entry.
type place struct{ path, nested string }

// opening identifies an entry within one of the two class loaders, by the name that its
// Class-Path is resolved against.
type opening struct {
	base   string
	system bool
}

// list puts an entry on the class path. A second mention could never win, so it is left out.
func (s *resolution) list(entry Entry) {
	key := place{entry.Path, entry.Nested}
	if !s.listed[key] && s.spend(1) {
		s.listed[key] = true
		s.model.ClassPath = append(s.model.ClassPath, entry)
	}
}

func (s *resolution) addDirectory(entry Entry) {
	if found := s.files.stat(entry.Path); found.isDir() {
		entry.Real, entry.Dir = found.real, true
		s.list(entry)
	}
}

// addJar adds a jar and, straight after it, what its manifest's Class-Path names. base is the
// name under which the class loader knows the jar.
func (s *resolution) addJar(entry Entry, base string) {
	key := opening{base, entry.System}
	if s.opened[key] || !s.spend(stepsToOpen) {
		return
	}
	s.opened[key] = true
	file := s.files.stat(entry.Path)
	if absent(file.err) && !file.dangling || file.isDir() {
		return
	}
	entry.Real = file.real
	facts, err := s.inspect(file, path.Base(entry.Path))
	var targets []string
	if err == nil {
		targets, err = classPathTargets(base, facts.manifest["class-path"])
	}
	entry = s.judge(entry, facts, err)
	if entry.Problem != "" {
		targets = nil
	}
	s.list(entry)
	before := len(s.model.ClassPath)
	for _, target := range targets {
		pulled := Entry{Path: s.files.absolute(target), System: entry.System, From: entry.Path}
		if strings.HasSuffix(target, "/") {
			s.addDirectory(pulled)
		} else {
			s.addJar(pulled, pulled.Path)
		}
	}
	if facts.indexed && len(s.model.ClassPath) > before {
		s.report(notModelled, entry.Path, "%s has a Class-Path and a META-INF/INDEX.LIST; up to JDK 17 the index decides what it pulls in", entry.Path)
	}
}

// judge sets the identity and the problem of a jar, and reports what is wrong with it.
func (s *resolution) judge(entry Entry, facts jarFacts, err error) Entry {
	name := entry.Path
	if entry.Nested != "" {
		name += "!/" + entry.Nested
	}
	entry.Identity = facts.identity
	if entry.Identity == (Identity{}) {
		entry.Identity = NameIdentity(name)
	}
	switch {
	case s.asciiOnly && utf8.RuneCountInString(entry.Path) != len(entry.Path):
		entry.Problem = ProblemLocale
		s.report(jarNameLocale, name, "the JVM skips %s, because under the C locale it can open only ASCII names", name)
	case absent(err):
		entry.Problem = ProblemDangling
		s.report(danglingJar, name, "the JVM skips %s, a link that leads nowhere", name)
	case couldNotLook(err):
		s.report(unreadable, name, "%s cannot be read: %v", name, err)
	case errors.Is(err, ErrLimit):
		s.report(notModelled, name, "%s was not read: %v", name, err)
	case errors.Is(err, errNotRegular):
		entry.Problem = ProblemCorrupt
		s.report(corruptJar, name, "%s is not a regular file, so the JVM skips it or blocks on it", name)
	case err != nil:
		entry.Problem = ProblemCorrupt
		s.report(corruptJar, name, "the JVM skips %s: %v", name, err)
	case facts.manifestRequired && entry.Nested == "":
		entry.Problem = ProblemCorrupt
		s.report(malformedManifest, name, "the JVM skips %s because of its manifest: %v", name, facts.manifestErr)
	case facts.manifestErr != nil:
		s.report(malformedManifest, name, "classes in %s fail to load because of its manifest: %v", name, facts.manifestErr)
	case facts.pomErr != nil:
		s.report(malformedPom, name, "%s is identified by its file name, because %v", name, facts.pomErr)
	}
	return entry
}

var (
	urlScheme = lazy.Regexp(`^([A-Za-z][A-Za-z0-9+.-]*):`)
	// A JVM ignores these in a Class-Path. A scheme that it does not know costs it the whole jar.
	ignoredSchemes = []string{"http", "https", "ftp", "jar", "jrt", "jmod", "mailto"}
)

// classPathTargets resolves the URLs of a Class-Path attribute against the jar at base. The
// target of a directory ends in a slash.
func classPathTargets(base, attribute string) ([]string, error) {
	var targets []string
	for written := range strings.FieldsFuncSeq(attribute, func(r rune) bool { return strings.ContainsRune(" \t\n\r\f", r) }) {
		reference, _, _ := strings.Cut(written, "#")
		if match := urlScheme().FindStringSubmatch(reference); match != nil {
			scheme := strings.ToLower(match[1])
			if slices.Contains(ignoredSchemes, scheme) {
				continue
			}
			if scheme != "file" {
				return nil, fmt.Errorf("its Class-Path holds %q, a URL of an unknown kind", written)
			}
			reference = reference[len(match[0]):]
		}
		if authority, ok := strings.CutPrefix(reference, "//"); ok {
			host, rest, _ := strings.Cut(authority, "/")
			if host != "" && !strings.EqualFold(host, "localhost") {
				continue
			}
			reference = "/" + rest
		}
		target, err := url.PathUnescape(reference)
		if err != nil || target == "" {
			continue // It names no file, like the many Class-Path entries that are not shipped.
		}
		if !path.IsAbs(target) {
			// A URL drops ".." as text, whatever links lie before it.
			last := target[strings.LastIndexByte(target, '/')+1:]
			target = path.Join(path.Dir(base), target)
			if last == "" || last == "." || last == ".." {
				target += "/"
			}
		}
		targets = append(targets, target)
		if len(targets) > maxSteps {
			break
		}
	}
	return targets, nil
}
