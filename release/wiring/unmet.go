package wiring

import (
	"slices"
	"strings"

	"oodrel/internal/codes"
	"oodrel/loader/classfile"
)

// reportMissing takes the beans of the point's type, none of which has the wanted name.
func (m *model) reportMissing(p point, wanted string, ofType []*bean) {
	optional := !isRequired(p.annotations) || (p.member.TypeAnnotated && p.class.Does&NamesNullable != 0)
	// Once it has been made, a bean counts by its class, and no longer by its method's type.
	mayBeResult := func(b *bean) bool {
		return b.member != nil && b.typeName != "java/lang/Object" && b.typeName != p.typeName && m.is(p.typeName, b.typeName)
	}
	if optional || slices.ContainsFunc(m.beans, mayBeResult) {
		return
	}
	var near, hint string
	for _, class := range m.Classes {
		if !m.is(class.Name, p.typeName) {
			continue
		}
		b, name := m.components[class.Name], classfile.JavaName(class.Name)
		switch {
		case b == nil && (m.mayBeMade(class.Name) || m.runs(decapitalized(simpleName(class.Name)), strings.ReplaceAll(class.Name, "/", "."))):
			return
		case b != nil && b.certainty == never:
			near, hint = "; the profile or condition of "+name+" does not hold", "meet that condition, or put the same one on what needs the bean"
		case b != nil || near != "":
		case m.is(class.Name, repository) && class.Any(classfile.Interface):
			near = "; " + name + " is outside the packages that Spring Data searches"
			hint = "move it into one of those, or name its package in @AutoConfigurationPackage or @Enable…Repositories"
		case class.Annotations.Has(mapper):
			near, hint = "; "+name+" is outside the packages of @MapperScan", "name its package there too"
		case class.Annotations.Has(boundProperties):
			near, hint = "; nothing enables "+name, "name it in @EnableConfigurationProperties, or add @ConfigurationPropertiesScan"
		case !class.Any(classfile.Interface | classfile.Abstract):
			near = "; " + name + " is no component that Spring finds"
		case strings.HasSuffix(name, "Mapper"):
			hint = "if it is MyBatis's, mark it @Mapper, or name its package in @MapperScan"
		}
	}
	what := "a bean of the type " + classfile.JavaName(p.typeName)
	if !m.own[p.typeName] {
		hint = "give it a @Value, or take it out of what Spring has to fill"
	}
	if wanted != "" {
		what += " with the name " + wanted
	}
	if len(ofType) > 0 {
		near, hint = "; that type has "+strings.Join(namesOf(ofType), ", "), "use one of those names"
	}
	doubt := m.doubtBy(RegistersBeans, "registers beans in code")
	if p.class.isKotlin() {
		doubt = "Kotlin may have it as nullable, or give it a default"
	}
	m.fail(codes.MissingBean, p.place, p.typeName+wanted, doubt, "needs %s, which nothing provides%s", what, near).Hint = hint
}

// reportWrongType takes the bean that has the name of a @Resource field.
func (m *model) reportWrongType(p point, named *bean) {
	// A method's result may be of a subclass, and Spring converts through a constructor.
	converts := func(member classfile.AnnotatedMember) bool {
		return member.Name == "<init>" && len(member.Parameters) == 1 && m.is(named.typeName, member.Parameters[0].Type())
	}
	isExact := named.scanned && !named.isDeferred() && !m.is(named.typeName, factoryBean)
	if !m.own[p.typeName] || !isExact || slices.ContainsFunc(m.find(p.typeName).Members, converts) {
		return
	}
	doubt, wanted := m.doubtBy(RegistersBeans, "registers beans in code"), classfile.JavaName(p.typeName)
	m.fail(codes.MissingBean, p.place, p.typeName, doubt, "is a @Resource, so it gets the bean of its name, and %s is no %s", named.place, wanted).
		Hint = "rename the field, or use @Autowired"
}

func namesOf(beans []*bean) (names []string) {
	for _, b := range beans {
		names = append(names, b.names[0])
	}
	return names
}

func (m *model) reportAmbiguous(p point, wanted string, candidates []*bean) {
	ranks, hint := []string{context + "Fallback", "jakarta/annotation/Priority", "javax/annotation/Priority", context + "Scope"}, ""
	primaries := slices.DeleteFunc(slices.Clone(candidates), func(b *bean) bool { return !b.annotations.Has(context + "Primary") })
	if len(primaries) == 1 {
		return
	}
	var names []string
	for _, b := range candidates {
		made, _ := b.annotations.Find(beanMethod)
		if b.annotations.Has(ranks...) || slices.Contains(b.names, p.name) || made.Of("autowireCandidate", "defaultCandidate") != nil {
			return
		}
		names = append(names, b.names[0])
	}
	if len(primaries) > 1 {
		names, hint = namesOf(primaries), "leave @Primary on one of them only, or name one with @Qualifier"
	}
	bySetter := p.member.IsMethod() && p.annotations.Has(resources...)
	ofLibrary := slices.ContainsFunc(m.Classes, func(class *Class) bool {
		if class.Name == p.typeName {
			return slices.ContainsFunc(class.Annotations, m.mayRegister)
		}
		return class.Any(classfile.Interface) && m.is(class.Name, p.typeName) && m.mayBeMade(class.Name)
	})
	if wanted == "" && !bySetter && !ofLibrary {
		m.fail(codes.AmbiguousBean, p.place, p.typeName, m.doubtBy(RegistersBeans, "registers beans in code"), "needs one %s, and there are %d: %s",
			classfile.JavaName(p.typeName), len(names), strings.Join(names, ", ")).Hint = hint
	}
}
