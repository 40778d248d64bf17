package gate

import (
	"bytes"
	"errors"
	"strings"

	"oodrel/internal/lazy"
	"oodrel/internal/mavenversion"
	"oodrel/loader"
)

var requirementSyntax = lazy.Regexp(`(?s)^(?:([\pL\pN_.-]+):)?([\pL\pN_][\pL\pN_.+-]*)\s*(.*)$`)

var lastIsRequires = lazy.Regexp(`(?i)(^|[\r\n])oodrel-requires:[^\r\n]*((\r\n?|\n) [^\r\n]*)*$`)

func endsInRequires(archive *loader.Archive, manifest loader.Member) bool {
	const maxHandWritten = 8 << 10 // tools end their lines
	data, err := archive.Read(manifest, maxHandWritten)
	return err == nil && !bytes.HasSuffix(data, []byte("\n")) && lastIsRequires().Match(data)
}

// parseRequirement reads "finance-domain >= 2.1, < 3". The constraint is nil if any version will do.
func parseRequirement(text string) (loader.Identity, *mavenversion.Constraint, error) {
	match := requirementSyntax().FindStringSubmatch(text)
	if match == nil {
		return loader.Identity{}, nil, errors.New("it does not start with an artifact")
	}
	wanted := loader.Identity{Group: match[1], Artifact: match[2]}
	if match[3] == "" {
		return wanted, nil, nil
	}
	constraint, err := mavenversion.ParseConstraint(match[3])
	return wanted, &constraint, err
}

func (c *classPath) unmetRequirements() (problems []problem) {
	for _, j := range c.jars {
		if j.requiresCut && !j.foreign {
			problems = append(problems, cutRequirement.in(j, j.Artifact,
				"Oodrel-Requires is ignored, because the last line of its manifest has no line ending").doubted())
		}
		for text := range strings.SplitSeq(j.attributes[requires], ";") {
			text = strings.TrimSpace(text)
			if text != "" && !j.foreign {
				problems = append(problems, c.require(j, text)...)
			}
		}
	}
	return problems
}

func (c *classPath) require(j *jar, text string) []problem {
	subject := j.Artifact + " " + text
	wanted, constraint, err := parseRequirement(text)
	if err != nil {
		return []problem{badRequirement.in(j, subject, "its requirement %q cannot be read: %v", text, err)}
	}
	providers := filter(c.jars, func(other *jar) bool { return wanted.Same(other.Identity) })
	if len(providers) == 0 {
		return []problem{unmet.in(j, subject, "it requires %s, which the release does not have", text)}
	}
	if constraint == nil {
		return nil
	}
	provider := providers[0]
	version, err := mavenversion.Parse(provider.Version)
	switch {
	case err != nil:
		return []problem{unmet.in(j, subject, "it requires %s, and %s has no version that could be compared", text, provider.path).doubted()}
	case !constraint.Allows(version):
		return []problem{unmet.in(j, subject, "it requires %s, and %s is %s", text, provider.path, version)}
	}
	return nil
}
