package loader

import (
	"fmt"
	"slices"
	"strings"
)

const (
	manifestName = "META-INF/MANIFEST.MF"
	// A JVM refuses a manifest or a line that is longer. The line's ending counts.
	maxManifestBytes = 16_000_000
	maxManifestLine  = 512
	maxAttributeName = 70
)

// manifest holds the main attributes that bear on loading, under their names in lower case.
type manifest map[string]string

func bearsOnLoading(name string) bool {
	switch name {
	case "class-path", "main-class", "spring-boot-classpath-index", "loader-path", "loader-home",
		"loader-config-name", "loader-config-location", "loader-system", "loader-classloader",
		"start-class", "loader-args":
		return true
	}
	return slices.Contains(onlyWithJar, name)
}

// parseManifest accepts what java.util.jar.Manifest accepts. Like it, it ignores a last line
// that has no line ending.
func parseManifest(data []byte) (manifest, error) { return parseAttributes(data, bearsOnLoading) }

func parseAttributes(data []byte, wanted func(name string) bool) (manifest, error) {
	attributes := manifest{}
	inMain, inSection, inAttribute := true, true, false
	var name string
	var value strings.Builder
	for text, number := string(data), 1; ; number++ {
		line, rest, ended := cutLine(text)
		if len(line) >= maxManifestLine {
			return nil, fmt.Errorf("line %d is longer than %d bytes", number, maxManifestLine-1)
		}
		if !ended {
			return attributes, nil
		}
		text = rest
		switch {
		case line == "":
			inMain, inSection, inAttribute = false, false, false
			continue
		case line[0] == ' ' && !inAttribute:
			return nil, fmt.Errorf("line %d starts with a space but continues nothing", number)
		case line[0] == ' ':
			line = line[1:]
		default:
			var ok bool
			name, line, ok = strings.Cut(line, ": ")
			if !ok || strings.Contains(name, ":") {
				return nil, fmt.Errorf(`line %d is not of the form "Name: value"`, number)
			}
			if !inSection && !strings.EqualFold(name, "Name") {
				return nil, fmt.Errorf(`line %d follows a blank line but does not start with "Name: "`, number)
			}
			inSection, inAttribute = true, true
			value.Reset()
		}
		if inMain {
			value.WriteString(line)
		}
		if strings.HasPrefix(text, " ") {
			continue
		}
		if strings.HasPrefix(name, "\uFEFF") {
			return nil, fmt.Errorf("line %d ends an attribute whose name starts with a byte order mark (BOM)", number)
		}
		if !validAttributeName(name) {
			return nil, fmt.Errorf("line %d ends an attribute with the invalid name %q", number, name)
		}
		if inMain && wanted(strings.ToLower(name)) {
			// The name is cloned so that the cache does not keep the whole text alive.
			attributes[strings.Clone(strings.ToLower(name))] = value.String()
		}
	}
}

func validAttributeName(name string) bool {
	return name != "" && len(name) <= maxAttributeName && !strings.ContainsFunc(name, func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && r != '-' && r != '_'
	})
}
