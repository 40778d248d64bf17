package gate

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"

	"oodrel/internal/codes"
	"oodrel/internal/fault"
	"oodrel/loader"
	"oodrel/loader/classfile"
	"oodrel/release"
)

// Survey is the class path of one release, as the rule `direction` sees it. Class names have slashes.
type Survey struct {
	MainClass string
	// OwnPackages each end in a slash. Unless they are Configured, they are the main class's organisation.
	OwnPackages []string
	Configured  bool
	// Jars begins with the application's.
	Jars []*Surveyed
}

// Surveyed is one jar, or BOOT-INF/classes.
type Surveyed struct {
	Path  string
	Layer release.Layer
	loader.Identity
	// Application is set for the application's jar and its BOOT-INF/classes, and BootClasses for the latter.
	Application, BootClasses bool
	// Published is set if it looks like a library, and OfTeam if it lies above the platform and is a team's.
	Published, OfTeam bool
	Packages          []string
	// Classes are read only of the application, and where the gate would judge some of them.
	Classes []SurveyedClass
}

// SurveyedClass is a class with what it refers to.
type SurveyedClass struct {
	Name string
	// Own is set if the gate holds it to every rule.
	Own bool
	// References has each class of another name once.
	References []Reference
}

// Reference is the first use of a class.
type Reference struct {
	Class string
	// In has no name for a supertype, an annotation or a generic type.
	In        classfile.Member
	Supertype bool
	// Holder is the jar that has the class, or nil.
	Holder *Surveyed
}

// Survey reads the target. It fails on a jar or an own class that it cannot read, since that may refer to anything.
func (g *Gate) Survey(in Input) (Survey, error) {
	r := g.begin(in)
	defer r.system.files.close()
	c := r.target
	survey := Survey{OwnPackages: c.ownPackages.prefixes, Configured: c.ownPackages.configured}
	survey.MainClass = slashed(strings.TrimSpace(cmp.Or(c.application.attributes[startClass], c.application.attributes[mainClass])))
	jars := filter(c.jars, func(j *jar) bool { return j.loose == "" })
	surveyed := map[*jar]*Surveyed{}
	for _, j := range jars {
		surveyed[j] = &Surveyed{
			Path: j.path, Layer: j.layer, Identity: j.Identity, Application: j == c.application || j.root == bootClasses,
			BootClasses: j.root == bootClasses, Published: j.published, OfTeam: c.ofTeam(j), Packages: slices.Sorted(maps.Keys(j.packages)),
		}
		survey.Jars = append(survey.Jars, surveyed[j])
	}
	var problems []problem
	for _, j := range filter(jars, func(j *jar) bool { return j.layer != release.Platform || surveyed[j].Application || c.ownsAny(j) }) {
		c.parseAll(j, c.classesOf(j), func(read *class) {
			own := c.owns(j, read.Name)
			switch {
			case read.err == nil:
				surveyed[j].Classes = append(surveyed[j].Classes, SurveyedClass{read.Name, own, c.referencesOf(read, surveyed)})
			case c.ownPackages.names(read.Name) && !errors.Is(read.err, errMisplaced):
				problems = append(problems, malformed(read, own)...)
			}
		})
	}
	problems = append(problems, c.unreadable()...)
	if len(problems) > 0 {
		return Survey{}, fault.New(codes.BadJar, "%s: %s", problems[0].jar.path, problems[0].message).
			WithHint("check it with `unzip -t`, then build or download it again")
	}
	return survey, nil
}

func (c *classPath) referencesOf(read *class, surveyed map[*jar]*Surveyed) (references []Reference) {
	if read.neverRuns() {
		return nil
	}
	seen := map[string]bool{read.Name: true}
	for name, in := range read.References() {
		if seen[name] || strings.HasPrefix(name, "java/") {
			continue
		}
		seen[name] = true
		// The copies let go of the class file.
		in.Name, in.Descriptor = strings.Clone(in.Name), strings.Clone(in.Descriptor)
		reference := Reference{Class: strings.Clone(name), In: in, Supertype: slices.Contains(read.Supertypes(), name)}
		holders := c.holders(name)
		if slices.Contains(holders, read.jar) {
			reference.Holder = surveyed[read.jar]
		} else if len(holders) > 0 {
			reference.Holder = surveyed[holders[0]]
		}
		references = append(references, reference)
	}
	return references
}
