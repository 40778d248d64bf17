package wiring

import (
	"fmt"
	"slices"
	"strings"

	"oodrel/loader/classfile"
	"oodrel/release/properties"
)

// Application is one release.
type Application struct {
	// Classes are the teams' own, each once.
	Classes []*Class
	// Library returns any other class, or nil. HasClass is the same question, and quicker.
	Library  func(name string) *Class
	HasClass func(name string) bool

	StartClass         string
	AutoConfigurations []string
	// HasDirectory reports whether the jar of a class has an entry for that package.
	HasDirectory func(class, dir string) bool
	Properties   *properties.Set
	// HasFile reports a file on the class path, and HasRead one that is also among the sources of Properties.
	HasFile, HasRead func(file string) bool
	// Running lists the beans that the runtime has seen in the active release, in jars that stay.
	Running []string
}

// Fault is one thing that is wrong with a class.
type Fault struct {
	// Code is declared in package codes.
	Code          string
	Class, Member string
	// Subject is the same for this fault in another release.
	Subject, Message string
	// Doubt says why it may be no fault, or is "".
	Doubt string
	// Hint is "" where the code's own fits. Rival is the other class of two that conflict.
	Hint, Rival string
}

// Check finds nothing unless the start class is that of a Spring Boot application.
func Check(app Application) []*Fault {
	m := newModel(app)
	if m == nil {
		return nil
	}
	m.checkScans()
	m.checkNames()
	m.doubtReplaced()
	for _, check := range []func(){
		m.checkConfigurations, m.checkInjections, m.checkValues, m.checkPropertySources, m.checkRoutes, m.checkAdvice, m.checkCallbacks, m.checkAnnotations,
	} {
		check()
	}
	return m.faults
}

// Scanned lists the packages that Spring is sure to search for components. Each ends in a slash.
func Scanned(app Application) (prefixes []string) {
	m := newModel(app)
	if m == nil {
		return nil
	}
	for _, s := range m.scans {
		if s.certainty == sure {
			prefixes = append(prefixes, s.prefix)
		}
	}
	return prefixes
}

// Describe lists the beans and routes that the classes declare, whether or not Spring will find them.
func Describe(app Application, classes []*Class) (beans, routes []string) {
	m := &model{Application: app}
	m.index()
	for _, class := range classes {
		if !m.isComponent(class) {
			continue
		}
		beans = append(beans, m.nameOf(class, true))
		for _, made := range m.madeBy(class) {
			beans = append(beans, made.names[0])
		}
		for _, h := range m.handlersOf(class) {
			routes = append(routes, h.routes()...)
		}
	}
	slices.Sort(beans)
	slices.Sort(routes)
	return slices.Compact(beans), slices.Compact(routes)
}

// place is a class, or one of its members.
type place struct {
	class  *Class
	member *classfile.AnnotatedMember
}

func (p place) String() string {
	switch {
	case p.member == nil:
		return classfile.JavaName(p.class.Name)
	case p.member.Name == "<init>":
		return "the constructor of " + classfile.JavaName(p.class.Name)
	}
	return classfile.JavaName(p.class.Name) + "." + p.member.Name
}

// fail takes a format that goes on from the place's name.
func (m *model) fail(code string, at place, subject, doubt, format string, args ...any) *Fault {
	f := &Fault{Code: code, Class: at.class.Name, Subject: subject, Doubt: doubt, Message: at.String() + " " + fmt.Sprintf(format, args...)}
	if at.member != nil {
		f.Member = at.member.Java(at.class.Name)
	}
	m.faults = append(m.faults, f)
	return f
}

func simpleName(class string) string { return class[strings.LastIndexAny(class, "/$")+1:] }

func slashed(name string) string { return strings.ReplaceAll(name, ".", "/") }
