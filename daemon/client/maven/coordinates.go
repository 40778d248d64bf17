package maven

import (
	"regexp"
	"slices"
	"strings"

	"oodrel/internal/codes"
	"oodrel/internal/fault"
)

// Coordinates name one jar. Parse lets through nothing that has a meaning in XML, in a path or to Maven's ${...}.
type Coordinates struct{ group, artifact, version, classifier string }

var (
	plainPart = regexp.MustCompile(`^\w[\w+-]*(\.[\w+-]+)*$`)
	moving    = regexp.MustCompile(`^(LATEST|RELEASE|latest\..*|[\[\](].*|.*\+)$`)
)

const maxCoordinatesBytes = 240

// IsCoordinates tells what is meant as coordinates, valid or not, from a path.
func IsCoordinates(word string) bool {
	return strings.Contains(word, ":") && !strings.ContainsAny(word, `/\`) && !strings.HasSuffix(word, ".jar")
}

// Parse reads group:artifact:version[:classifier].
func Parse(word string) (Coordinates, error) {
	parts := strings.Split(word, ":")
	var problem string
	switch {
	case len(word) > maxCoordinatesBytes:
		problem = "is too long"
	case len(parts) > 3 && slices.Contains([]string{"jar", "war", "pom", "zip"}, parts[2]):
		problem = "has a packaging in place of the version"
	case len(parts) < 3 || len(parts) > 4:
		problem = "does not have three or four parts"
	case moving.MatchString(parts[2]):
		problem = "does not name one version"
	case slices.ContainsFunc(parts, func(part string) bool { return !plainPart.MatchString(part) }):
		problem = "has a part that is not letters, digits and _+- with single dots between"
	default:
		parts = append(parts, "")
		return Coordinates{parts[0], parts[1], parts[2], parts[3]}, nil
	}
	return Coordinates{}, fault.New(codes.BadCoordinates, "there is no file %.240q, and as Maven coordinates it %s", word, problem).
		WithHint("write group:artifact:version[:classifier], in Gradle's order, such as com.acme:tax:1.1.0; ranges and LATEST are not taken")
}

func (c Coordinates) String() string {
	return strings.TrimSuffix(strings.Join([]string{c.group, c.artifact, c.version, c.classifier}, ":"), ":")
}

// fileName is the one that the jar's build gave it, also for a snapshot.
func (c Coordinates) fileName() string {
	if c.classifier == "" {
		return c.artifact + "-" + c.version + ".jar"
	}
	return c.artifact + "-" + c.version + "-" + c.classifier + ".jar"
}
