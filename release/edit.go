package release

import (
	"slices"
	"strings"

	"oodrel/internal/codes"
	"oodrel/internal/fault"
)

// Edit is what one team changes in a release.
type Edit struct {
	// Tree takes the place of all files if Whole is set, and of the platform's if NewPlatform is.
	Tree               []File
	Whole, NewPlatform bool
	// BootJar is set if Tree holds the parts of one. They take the place of an earlier one's, or else of the application jar.
	BootJar bool `json:",omitempty"`
	// Shipped holds configuration. The base's other configuration stays, even under a whole tree, unless Bare is set.
	Shipped []File `json:",omitempty"`
	Bare    bool   `json:"-"`
	// Put holds jars at the place they would have if they were new.
	Put []File
	// Remove holds names as Manifest.Named takes them.
	Remove []string
	// AppName is the application jar's configured file name. It is no part of what a caller asks for.
	AppName string `json:"-"`
}

// Apply returns the manifest with the edit made. A new jar takes the place of the one with its
// identity, because with both present the older name would often win on the class path.
func (m Manifest) Apply(edit Edit, open Opener) (Manifest, error) {
	kept := Manifest(slices.Concat(m.where(edit.keeps), edit.Tree, edit.Shipped))
	if edit.Whole || edit.NewPlatform || edit.BootJar || len(edit.Shipped) > 0 {
		var err error
		if kept, err = NewManifest(kept); err != nil {
			return nil, err
		}
	}
	if slices.ContainsFunc(edit.Tree, func(f File) bool { return f.Nested() || f.BootJar != "" }) {
		if err := open.checkParts(kept); err != nil {
			return nil, err
		}
	}
	named := slices.Clone(kept)
	drop := func(gone File) { kept = slices.DeleteFunc(kept, func(f File) bool { return f.Path == gone.Path }) }
	for _, name := range edit.Remove {
		if len(named.Named(name)) == 0 && (edit.Whole || (edit.NewPlatform && len(m.Named(name)) > 0)) {
			continue // it only owns up to what the tree leaves out
		}
		removed, err := named.removedBy(name)
		if err != nil {
			return nil, err
		}
		for _, gone := range removed {
			if gone.Nested() {
				return nil, changesOnlyWhole(gone)
			}
			drop(gone)
		}
	}
	nested := kept.where(File.Nested)
	kept = slices.DeleteFunc(kept, File.Nested)
	var added []File
	replace := replacing{edit, open}
	for i, jar := range edit.Put {
		for _, earlier := range edit.Put[:i] {
			if err := replace.checkSentOnce(jar, earlier, named); err != nil {
				return nil, err
			}
		}
		old, err := replace.replacedBy(jar, kept)
		if err != nil {
			return nil, err
		}
		sent := jar
		if len(old) == 1 {
			jar.Path = placeOf(jar, old[0])
		}
		if sameName, taken := kept.at(jar.Path); taken && !slices.Contains(old, sameName) {
			old = append(old, sameName)
		}
		if err := replace.checkKeepsCode(sent, old); err != nil {
			return nil, err
		}
		if jar.Path == AppJar && named.BootJar() != "" {
			return nil, fault.New(codes.PartOfBootJar, "%s would replace a boot jar", sent.Name()).WithHint("send it with --boot-jar, or a whole tree with --dir")
		}
		for _, file := range old {
			drop(file)
		}
		added = append(added, jar)
	}
	return NewManifest(slices.Concat(kept, nested, added))
}

// SentAlone lists the files that the sender has picked one by one.
func (e Edit) SentAlone() []File {
	bootJar := Manifest(e.Tree).where(func(f File) bool { return e.BootJar && f.Path == AppJar })
	return slices.Concat(e.Put, e.Shipped, bootJar)
}

// keeps reports a file of the base that the edit's tree and configuration leave in place.
func (e Edit) keeps(file File) bool {
	switch {
	case file.Shipped():
		return !e.Bare && !slices.ContainsFunc(slices.Concat(e.Tree, e.Shipped), func(sent File) bool { return sent.Path == file.Path })
	case e.Whole:
		return false
	case e.BootJar:
		return file.Path != AppJar && !file.Nested()
	}
	return file.Layer() != Platform || !e.NewPlatform
}

// removedBy lets only a directory stand for several files.
func (m Manifest) removedBy(name string) ([]File, error) {
	if found := m.Named(name); len(found) > 0 && strings.HasSuffix(name, "/") {
		return found, nil
	}
	file, err := m.one(name)
	return []File{file}, err
}

func (m Manifest) one(name string) (File, error) {
	found := m.Named(name)
	switch len(found) {
	case 0:
		return File{}, noSuchJar(name)
	case 1:
		return found[0], nil
	}
	return File{}, fault.New(codes.AmbiguousJar, "%q could be any of %s", name, pathList(found)).WithExit(fault.Usage).
		WithHint("give the whole path")
}

func noSuchJar(name string) error {
	return fault.New(codes.NoSuchJar, "the release has no jar %.300q", name).
		WithHint("`oodrel show ID` lists its jars; give a file name, an artifact or group:artifact")
}
