package inventory

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"oodrel/internal/lazy"
	"oodrel/internal/mavenversion"
	"oodrel/internal/text"
)

var (
	endsInVersion = lazy.Regexp(`[: ]\d+\.\d[^:]*$`)
	groupLike     = lazy.Regexp(`^[a-z]+\.[a-z]`)
	wildVersion   = lazy.Regexp(`(?i)\.x\b`)
)

// Query picks components. Where it cannot tell, it matches.
type Query struct {
	// Either word, or group and artifact, are set; in lower case.
	word, group, artifact string
	versions              *mavenversion.Constraint
}

// ParseQuery reads a word, group:artifact or group:artifact:version, and comparisons such as ">=2.0 <2.17.1", which may be "".
// It refuses what is bound to match nothing, since that would pass for an all-clear.
func ParseQuery(name, versions string) (Query, error) {
	parts := strings.Split(strings.ToLower(name), ":")
	for i := range parts {
		parts[i] = strings.TrimSpace(parts[i])
	}
	switch {
	case !text.IsPlain(name, maxNameBytes), len(parts) > 3, slices.Contains(parts, ""):
		return Query{}, fmt.Errorf("%.80q is neither a word nor group:artifact", name)
	case strings.ContainsAny(name, "*?,/\n"):
		return Query{}, fmt.Errorf("%.80q is a pattern, a list or a path; a word matches any part of a name", name)
	case strings.ContainsAny(name, "<>=!@"), len(parts) < 3 && !IsArchive(name) && endsInVersion().MatchString(name):
		return Query{}, fmt.Errorf("%.80q holds a version, which is given apart", name)
	case len(parts) == 3 && versions != "":
		return Query{}, errors.New("the version is given twice")
	case len(parts) == 3:
		versions = parts[2]
	}
	if wildVersion().MatchString(versions) {
		return Query{}, fmt.Errorf("%.80q is a pattern; a range is written with comparisons", versions)
	}
	query := Query{word: parts[0]}
	if len(parts) > 1 {
		query = Query{group: parts[0], artifact: parts[1]}
	}
	if versions == "" {
		return query, nil
	}
	constraint, err := mavenversion.ParseSpaced(versions)
	query.versions = &constraint
	return query, err
}

// NeedsGroups reports a word such as org.springframework, which finds only jars that say what their group is.
func (q Query) NeedsGroups() bool { return groupLike().MatchString(q.word) && !IsArchive(q.word) }

// Matches lets an unknown group fit any, and a version that has no order pass any comparison.
func (q Query) Matches(c Component) bool {
	if c.Artifact == "" || !q.names(c) {
		return false
	}
	if q.versions == nil {
		return true
	}
	version, err := mavenversion.Parse(c.Version)
	return err != nil || q.versions.Allows(version)
}

func (q Query) names(c Component) bool {
	if q.word == "" {
		return strings.EqualFold(c.Artifact, q.artifact) && (c.Group == "" || strings.EqualFold(c.Group, q.group))
	}
	names := []string{c.Group, c.Artifact + ".jar", c.Artifact + "-" + c.Version + ".jar"} // so a file's name also finds its shaded and renamed copies
	if !c.Shaded {
		names = append(names, path.Base(c.Path))
	}
	return slices.ContainsFunc(names, func(name string) bool { return strings.Contains(strings.ToLower(name), q.word) })
}
