package gate

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"oodrel/internal/lazy"
	"oodrel/release"
	"oodrel/release/knowledge"
)

var (
	forbiddenResource = forbiddenTerm.hinting("move that file, or that part of it, to the domain or a business jar")
	// othersFile matches what is judged as a jar of its own, and the scripts and styles of third parties.
	othersFile = lazy.Regexp(`^BOOT-INF/|\.min\.(js|css)$|\.map$`)
	// escaped is how .properties and JSON files often spell Chinese.
	escaped = lazy.Regexp(`\\u[0-9a-fA-F]{4}`)
)

// forbiddenResources reads the names and the text of the platform's own files, in the jars that have changed.
func (r *review) forbiddenResources(c *classPath, jars []*jar) (problems []problem) {
	if len(r.ForbiddenTerms) == 0 || r.Level(Direction) == Off {
		return nil
	}
	for _, j := range jars {
		changed := slices.Contains(r.fresh, j) || slices.Contains(r.gone, j)
		own := c.ownsAny(j) || j.root == bootClasses || (len(j.packages) == 0 && !j.published)
		if j.layer != release.Platform || !changed || !own {
			continue
		}
		resources := j.resources()
		for _, name := range slices.Sorted(maps.Keys(resources)) {
			if othersFile().MatchString(name) || buildRecord().MatchString(name) || isLicence([]byte(name)) {
				continue
			}
			// Of a file that is too large or no text, there is only the name.
			data, _ := j.read(resources[name], knowledge.MaxBytes)
			source, _ := knowledge.Decode(data)
			problems = append(problems, termsIn(j, name, source, r.ForbiddenTerms)...)
		}
	}
	return problems
}

func termsIn(j *jar, name, source string, terms []string) (problems []problem) {
	source = escaped().ReplaceAllStringFunc(source, func(escape string) string {
		character, _ := strconv.Unquote(`"` + escape + `"`) // half of a surrogate pair is dropped
		return character
	})
	lines := strings.Split(name+"\n"+source, "\n")
	spaced := make([]string, len(lines))
	for i, line := range lines {
		spaced[i] = words(line)
	}
	for _, term := range terms {
		wanted, subject := words(term), name+" "+term
		switch at := slices.IndexFunc(spaced, func(line string) bool { return strings.Contains(line, wanted) }); {
		case at == 0:
			problems = append(problems, forbiddenResource.in(j, subject, "%s has the forbidden term %q in its name", name, term))
		case at > 0:
			problems = append(problems, forbiddenResource.in(j, subject, "%s has the forbidden term %q, in line %d", name, term, at))
		}
	}
	return problems
}
