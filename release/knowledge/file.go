// Package knowledge reads dictionaries and flows, and finds what a change to them breaks.
// docs/gate.md has the rules.
package knowledge

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/encoding/simplifiedchinese"

	"oodrel/internal/lazy"
	"oodrel/internal/text"
)

// MaxBytes is the size of the largest file that is read.
const MaxBytes = 8 << 20

var (
	// ErrTooLarge is the cause for a file past MaxBytes.
	ErrTooLarge = errors.New("it is larger than 8 MiB")
	flowPath    = lazy.Regexp(`(?i)(^|[/._-])((work)?flows?|process(es)?|bpm)[/._-]`)
)

// File is what one file says.
type File struct {
	Name string
	// Err says why a dictionary or a flow cannot be read. Other JSON has none, however broken it is.
	Err error
	// MayShrink marks a file outside the domain, which only has to be sound.
	MayShrink bool

	entries []entry
	flows   []*flow
}

// MayHold tells by its name whether a file is worth reading.
func MayHold(name string) bool {
	return isDictionary(name) || strings.EqualFold(path.Ext(name), ".json")
}

// Read parses a dictionary or a flow. Any other file says nothing.
func Read(name string, data []byte) *File {
	file := &File{Name: name}
	switch {
	case len(data) > MaxBytes:
		return Unread(name, ErrTooLarge)
	case isDictionary(name):
		file.entries, file.Err = parseDictionary(data)
	case MayHold(name):
		file.flows, file.Err = parseFlows(data)
	}
	return file
}

// Unread stands for a file whose bytes are not to be had, so that only its name tells whether it is knowledge.
func Unread(name string, cause error) *File {
	if isDictionary(name) || (MayHold(name) && flowPath().MatchString(name)) {
		return &File{Name: name, Err: cause}
	}
	return &File{Name: name}
}

// IsKnowledge holds for a dictionary and a flow, even one that cannot be read.
func (f *File) IsKnowledge() bool { return isDictionary(f.Name) || f.flows != nil || f.Err != nil }

// Describe has a line for each thing that a file says, with a text that changes when its settings do. Neither depends on layout or encoding.
func Describe(name string, data []byte) map[string]string {
	file, lines := Read(name, data), map[string]string{}
	add := func(settings object, format string, args ...any) {
		lines[text.Escape(fmt.Sprintf(format, args...), "")] += fmt.Sprint(settings)
	}
	for _, e := range file.entries {
		lines[text.Escape("word "+e.String(), "")] = ""
	}
	for _, f := range file.flows {
		own := maps.Clone(f.settings)
		maps.DeleteFunc(own, func(key string, _ any) bool { return key == "activities" || key == "transitions" || key == "routes" })
		add(own, "flow %s", f.id)
		for _, s := range f.steps {
			add(s.settings, "step %s/%s (%s)", f.id, s.id, s.performer)
		}
		for _, e := range f.edges {
			add(e.settings, "edge %s/%s", f.id, e.link)
		}
	}
	return lines
}

// Decode reads UTF-8, UTF-16 with a byte order mark, and GBK, and ends each line with \n.
func Decode(data []byte) (string, error) {
	source, err := text.Decode(data)
	if err != nil || strings.Contains(source, "\x00") {
		return "", errors.New("it is binary, or UTF-16 without a byte order mark")
	}
	source = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(source)
	if utf8.ValidString(source) {
		return source, nil
	}
	lines := strings.Split(source, "\n")
	first := slices.IndexFunc(lines, func(line string) bool { return !utf8.ValidString(line) })
	// Read as GBK, the Chinese of the lines above would turn into other words without any error.
	mixed := strings.ContainsFunc(strings.Join(lines[:first], ""), func(r rune) bool { return unicode.Is(unicode.Han, r) })
	source, err = simplifiedchinese.GB18030.NewDecoder().String(source)
	if err != nil || mixed || strings.ContainsRune(source, utf8.RuneError) {
		return "", fmt.Errorf("line %d is not UTF-8, and the file as a whole is not GBK either", first+1)
	}
	return source, nil
}
