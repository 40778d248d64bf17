package loader

import (
	"oodrel/internal/text"
)

const maxPOMBytes = 1 << 20

// Dependencies tells for each artifact in a POM whether it is needed at run time. A POM that cannot be read has none.
func (a *Archive) Dependencies(pom Member) (needed map[string]bool) {
	var project struct {
		Dependencies []struct {
			Artifact string `xml:"artifactId"`
			Scope    string `xml:"scope"`
			Optional string `xml:"optional"`
		} `xml:"dependencies>dependency"`
	}
	data, err := a.Read(pom, maxPOMBytes)
	if err != nil || text.XML(data).Decode(&project) != nil {
		return nil
	}
	needed = map[string]bool{}
	for _, dependency := range project.Dependencies {
		shipped := dependency.Scope == "" || dependency.Scope == "compile" || dependency.Scope == "runtime"
		needed[dependency.Artifact] = needed[dependency.Artifact] || (shipped && dependency.Optional != "true")
	}
	return needed
}
