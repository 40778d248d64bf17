package guardrail

import (
	"bytes"
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"oodrel/sandbox/files"
)

// unit is a symbol or a key, with what it stands for.
type unit struct {
	Subject
	meaning string
}

// units are those of one file, by a name that also tells overloads apart.
type units map[string]unit

// put keeps both meanings of a name that is declared twice.
func (u units) put(id string, subject Subject, meaning string) {
	u[id] = unit{subject, u[id].meaning + meaning}
}

func (u units) ids() []string { return slices.Sorted(maps.Keys(u)) }

// fills reports whether a key that was empty now has keys below it.
func (u units) fills(old unit) bool {
	if old.Key == "" || !strings.HasSuffix(old.meaning, `""`) {
		return false
	}
	for id := range u {
		if strings.HasPrefix(id, old.Key+".") || strings.HasPrefix(id, old.Key+"[") {
			return true
		}
	}
	return false
}

var readers = map[string]func([]byte) (units, error){".java": readJava, ".properties": readProperties, ".yml": readYAML, ".yaml": readYAML}

// HasUnits reports whether files of that name are judged by their content.
func HasUnits(name string) bool { return readers[path.Ext(name)] != nil }

// Compare lists what happens to a file. Path and layer are the caller's to fill in.
func Compare(name string, old, next files.Content) []Change {
	if old.SHA256 == next.SHA256 {
		return nil
	}
	whole := Change{Kind: Modify, Subject: Subject{Package: packageOfPath(name)}}
	switch {
	case !old.Exists():
		whole.Kind = Add
	case !next.Exists():
		whole.Kind = Delete
	}
	if changes := compareKnowledge(name, old, next, whole); changes != nil {
		return changes
	}
	read := readers[path.Ext(name)]
	if read == nil {
		if whole.Kind == Modify && old.Whole() && next.Whole() && onlyGainsLines(old.Data, next.Data) &&
			(path.Base(name) != "pom.xml" || identityOf(old.Data) == identityOf(next.Data)) {
			whole.Kind = Add
		}
		return []Change{whole}
	}
	before, oldErr := readContent(read, old)
	after, newErr := readContent(read, next)
	if oldErr != nil || newErr != nil {
		// What cannot be read may change anything that is known of the file. The check of the jar sees the rest.
		whole.AnyKey, whole.Note = path.Ext(name) != ".java", "it cannot be told what stays: "+cmp.Or(newErr, oldErr).Error()
		changes := []Change{whole}
		for _, known := range []units{before, after} {
			for _, id := range known.ids() {
				changes = append(changes, Change{Kind: whole.Kind, Subject: known[id].Subject, Note: whole.Note})
			}
		}
		return changes
	}
	changes := compareUnits(before, after)
	switch {
	case whole.Kind == Modify && changes == nil:
		whole.Kind = Touch
	case whole.Kind == Modify, slices.ContainsFunc(changes, func(c Change) bool { return !c.Part }): // its classes stand for the file
		return changes
	}
	return append([]Change{whole}, changes...)
}

func readContent(read func([]byte) (units, error), content files.Content) (units, error) {
	if !content.Whole() {
		return nil, errTooLarge
	}
	return read(bytes.TrimPrefix(content.Data, []byte("\uFEFF")))
}

func compareUnits(before, after units) (changes []Change) {
	for _, id := range before.ids() {
		if now, stays := after[id]; !stays && after.fills(before[id]) {
			continue
		} else if !stays {
			changes = append(changes, Change{Kind: Delete, Subject: before[id].Subject})
		} else if now.meaning != before[id].meaning {
			changes = append(changes, Change{Kind: Modify, Subject: now.Subject})
		}
	}
	for _, id := range after.ids() {
		if _, was := before[id]; !was {
			changes = append(changes, Change{Kind: Add, Subject: after[id].Subject})
		}
	}
	return changes
}

func onlyGainsLines(old, next []byte) bool {
	lines := func(data []byte) []string {
		return strings.FieldsFunc(string(data), func(r rune) bool { return r == '\n' || r == '\r' })
	}
	return files.CheckText("", next) == nil && isSubsequence(lines(old), lines(next))
}

func isSubsequence[T comparable](part, whole []T) bool {
	for _, item := range whole {
		if len(part) > 0 && part[0] == item {
			part = part[1:]
		}
	}
	return len(part) == 0
}

// packageOfPath goes by the usual layout: src/main/java/com/acme/Tax.java, and resources beside it.
func packageOfPath(name string) string {
	_, inside, found := strings.Cut("/"+path.Dir(name), "/src/")
	if parts := strings.Split(inside, "/"); found && len(parts) > 2 {
		return strings.Join(parts[2:], ".")
	}
	return ""
}
