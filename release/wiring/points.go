package wiring

import (
	"slices"
	"strings"

	"oodrel/internal/lazy"
	"oodrel/loader/classfile"
)

// point is a field or a parameter that Spring fills.
type point struct {
	place
	typeName, name string
	annotations    classfile.Annotations
	// early is set if the bean cannot be made without it, and all if it collects the beans of its type, as a list does.
	early, all bool
}

// readsDebugNames holds up to Spring 6.0.
func (m *model) readsDebugNames() bool {
	return m.HasClass(spring + "core/LocalVariableTableParameterNameDiscoverer")
}

// parameterName is "" if Spring cannot tell.
func (m *model) parameterName(parameter classfile.Parameter) string {
	if parameter.Name == "" && m.readsDebugNames() {
		return parameter.DebugName
	}
	return parameter.Name
}

// parametersOf takes those of the method's annotations that count for its parameters.
func (m *model) parametersOf(at place, shared classfile.Annotations, early bool) (points []point) {
	for i, parameter := range at.member.Parameters {
		points = append(points, newPoint(at, typeOf(at.member, i), m.parameterName(parameter), slices.Concat(parameter.Annotations, shared), early))
	}
	return points
}

// constructorOf returns no member if Spring has a choice, and false if it has none that it can use.
func (m *model) constructorOf(class *Class) (at place, usable bool) {
	var all, marked []place
	for i, member := range class.Members {
		if member.Name == "<init>" {
			all = append(all, place{class, &class.Members[i]})
		}
		if member.Name == "<init>" && m.expand(member.Annotations).Has(injects...) {
			marked = append(marked, place{class, &class.Members[i]})
		}
	}
	switch {
	case len(marked) == 1 && isRequired(marked[0].member.Annotations):
		return marked[0], true
	case len(all) == 1:
		return all[0], true
	}
	plain := slices.ContainsFunc(all, func(at place) bool { return len(at.member.Parameters) == 0 })
	return place{}, plain || len(marked) > 0 || class.isKotlin()
}

func isRequired(annotations classfile.Annotations) bool {
	marker, _ := annotations.Find(autowired)
	return !slices.Contains(marker.Of("required"), "false")
}

func (m *model) pointsOf(b *bean) (points []point) {
	if b.member != nil {
		overloads := slices.ContainsFunc(b.class.Members, func(other classfile.AnnotatedMember) bool {
			return other.Name == b.member.Name && other.Descriptor != b.member.Descriptor
		})
		if overloads {
			return nil
		}
		return m.parametersOf(b.place, withRepeats(b.member.Annotations, value), true)
	}
	if at, _ := m.constructorOf(b.class); at.member != nil {
		points = m.parametersOf(at, at.member.Annotations, true)
	}
	if slices.ContainsFunc(m.byType[spring+"beans/factory/config/BeanFactoryPostProcessor"], b.isOrMakes) {
		return points // it is made before Spring can fill fields, which stay empty
	}
	for _, at := range m.membersOf(b.class) {
		marker, marked := at.member.Annotations.Find(slices.Concat(injects, resources, []string{value})...)
		switch {
		case !marked || !m.own[at.class.Name] || at.member.Any(classfile.Static) || at.member.Name == "<init>" || m.whyIgnored(marker.Type) != "":
		case !at.member.IsMethod():
			points = append(points, newPoint(at, typeOf(at.member, 0), at.member.Name, at.member.Annotations, false))
		case at.class == b.class && !at.member.Annotations.Has(beanMethod): // an override without the annotation ends an inherited one
			points = append(points, m.parametersOf(at, at.member.Annotations, false)...)
		}
	}
	return points
}

// newPoint takes the type as a descriptor, with or without type arguments.
func newPoint(at place, written, name string, annotations classfile.Annotations, early bool) point {
	p := point{place: at, name: name, annotations: annotations, early: early}
	if element := elementOf().FindStringSubmatch(written); element != nil {
		written, p.all = element[1], true
	}
	p.typeName = beanType(written)
	return p
}

var elementOf = lazy.Regexp(`^(?:\[|Ljava/util/(?:(?:List|Set|Collection)<|Map<Ljava/lang/String;)\+?)(L[^<;]+;)(?:>;)?$`)

// beanType returns the class of a descriptor, or the one that wraps its primitive type.
func beanType(written string) string {
	if i := strings.IndexAny(written, "<;"); i > 0 && written[0] == 'L' {
		return written[1:i]
	}
	return wrappers[written]
}

var wrappers = map[string]string{"I": "java/lang/Integer", "J": "java/lang/Long", "Z": "java/lang/Boolean", "D": "java/lang/Double"}

// typeOf adds the type arguments of a field, or of the parameter with that index, to its descriptor. A variable stays erased.
func typeOf(member *classfile.AnnotatedMember, index int) string {
	erased, count, list := member.Descriptor, 1, member.Signature
	if member.IsMethod() {
		erased, count = member.Parameters[index].Descriptor, len(member.Parameters)
		_, list, _ = strings.Cut(list, "(")
		list, _, _ = strings.Cut(list, ")")
	}
	var types []string
	start, depth, inName := 0, 0, false
	for i, c := range list {
		switch {
		case c == '<':
			depth++
		case c == '>':
			depth--
		case !inName && (c == 'L' || c == 'T'):
			inName = true
		case depth == 0 && (c == ';' || (!inName && c != '[')):
			types, start, inName = append(types, list[start:i+1]), i+1, false
		}
	}
	if len(types) != count || !strings.Contains(types[index], "<") {
		return erased
	}
	return types[index]
}
