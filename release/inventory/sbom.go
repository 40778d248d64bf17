package inventory

import (
	"bytes"
	"fmt"
	"path"
	"strings"
	"time"

	cdx "github.com/CycloneDX/cyclonedx-go"
	"github.com/google/uuid"
	"github.com/package-url/packageurl-go"

	"oodrel/release"
)

// SBOM writes a release's archives as CycloneDX 1.6. Nothing in it depends on when, or by which version of oodrel, it is written.
func SBOM(app string, info release.Info, archives []Component) ([]byte, error) {
	w := sbomWriter{refs: map[string]bool{}}
	subject := cdx.Component{BOMRef: w.ref(app + "@" + info.ID), Type: cdx.ComponentTypeApplication, Name: app, Version: info.ID}
	created := info.Created.UTC().Format(time.RFC3339)
	bom := cdx.BOM{
		JSONSchema: "http://cyclonedx.org/schema/bom-1.6.schema.json", BOMFormat: cdx.BOMFormat, SpecVersion: cdx.SpecVersion1_6, Version: 1,
		SerialNumber: uuid.NewSHA1(uuid.NameSpaceURL, fmt.Appendf(nil, "oodrel:%s/%s/%s", subject.BOMRef, created, info.Content)).URN(),
		Metadata: &cdx.Metadata{
			Timestamp: created, Component: &subject,
			Tools: &cdx.ToolsChoice{Components: &[]cdx.Component{{Type: cdx.ComponentTypeApplication, Name: "oodrel"}}},
		},
		Components: w.components(archives),
	}
	if len(w.problems) > 0 {
		bom.Metadata.Properties = &w.problems
		bom.Compositions = &[]cdx.Composition{{Aggregate: cdx.CompositionAggregateIncomplete, Assemblies: &w.incomplete}}
	}
	var out bytes.Buffer
	err := cdx.NewBOMEncoder(&out, cdx.BOMFileFormatJSON).Encode(&bom)
	return out.Bytes(), err
}

type sbomWriter struct {
	refs       map[string]bool
	problems   []cdx.Property
	incomplete []cdx.BOMReference
}

// ref makes a name unique: a zip may have two entries of one name.
func (w *sbomWriter) ref(name string) string {
	if w.refs[name] {
		return w.ref(fmt.Sprintf("%s~%d", name, len(w.refs)))
	}
	w.refs[name] = true
	return name
}

func (w *sbomWriter) components(parts []Component) *[]cdx.Component {
	if len(parts) == 0 {
		return nil
	}
	list := make([]cdx.Component, len(parts))
	for i, part := range parts {
		list[i] = w.component(part)
	}
	return &list
}

func (w *sbomWriter) component(c Component) cdx.Component {
	out := cdx.Component{
		Type: cdx.ComponentTypeLibrary, Group: c.Group, Name: c.Artifact, Version: c.Version, PackageURL: purl(c),
		Evidence: &cdx.Evidence{Occurrences: &[]cdx.EvidenceOccurrence{{Location: c.Path}}},
	}
	if c.Shaded {
		out.BOMRef = w.ref(c.Path + "#" + c.String())
		out.Properties = &[]cdx.Property{{Name: "oodrel:shaded", Value: "true"}}
		return out
	}
	out.BOMRef = w.ref(c.Path)
	if c.SHA256 != "" {
		out.Hashes = &[]cdx.Hash{{Algorithm: cdx.HashAlgoSHA256, Value: c.SHA256}}
	}
	for _, problem := range c.Problems {
		w.problems = append(w.problems, cdx.Property{Name: "oodrel:not-searched", Value: c.Path + ": " + problem})
	}
	if len(c.Problems) > 0 {
		w.incomplete = append(w.incomplete, cdx.BOMReference(out.BOMRef))
	}
	out.Components = w.components(c.Parts)
	return out
}

// purl is "" without a group: a guessed one would send a scanner to another artifact.
func purl(c Component) string {
	if c.Group == "" {
		return ""
	}
	qualifiers := map[string]string{}
	name := path.Base(c.Path)
	if classifier := c.Variant(name); classifier != "" && !c.Shaded {
		qualifiers["classifier"] = classifier
	}
	if kind := strings.ToLower(strings.TrimPrefix(path.Ext(name), ".")); kind != "jar" && !c.Shaded {
		qualifiers["type"] = kind
	}
	return packageurl.NewPackageURL(packageurl.TypeMaven, c.Group, c.Artifact, c.Version, packageurl.QualifiersFromMap(qualifiers), "").ToString()
}
