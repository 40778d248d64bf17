package wiring

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"oodrel/loader/classfile"
)

// Class is what the model needs of a class file. It never changes, so checks can share it.
type Class struct {
	*classfile.Annotated
	Does Deeds
}

// Deeds are the things that a class does in code, which annotations do not show.
type Deeds uint8

// The deeds.
const (
	RegistersBeans Deeds = 1 << iota
	SetsProperties
	MapsRoutes
	LoosensRules
	RunsMigrations
	LocatesMappers
	NamesNullable
)

// deedsBySign has the methods, and the simple names of the classes, that give a deed away.
var deedsBySign = sync.OnceValue(func() map[string]Deeds {
	signs := map[string]Deeds{}
	for deed, names := range map[Deeds]string{
		RegistersBeans: "registerSingleton registerBean registerBeanDefinition registerResolvableDependency addPrimarySources setSources " +
			"BeanDefinitionRegistry BeanRegistrar ImportResource ImportSelector DeferredImportSelector MapperScannerConfigurer TypeExcludeFilter " +
			"ClassPathBeanDefinitionScanner ClassPathScanningCandidateComponentProvider AnnotationConfigApplicationContext setBeanNameGenerator " +
			"AutoConfigurationPackages",
		SetsProperties: "setDefaultProperties setAdditionalProfiles setActiveProfiles addActiveProfile getPropertySources " +
			"PropertySourcesPlaceholderConfigurer PropertyPlaceholderConfigurer ImportResource",
		MapsRoutes:     "addPathPrefix setPathPrefixes WebMvcRegistrations WebFluxRegistrations RequestCondition",
		LoosensRules:   "setAllowBeanDefinitionOverriding setAllowCircularReferences setLazyInitialization allowCircularReferences",
		RunsMigrations: "Flyway FlywayMigrationStrategy FlywayConfigurationCustomizer SpringLiquibase Liquibase",
		LocatesMappers: "setMapperLocations",
		NamesNullable:  "Nullable",
	} {
		for name := range strings.FieldsSeq(names) {
			signs[name] |= deed
		}
	}
	return signs
})

// Read parses a class file.
func Read(data []byte) (*Class, error) {
	annotated, err := classfile.ParseAnnotated(data)
	if err != nil {
		return nil, err
	}
	class := &Class{Annotated: annotated}
	texts, err := classfile.Texts(data)
	for _, text := range texts {
		class.Does |= deedsBySign()[strings.TrimSuffix(text[strings.LastIndexByte(text, '/')+1:], ";")]
	}
	if slices.Contains(texts, "java/lang/System") && slices.Contains(texts, "setProperty") {
		class.Does |= SetsProperties
	}
	// The initializer that most applications have for a war only names the start class.
	isInitializer := slices.ContainsFunc(class.Supertypes, func(super string) bool { return strings.HasSuffix(super, "/SpringBootServletInitializer") })
	if slices.Contains(class.Refers, spring+"boot/builder/SpringApplicationBuilder") {
		if slices.Contains(texts, "properties") || slices.Contains(texts, "profiles") {
			class.Does |= SetsProperties | LoosensRules
		}
		if slices.Contains(texts, "child") || (slices.Contains(texts, "sources") && !isInitializer) {
			class.Does |= RegistersBeans
		}
	}
	makes := slices.ContainsFunc(class.Members, func(member classfile.AnnotatedMember) bool { return member.Annotations.Has(beanMethod) })
	if !makes && !slices.Contains(texts, "getObjectType") && !slices.Contains(texts, "main") {
		class.Refers = nil // it matters only in a class that makes beans
	}
	return class, err
}

func (c *Class) isKotlin() bool { return c.Annotations.Has("kotlin/Metadata") }

// PropertyFiles lists what its @PropertySource annotations name, those on the class path by their path in a jar.
func (c *Class) PropertyFiles() (files []string) {
	for _, source := range withRepeats(c.Annotations, propertySource) {
		for _, location := range source.Of("value") {
			files = append(files, strings.TrimPrefix(strings.TrimPrefix(location, "classpath:"), "/"))
		}
	}
	return files
}

// find returns nil for a class of the JDK too.
func (m *model) find(name string) *Class {
	class, known := m.classes[name]
	if !known && name != "" && !strings.HasPrefix(name, "java/") {
		class = m.Library(name)
		m.classes[name] = class
	}
	return class
}

// maxSupertypes keeps a crafted hierarchy from taking quadratic time.
const maxSupertypes = 256

// ancestry lists a class and all its supertypes, the nearest first.
func (m *model) ancestry(name string) []string {
	if m.ancestries[name] == nil {
		all := []string{name}
		for i := 0; i < len(all) && len(all) < maxSupertypes; i++ {
			if class := m.find(all[i]); class != nil {
				all = append(all, slices.DeleteFunc(slices.Clone(class.Supertypes), func(super string) bool { return slices.Contains(all, super) })...)
			}
		}
		m.ancestries[name] = all
	}
	return m.ancestries[name]
}

func (m *model) is(class, super string) bool { return slices.Contains(m.ancestry(class), super) }

// membersOf lists what a class declares and inherits. An annotated override hides what it overrides.
func (m *model) membersOf(class *Class) (places []place) {
	seen := map[string]bool{}
	for _, name := range m.ancestry(class.Name) {
		owner := m.find(name)
		if owner == nil {
			continue
		}
		for i, member := range owner.Members {
			signature := fmt.Sprint(member.Name, len(member.Parameters))
			if owner == class || !member.IsMethod() || (member.Name != "<init>" && !seen[signature]) {
				places = append(places, place{owner, &owner.Members[i]})
			}
		}
		for _, member := range owner.Members {
			seen[fmt.Sprint(member.Name, len(member.Parameters))] = true
		}
	}
	return places
}

// expand adds the annotations that these carry, and so on.
func (m *model) expand(annotations classfile.Annotations) classfile.Annotations {
	all := slices.Clone(annotations)
	for i := 0; i < len(all) && len(all) < maxSupertypes; i++ {
		definition := m.find(all[i].Type)
		if definition != nil && !all[:i].Has(all[i].Type) {
			all = append(all, definition.Annotations...)
		}
	}
	return all
}

// withRepeats puts the contents of a container, such as @ComponentScans, in its place.
func withRepeats(annotations classfile.Annotations, repeatable string) (all classfile.Annotations) {
	for _, annotation := range annotations {
		if annotation.Type == repeatable {
			all = append(all, annotation)
		}
		all = append(all, withRepeats(annotation.Nested, repeatable)...)
	}
	return all
}
