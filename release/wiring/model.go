package wiring

import (
	"slices"
	"strings"

	"oodrel/internal/lazy"
	"oodrel/loader/classfile"
)

const (
	spring  = "org/springframework/"
	context = spring + "context/annotation/"
	factory = spring + "beans/factory/annotation/"

	application    = spring + "boot/autoconfigure/SpringBootApplication"
	autoConfigure  = spring + "boot/autoconfigure/EnableAutoConfiguration"
	component      = spring + "stereotype/Component"
	componentScan  = context + "ComponentScan"
	configuration  = context + "Configuration"
	beanMethod     = context + "Bean"
	propertySource = context + "PropertySource"
)

// certainty says whether something will happen. Two conditions together are their min.
type certainty uint8

const (
	never certainty = iota
	maybe
	sure
)

// bean is a component, or what a @Bean method makes.
type bean struct {
	place
	names       []string
	typeName    string
	annotations classfile.Annotations
	certainty
	// scanned marks a component whose name is known to be the default scan's.
	scanned bool
	// owner is the component whose @Bean method makes it.
	owner *bean
}

// factory returns the bean that Spring must have before it can call the @Bean method, or nil.
func (b *bean) factory() *bean {
	if b.member == nil || b.member.Any(classfile.Static) {
		return nil
	}
	return b.owner
}

// model is the state of one Check.
type model struct {
	Application
	classes    map[string]*Class
	ancestries map[string][]string
	own        map[string]bool
	// doers has, for each deed, a class that does it.
	doers map[Deeds]string

	beans          []*bean
	components     map[string]*bean
	byType, byName map[string][]*bean
	scans          []scan
	// named holds the packages and classes that other annotations name, as @MapperScan does.
	named []string
	// repositoryRoots are the packages that Spring Data searches when it is told no others.
	repositoryRoots []string
	// boundRoots are those of @ConfigurationPropertiesScan.
	boundRoots []string

	faults []*Fault
}

func (m *model) index() {
	m.classes, m.ancestries, m.own = map[string]*Class{}, map[string][]string{}, map[string]bool{}
	m.doers, m.components = map[Deeds]string{}, map[string]*bean{}
	for _, class := range m.Classes {
		m.classes[class.Name], m.own[class.Name] = class, true
		for deed := RegistersBeans; deed <= NamesNullable; deed <<= 1 {
			if class.Does&deed != 0 && m.doers[deed] == "" {
				m.doers[deed] = classfile.JavaName(class.Name)
			}
		}
		ownFactory := slices.ContainsFunc(withRepeats(class.Annotations, propertySource), func(source classfile.Applied) bool { return source.Of("factory") != nil })
		if ownFactory || slices.ContainsFunc(class.PropertyFiles(), m.isUnread) {
			m.doers[SetsProperties] = classfile.JavaName(class.Name)
		}
	}
}

func (m *model) isUnread(file string) bool {
	return !strings.HasSuffix(file, ".properties") || !m.HasRead(file)
}

func newModel(app Application) *model {
	m := &model{Application: app}
	m.index()
	start := m.find(app.StartClass)
	if start == nil || !m.expand(start.Annotations).Has(autoConfigure) {
		return nil
	}
	m.register(start.Name, sure, false)
	for _, name := range start.Refers { // main may name further sources
		if m.own[name] && m.isComponent(m.find(name)) {
			m.register(name, maybe, false)
		}
	}
	for _, name := range app.AutoConfigurations {
		if m.own[name] && !m.Properties.HasBelow("spring.autoconfigure.exclude") && !slices.Contains(m.named, name+"/") {
			m.register(name, sure, false)
		} else {
			m.register(name, maybe, false)
		}
	}
	for _, class := range slices.Clone(m.beans) {
		for _, made := range m.madeBy(class.class) {
			made.owner, made.certainty = class, min(class.certainty, m.conditions(made))
			m.beans = append(m.beans, made)
		}
	}
	m.beans = slices.DeleteFunc(m.beans, func(b *bean) bool { return b.certainty == never })
	m.byType, m.byName = map[string][]*bean{}, map[string][]*bean{}
	for _, b := range m.beans {
		for _, super := range m.ancestry(b.typeName) {
			m.byType[super] = append(m.byType[super], b)
		}
		for _, name := range slices.Compact(slices.Clone(b.names)) {
			m.byName[name] = append(m.byName[name], b)
		}
	}
	return m
}

func (m *model) isComponent(class *Class) bool {
	completed := slices.ContainsFunc(class.Members, func(member classfile.AnnotatedMember) bool { return member.Annotations.Has(factory + "Lookup") })
	return (completed || !class.Any(classfile.Interface|classfile.Abstract)) && !class.Dependent && m.expand(class.Annotations).Has(component)
}

