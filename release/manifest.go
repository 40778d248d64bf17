package release

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"oodrel/internal/codes"
	"oodrel/internal/digest"
	"oodrel/internal/fault"
	"oodrel/loader"
)

// File is one file of a release.
type File struct {
	Path   string `json:"path"`
	SHA256 string `json:"sha256"`
	Size   int64  `json:"size"`
	loader.Identity
	BootJar string `json:"boot_jar,omitempty" jsonschema:"the digest of the jar that this file and those below nested/ join to"`
}

// Name is the file's name without its directory.
func (f File) Name() string { return path.Base(f.Path) }

// Layer is the layer that the file belongs to.
func (f File) Layer() Layer { return LayerOf(f.Path) }

// sameArtifact is never true of files that are not archives.
func (f File) sameArtifact(other File) bool {
	return f.Artifact != "" && f.Same(other.Identity)
}

// sameVariant also tells classifiers apart, such as the native jars of one library.
func (f File) sameVariant(other File) bool {
	return f.sameArtifact(other) && f.Variant(f.Name()) == other.Variant(other.Name())
}

// Manifest lists a release's files, sorted by path. Nobody changes one after it is made.
type Manifest []File

// NewManifest checks that the files can form one tree.
func NewManifest(files []File) (Manifest, error) {
	manifest := Manifest(slices.SortedFunc(slices.Values(files), func(a, b File) int { return cmp.Compare(a.Path, b.Path) }))
	for i, file := range manifest {
		if err := CheckPath(file.Path); err != nil {
			return nil, err
		}
		if i > 0 && manifest[i-1].Path == file.Path {
			return nil, fault.New(codes.DuplicateFile, "%s is named twice", file.Path).WithHint("send each file once")
		}
		for _, dir := range parentDirs(file.Path) {
			if _, taken := manifest.at(dir); taken {
				return nil, badName(dir, "is both a file and a directory")
			}
		}
	}
	if _, ok := manifest.at(AppJar); !ok {
		return nil, fault.New(codes.NoApplicationJar, "the release has no application jar").
			WithHint("the first release is the whole application: `oodrel prepare v1 --boot-jar JAR`, or `--dir TREE` with the application jar and lib/")
	}
	return manifest, nil
}

func (m Manifest) at(treePath string) (File, bool) {
	i, ok := slices.BinarySearchFunc(m, treePath, func(f File, p string) int { return cmp.Compare(f.Path, p) })
	if !ok {
		return File{}, false
	}
	return m[i], true
}

// Content is one digest of all paths and bytes. Two releases with the same content are the same.
func (m Manifest) Content() string {
	var text []byte
	for _, file := range m {
		text = append(append(append(append(text, file.SHA256...), ' '), file.Path...), '\n')
	}
	return digest.Bytes(text)
}

// Named returns the files that a person means by name: a path, a file name, an artifact, or
// group:artifact. The most exact kind of match wins.
func (m Manifest) Named(name string) []File {
	group, artifact, qualified := strings.Cut(name, ":")
	for _, matches := range []func(File) bool{
		func(f File) bool { return f.Path == name || f.Path == ShippedDir+name },
		func(f File) bool { return strings.HasSuffix(name, "/") && strings.HasPrefix(f.Path, name) },
		func(f File) bool { return f.Name() == name },
		func(f File) bool { return qualified && f.Group == group && f.Artifact == artifact },
		func(f File) bool { return f.Artifact != "" && f.Artifact == name },
		func(f File) bool {
			return f.Artifact != "" && (f.Artifact+".jar" == name || loader.NameIdentity(f.Name()).Artifact == name)
		},
	} {
		if found := m.where(matches); len(found) > 0 {
			return found
		}
	}
	return nil
}

func (m Manifest) where(matches func(File) bool) []File {
	var found []File
	for _, file := range m {
		if matches(file) {
			found = append(found, file)
		}
	}
	return found
}

func pathList(files []File) string {
	paths := make([]string, len(files))
	for i, file := range files {
		paths[i] = file.Path
	}
	return strings.Join(paths, ", ")
}
