package release

import (
	"cmp"
	"slices"
)

// ChangeKind says what became of a file.
type ChangeKind string

// The kinds of change.
const (
	Added    ChangeKind = "added"
	Removed  ChangeKind = "removed"
	Replaced ChangeKind = "replaced"
)

// Change is one difference between two releases.
type Change struct {
	Kind  ChangeKind `json:"kind"`
	Layer Layer      `json:"layer"`
	From  *File      `json:"from,omitempty"`
	To    *File      `json:"to,omitempty"`
	// Only a diff fills these in.
	Parts          []PartChange  `json:"parts,omitempty" jsonschema:"the routes, beans, properties and files that differ; without lines, the first 200"`
	PartsOmitted   int           `json:"parts_omitted,omitempty"`
	Classes        []ClassChange `json:"classes,omitempty" jsonschema:"the classes that differ; of a library or without lines, the first 200"`
	ClassesOmitted int           `json:"classes_omitted,omitempty"`
	// Only a diff with lines fills these in.
	Texts        []TextChange `json:"texts,omitempty" jsonschema:"the files in it that differ, other than classes"`
	TextsOmitted int          `json:"texts_omitted,omitempty"`
}

// TextChange is one file that differs, with its lines or the reason why they are not shown.
type TextChange struct {
	Kind     ChangeKind `json:"kind"`
	Name     string     `json:"name"`
	Patch    string     `json:"patch,omitempty" jsonschema:"a unified diff, with credentials masked"`
	Withheld string     `json:"withheld,omitempty"`
}

// PartChange is one thing, other than a class, that differs between two versions of a jar.
type PartChange struct {
	Kind ChangeKind `json:"kind"`
	What string     `json:"what" jsonschema:"route, bean, property, option, migration, flow, step, edge, word or resource"`
	Name string     `json:"name"`
}

// ClassChange is one class that differs between two versions of a jar.
type ClassChange struct {
	Kind   ChangeKind `json:"kind"`
	Name   string     `json:"name"`
	Adds   []string   `json:"adds,omitempty" jsonschema:"new public or protected members; without lines, the first 50"`
	Breaks []string   `json:"breaks,omitempty" jsonschema:"changes that break code built against it; without lines, the first 50"`
}

// Files returns the one or two files that the change touches.
func (c Change) Files() []File {
	var files []File
	for _, file := range []*File{c.From, c.To} {
		if file != nil {
			files = append(files, *file)
		}
	}
	return files
}

// Path is that of the file that comes, or else of the one that goes.
func (c Change) Path() string { return cmp.Or(c.To, c.From).Path }

// Reflects reports whether the release holds what the change brings, or lacks what it takes away.
func (m Manifest) Reflects(change Change) bool {
	if change.To == nil {
		_, stays := m.at(change.From.Path)
		return !stays
	}
	return slices.ContainsFunc(m, func(f File) bool { return f.SHA256 == change.To.SHA256 })
}

// admits reports whether the change starts from what the release holds.
func (m Manifest) admits(change Change) bool {
	present, found := m.at(change.Files()[0].Path)
	return found == (change.From != nil) && (!found || present.SHA256 == change.From.SHA256)
}

// Admits reports whether each change starts from what the release holds.
func (m Manifest) Admits(changes []Change) bool {
	return !slices.ContainsFunc(changes, func(change Change) bool { return !m.admits(change) })
}

// With makes those of the changes that the release lacks. The conflict is one that starts from other bytes than it holds, or nil.
func (m Manifest) With(changes []Change) (changed Manifest, conflict *Change) {
	changed = slices.Clone(m)
	var arriving []Change
	for _, change := range changes {
		present, found := m.at(change.Path())
		switch {
		case found == (change.To != nil) && (!found || present.SHA256 == change.To.SHA256):
			if !found && slices.ContainsFunc(m, func(f File) bool { return f.sameVariant(*change.From) && f.Layer() == change.Layer }) {
				return nil, &change // what was to go has been replaced
			}
			continue
		case !m.admits(change):
			return nil, &change
		case change.From != nil:
			changed = slices.DeleteFunc(changed, func(f File) bool { return f.Path == change.From.Path })
		}
		if change.To != nil {
			arriving = append(arriving, change)
		}
	}
	for _, change := range arriving {
		rival := func(f File) bool {
			return f.Path == change.To.Path || (change.From == nil && f.sameVariant(*change.To) && f.Layer() == change.Layer)
		}
		if slices.ContainsFunc(changed, rival) {
			return nil, &change
		}
	}
	changed = append(changed, Arriving(arriving)...)
	slices.SortFunc(changed, func(a, b File) int { return cmp.Compare(a.Path, b.Path) })
	return changed, nil
}

// Diff lists what changes from one release to another. It pairs files by path, then by identity.
func Diff(from, to Manifest) []Change {
	changes := []Change{}
	gone := from.where(func(f File) bool { _, stays := to.at(f.Path); return !stays })
	for _, file := range to {
		old, known := from.at(file.Path)
		if known && old.SHA256 == file.SHA256 {
			continue
		}
		for _, same := range []func(File) bool{file.sameVariant, file.sameArtifact} {
			if i := slices.IndexFunc(gone, func(f File) bool { return same(f) && f.Layer() == file.Layer() }); !known && i >= 0 {
				old, known = gone[i], true
				gone = slices.Delete(gone, i, i+1)
			}
		}
		change := Change{Kind: Added, Layer: file.Layer(), To: &file}
		if known {
			change.Kind, change.From = Replaced, &old
		}
		changes = append(changes, change)
	}
	for _, file := range gone {
		changes = append(changes, Change{Kind: Removed, Layer: file.Layer(), From: &file})
	}
	slices.SortFunc(changes, func(a, b Change) int { return cmp.Compare(a.Files()[0].Path, b.Files()[0].Path) })
	return changes
}

// Arriving lists the files that the changes bring in.
func Arriving(changes []Change) (files []File) {
	for _, change := range changes {
		if change.To != nil {
			files = append(files, *change.To)
		}
	}
	return files
}