// register notes that Spring may come to a class, and follows where that leads.
func (m *model) register(name string, reached certainty, scanned bool) {
	if (!m.own[name] && strings.HasPrefix(name, spring)) || m.find(name) == nil {
		return
	}
	class := m.find(name)
	b := m.components[class.Name]
	if b == nil {
		b = &bean{place: place{class: class}, typeName: class.Name, annotations: m.expand(class.Annotations)}
		b.names = []string{m.nameOf(class, true), m.nameOf(class, false)}
		m.components[class.Name], m.beans = b, append(m.beans, b)
	}
	b.scanned = b.scanned || scanned
	reached = min(reached, m.conditions(b))
	if reached <= b.certainty {
		return
	}
	b.certainty = reached
	for _, name := range m.ancestry(class.Name) {
		if super := m.find(name); super != nil && !super.Any(classfile.Interface) {
			m.follow(super, reached)
		}
	}
}

// follow registers what a class scans for, imports and has nested in it.
func (m *model) follow(class *Class, reached certainty) {
	annotations := m.expand(class.Annotations)
	for _, s := range m.scansOf(class, annotations) {
		s.certainty = min(s.certainty, reached)
		m.runScan(s)
	}
	for _, annotation := range annotations {
		if annotation.Type != context+"Import" {
			m.noteNamed(class, annotation)
			continue
		}
		for _, name := range annotation.Of("value") {
			m.register(name, reached, false)
		}
	}
	for _, nested := range m.Classes {
		isMember := len(nested.Name) > len(class.Name) && nested.Name[len(class.Name)] == '$' && nested.Name == class.Name+"$"+simpleName(nested.Name)
		switch {
		case !isMember || nested.Any(classfile.Interface|classfile.Abstract):
		case m.expand(nested.Annotations).Has(component):
			m.register(nested.Name, reached, false)
		case len(m.madeBy(nested)) == 0:
		case nested.isKotlin(): // a companion object repeats its class's static methods
			m.register(nested.Name, min(reached, maybe), false)
		default:
			m.register(nested.Name, reached, false)
		}
	}
}

// makesNoInterface matches the annotations that name packages for another purpose than to have a library implement them.
var makesNoInterface = lazy.Regexp(`^(kotlin/.*|org/springframework/.*/(Component|Entity|ServletComponent)Scan)$`)

func (m *model) noteNamed(class *Class, annotation classfile.Applied) {
	if makesNoInterface().MatchString(annotation.Type) {
		return
	}
	name, packages := simpleName(annotation.Type), annotation.Of("value", "basePackages")
	if len(packages)+len(annotation.Of("basePackageClasses")) == 0 {
		packages = []string{classfile.PackageOf(class.Name)}
	}
	for _, marker := range annotation.Of("basePackageClasses") {
		packages = append(packages, classfile.PackageOf(marker))
	}
	switch prefixes := packagesIn(strings.Join(packages, ",")); {
	case annotation.Type == boundProperties+"Scan":
		m.boundRoots = append(m.boundRoots, prefixes...)
		return
	case strings.Contains(name, "Scan") && !isScan(annotation):
		m.named = append(m.named, prefixes...)
	case name == "AutoConfigurationPackage" || strings.HasSuffix(name, "Repositories"):
		m.repositoryRoots = append(m.repositoryRoots, prefixes...)
	}
	for element, values := range annotation.Values {
		for _, value := range values {
			if strings.HasPrefix(element, "scanBase") {
				continue
			}
			if element == "basePackageClasses" {
				value = classfile.PackageOf(value) + "/*"
			}
			if strings.ContainsAny(value, "./$") && !strings.HasPrefix(value, "/") {
				m.named = append(m.named, packagesIn(value)...)
			}
		}
	}
	for _, nested := range annotation.Nested {
		m.noteNamed(class, nested)
	}
}

func (m *model) madeBy(class *Class) (beans []*bean) {
	for _, at := range m.membersOf(class) {
		if annotation, makes := at.member.Annotations.Find(beanMethod); makes {
			made := &bean{place: at, annotations: m.expand(at.member.Annotations), names: annotation.Of("value", "name")}
			made.typeName = beanType(at.member.Descriptor[strings.LastIndexByte(at.member.Descriptor, ')')+1:])
			if len(made.names) == 0 {
				made.names = []string{at.member.Name}
			}
			beans = append(beans, made)
		}
	}
	return beans
}

// judged lists the teams' beans that Spring is sure to have.
func (m *model) judged() []*bean {
	return slices.DeleteFunc(slices.Clone(m.beans), func(b *bean) bool { return b.certainty != sure || !m.own[b.class.Name] })
}

// doubtBy names a class whose code may make a fault none.
func (m *model) doubtBy(deed Deeds, does string) string {
	if m.doers[deed] == "" {
		return ""
	}
	return m.doers[deed] + " " + does
}

// loosened reports a rule of Spring Boot's that the application may have switched off.
func (m *model) loosened(property string) bool {
	return m.Properties.MayDiffer("spring.main."+property, "false") || m.doers[LoosensRules] != ""
}
