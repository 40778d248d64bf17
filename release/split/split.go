// Package split proposes the layers of an application from the references in its bytecode.
// Once the references that it names are gone, its proposal passes the gate's rule `direction`.
package split

import (
	"oodrel/internal/codes"
	"oodrel/internal/fault"
	"oodrel/release"
	"oodrel/release/gate"
)

const (
	// fewReferences is the most that a team is asked to remove for the sake of one business jar.
	fewReferences = 5
	maxUnits      = 2000
	maxWrong      = 1000
)

// Proposal is where each part of an application would go.
type Proposal struct {
	MainClass   string   `json:"main_class"`
	OwnPackages []string `json:"own_packages"`
	// Useful is false if the layers would not let a feature ship alone. Summary then says why.
	Useful  bool   `json:"useful"`
	Summary string `json:"summary"`
	// Layered is set if the application has jars in lib/domain or lib/biz already.
	Layered bool `json:"layered"`
	// Libraries counts the third parties' jars, which are platform. Parts has only those that would move.
	Libraries    int              `json:"libraries"`
	Parts        []Part           `json:"parts"`
	Wrong        []WrongReference `json:"wrong_references"`
	WrongOmitted int              `json:"wrong_references_omitted"`
	// Findings name the files of a tree that were not looked at.
	Findings []fault.Finding `json:"findings,omitempty"`
}

// Kind is what a Part is.
type Kind string

// The kinds.
const (
	MainClass Kind = "main_class"
	Package   Kind = "package"
	Jar       Kind = "jar"
	Library   Kind = "library"
)

// Part is what moves as a whole.
type Part struct {
	// Name is a class, a package or a jar's file name. In a package, * stands for the technical layers.
	Name string `json:"name"`
	Kind Kind   `json:"kind"`
	// Path is the jar that has it now.
	Path     string        `json:"path"`
	Packages []string      `json:"packages,omitempty"`
	Classes  int           `json:"classes"`
	From     release.Layer `json:"from"`
	Layer    release.Layer `json:"layer"`
	// BizJar names its business jar, which several parts may share.
	BizJar string `json:"biz_jar,omitempty"`
	Reason string `json:"reason"`
}

// WrongReference is the first use that one class makes of another against the direction of the layers.
type WrongReference struct {
	Class  string `json:"class"`
	Member string `json:"member,omitempty"`
	// How is "uses", "extends or implements", or "names, in an annotation or a type,".
	How    string `json:"how"`
	Target string `json:"target"`
	// From and To are the names of the parts.
	From string `json:"from"`
	To   string `json:"to"`
	Why  string `json:"why"`
}

// Propose changes nothing, and gives the same answer for the same survey.
func Propose(survey gate.Survey) (Proposal, error) {
	if survey.MainClass == "" {
		return Proposal{}, fault.New(codes.NoApplicationJar, "its manifest names no main class").
			WithHint("name the executable jar, as `java -jar` takes it, or a tree")
	}
	app := readApplication(survey)
	if countClasses(app.units) == 0 {
		return Proposal{}, fault.New(codes.NoApplicationJar, "it has no code of your own on its class path").
			WithHint("name an executable jar (no war) or a tree; --own-package says which packages are yours")
	}
	if len(app.units) > maxUnits {
		return Proposal{}, fault.New(codes.TooLarge, "it has %d own jars and feature packages, and the limit is %d", len(app.units), maxUnits).
			WithHint("narrow them down with --own-package")
	}
	app.freeFeatures()
	app.place()
	return app.proposal(), nil
}
