package release

import (
	"slices"

	"oodrel/loader"
)

// Entries returns what two builds of the same jar have in common. Any other file, and a jar whose
// stored copy is damaged, has only its digest to go by.
func (open Opener) Entries(file File) string {
	entries, err := open.digest(file, (*loader.Archive).EntriesDigest)
	if err != nil {
		return file.SHA256
	}
	return entries
}

// Keys are the names under which the journal remembers a file.
func (open Opener) Keys(file File) []string {
	return slices.Compact([]string{file.SHA256, open.Entries(file)})
}

// Same reports whether two files have the same bytes, or are jars with the same entries.
func (open Opener) Same(one, other File) bool {
	if one.SHA256 == other.SHA256 {
		return true
	}
	if one.Identity != other.Identity || open.Entries(one) != open.Entries(other) {
		return false
	}
	first, err := open.digest(one, (*loader.Archive).BytesDigest)
	second, otherErr := open.digest(other, (*loader.Archive).BytesDigest)
	return err == nil && otherErr == nil && first == second
}

func (open Opener) digest(file File, of func(*loader.Archive) (string, error)) (string, error) {
	if !loader.IsArchive(file.Path) {
		return file.SHA256, nil
	}
	opened, err := open(file)
	if err != nil {
		return "", err
	}
	defer opened.Close()
	archive, err := loader.OpenArchive(opened, file.Size)
	if err != nil {
		return "", err
	}
	return of(archive)
}

// Reusing returns the manifest with the other's jar wherever it has only been built again, and those jars.
func (m Manifest) Reusing(other Manifest, open Opener) (result Manifest, reused []File) {
	result = slices.Clone(m)
	for i, file := range m {
		if held, found := other.at(file.Path); found && held.SHA256 != file.SHA256 && open.Same(file, held) {
			result[i] = held
			reused = append(reused, held)
		}
	}
	// The parts of a boot jar join only with those of the same build.
	ofBootJar := func(f File) bool { return f.Nested() || f.BootJar != "" }
	if !slices.Equal(result.where(ofBootJar), other.where(ofBootJar)) {
		for i, file := range m {
			if ofBootJar(file) || ofBootJar(result[i]) {
				result[i] = file
			}
		}
		reused = slices.DeleteFunc(reused, ofBootJar)
	}
	return result, reused
}

// LeavingKeys lists the keys of the files that the other manifest lacks. Of one that is nil, nothing is known.
func (open Opener) LeavingKeys(files, staying Manifest) (keys []string) {
	if staying == nil {
		return nil
	}
	changes := Diff(files, staying)
	var coming []string
	for _, file := range Arriving(changes) {
		coming = append(coming, open.Entries(file))
	}
	for _, change := range changes {
		if change.From == nil || slices.ContainsFunc(staying, func(file File) bool { return file.SHA256 == change.From.SHA256 }) {
			continue
		}
		if own := open.Keys(*change.From); !slices.Contains(coming, own[len(own)-1]) {
			keys = append(keys, own...)
		}
	}
	return keys
}
