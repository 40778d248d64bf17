package guardrail

import (
	"cmp"
	"encoding/xml"
	"io"
	"path"
	"slices"
	"strings"

	"oodrel/loader"
	"oodrel/release"
)

// Modules tells which jar of a release a source file goes into.
type Modules struct {
	Active release.Manifest
	// Read returns a file of the workspace, or nil if there is none.
	Read func(name string) ([]byte, error)

	jars map[string]*release.File
}

// Of returns the layer of a file, and the digest of its module's jar if the release has one.
// Of nested modules the lowest layer counts, so a pom that is added cannot take files out of it.
func (m *Modules) Of(name string) (layer release.Layer, jar string, err error) {
	layer = release.Biz
	lower := func(other release.Layer) {
		if isBelow(other, layer) {
			layer = other
		}
	}
	if top, _, inside := strings.Cut(name, "/"); inside && slices.Contains(release.Layers(), release.Layer(top)) {
		lower(release.Layer(top))
	}
	for dir := name; dir != "."; {
		dir = path.Dir(dir)
		file, err := m.jarOf(dir)
		if err != nil {
			return "", "", err
		}
		if file != nil {
			lower(file.Layer())
			jar = cmp.Or(jar, file.SHA256)
		}
	}
	return layer, jar, nil
}

func isBelow(a, b release.Layer) bool {
	return slices.Index(release.Layers(), a) < slices.Index(release.Layers(), b)
}

func (m *Modules) jarOf(dir string) (*release.File, error) {
	if file, known := m.jars[dir]; known {
		return file, nil
	}
	identities, err := m.identify(dir)
	var lowest *release.File
	for _, identity := range identities {
		if file := Counterpart(m.Active, release.File{Identity: identity}); file != nil && (lowest == nil || isBelow(file.Layer(), lowest.Layer())) {
			lowest = file
		}
	}
	if m.jars == nil {
		m.jars = map[string]*release.File{}
	}
	m.jars[dir] = lowest
	return lowest, err
}

// Counterpart finds the released jar that another would replace.
func Counterpart(active release.Manifest, jar release.File) (found *release.File) {
	for i, file := range active {
		if jar.Artifact != "" && file.Same(jar.Identity) && (found == nil || file.Variant(file.Name()) == jar.Variant(jar.Name())) {
			found = &active[i]
		}
	}
	return found
}

// identify names a module by its pom, and under Gradle by its directory.
func (m *Modules) identify(dir string) (identities []loader.Identity, err error) {
	for _, name := range []string{"pom.xml", "build.gradle", "build.gradle.kts"} {
		data, err := m.Read(path.Join(dir, name))
		switch {
		case err != nil:
			return nil, err
		case data != nil && name == "pom.xml":
			identities = append(identities, identityOf(data))
		case data != nil:
			identities = append(identities, loader.Identity{Artifact: path.Base(dir)})
		}
	}
	return identities, nil
}

// identityOf takes what it can from a pom that is in the middle of being edited.
func identityOf(data []byte) loader.Identity {
	var pom struct {
		Group       string `xml:"groupId"`
		ParentGroup string `xml:"parent>groupId"`
		Artifact    string `xml:"artifactId"`
	}
	decoder := xml.NewDecoder(strings.NewReader(strings.ToValidUTF8(string(data), "")))
	decoder.Strict, decoder.CharsetReader = false, func(_ string, input io.Reader) (io.Reader, error) { return input, nil } // coordinates are ASCII
	_ = decoder.Decode(&pom)
	group := strings.TrimSpace(cmp.Or(pom.Group, pom.ParentGroup))
	if strings.Contains(group, "${") {
		group = ""
	}
	return loader.Identity{Group: group, Artifact: strings.TrimSpace(pom.Artifact)}
}
