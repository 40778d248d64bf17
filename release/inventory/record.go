package inventory

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"path"
	"strings"

	"oodrel/loader"
)

const (
	recordsDir     = "META-INF/maven/"
	recordName     = "pom.properties"
	maxRecordBytes = 64 << 10
)

// record is one pom.properties.
type record struct {
	name string
	loader.Identity
}

// isRecord also takes those below BOOT-INF/classes, or wherever a shading tool has moved them.
func isRecord(name string) bool {
	return strings.HasSuffix(name, "/"+recordName) && strings.Contains("/"+name, "/"+recordsDir)
}

// addRecord keeps a record that cannot be read, since its path still names the artifact.
func (c *Contents) addRecord(name string, open func() (*io.SectionReader, error)) {
	values, err := readProperties(open)
	if err != nil {
		c.problems = append(c.problems, fmt.Sprintf("its %s cannot be read: %v", name, err))
	}
	value := func(key string) string {
		text := strings.TrimSpace(values[key])
		return strings.ToValidUTF8(text[:min(len(text), maxNameBytes)], "")
	}
	_, below, _ := strings.Cut(name, recordsDir)
	group, artifact := path.Split(strings.TrimSuffix(strings.TrimSuffix(below, recordName), "/"))
	identity := loader.Identity{
		Group:    cmp.Or(value("groupId"), strings.ReplaceAll(strings.Trim(group, "/"), "/", ".")),
		Artifact: cmp.Or(value("artifactId"), artifact),
		Version:  value("version"),
	}
	if identity.Artifact != "" {
		c.records = append(c.records, record{name, identity})
	}
}

func readProperties(open func() (*io.SectionReader, error)) (map[string]string, error) {
	file, err := open()
	if err != nil {
		return nil, err
	}
	if file.Size() > maxRecordBytes {
		return nil, fmt.Errorf("it is %w: %d bytes, where %d are allowed", loader.ErrLimit, file.Size(), maxRecordBytes)
	}
	data, err := io.ReadAll(file)
	if err != nil {
		return nil, err
	}
	return loader.ParseProperties(bytes.TrimPrefix(data, []byte("\ufeff")))
}
