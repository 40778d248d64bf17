package selfcheck

import (
	"errors"
	"fmt"
	"path"
	"regexp"
	"strings"

	"oodrel/internal/lazy"
	"oodrel/internal/mavenversion"
	"oodrel/loader"
)

// Expectation is one item of an expect list.
type Expectation struct {
	text string
	// Either fileName or identity is set.
	fileName   string
	identity   loader.Identity
	constraint *mavenversion.Constraint
}

// String returns the item as it was written.
func (e Expectation) String() string { return e.text }

var identityPart = lazy.Regexp(`^[\pL\pN_][\pL\pN_.+-]*$`)

// ParseExpect reads a comma-separated list whose items are a file name that ends in .jar or .zip,
// taken literally; [group:]artifact; either of them followed by comparisons, as in "tax >=2.1 <3";
// or group:artifact:version. Empty items are passed over.
func ParseExpect(text string) ([]Expectation, error) {
	var list []Expectation
	for item := range strings.SplitSeq(text, ",") {
		item = strings.TrimSpace(item)
		if item == "" {
			continue
		}
		expectation, err := parseExpectation(item)
		if err != nil {
			return nil, fmt.Errorf("cannot read the expected jar %q: %w", item, err)
		}
		list = append(list, expectation)
	}
	return list, nil
}

func parseExpectation(item string) (Expectation, error) {
	e := Expectation{text: item}
	name, comparisons := item, ""
	if operator := strings.IndexAny(item, "<>=!"); operator >= 0 && !loader.IsArchive(item) {
		name, comparisons = strings.TrimSpace(item[:operator]), item[operator:]
	}
	switch parts := strings.Split(name, ":"); {
	case name == "":
		return e, errors.New(`it names no jar; commas part jars, so join comparisons with a space, as in "tax >=2.1 <3"`)
	case loader.IsArchive(name):
		e.fileName = name
	case len(parts) > 3, !allMatch(identityPart(), parts):
		return e, errors.New("write a file name that ends in .jar, an artifact, group:artifact or group:artifact:version")
	case len(parts) == 3 && comparisons != "":
		return e, errors.New("give either a version or comparisons")
	case len(parts) == 3:
		e.identity, comparisons = loader.Identity{Group: parts[0], Artifact: parts[1]}, "="+parts[2]
	case len(parts) == 2 && parts[1][0] >= '0' && parts[1][0] <= '9' && strings.Contains(parts[1], "."):
		return e, fmt.Errorf("for a version, write %s=%s", parts[0], parts[1])
	case len(parts) == 2:
		e.identity = loader.Identity{Group: parts[0], Artifact: parts[1]}
	default:
		e.identity = loader.Identity{Artifact: name}
	}
	if comparisons == "" {
		return e, nil
	}
	constraint, err := mavenversion.ParseSpaced(comparisons)
	e.constraint = &constraint
	return e, err
}

func allMatch(pattern *regexp.Regexp, texts []string) bool {
	for _, text := range texts {
		if !pattern.MatchString(text) {
			return false
		}
	}
	return true
}

// names reports whether the expectation is about this archive, in whatever version.
func (e Expectation) names(archivePath string, identity loader.Identity) bool {
	// The items of a list are trimmed, so the spaces that a file name begins with cannot count.
	name := strings.TrimSpace(path.Base(archivePath))
	if e.fileName != "" {
		return name == e.fileName || strings.HasSuffix(archivePath, "/"+strings.TrimPrefix(e.fileName, "/"))
	}
	return e.identity.Same(identity) || e.identity.Group == "" && name == e.identity.Artifact+path.Ext(name)
}

// allows refuses a version that is unknown or unreadable wherever one is asked for.
func (e Expectation) allows(version string) bool {
	if e.constraint == nil {
		return true
	}
	parsed, err := mavenversion.Parse(version)
	return err == nil && e.constraint.Allows(parsed)
}
