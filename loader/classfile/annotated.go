package classfile

import (
	"slices"
	"strings"
)

// Annotated is a class as a framework sees it through reflection.
type Annotated struct {
	Name       string
	Supertypes []string
	Access
	Annotations Annotations
	// Generic is set if it has type parameters, and Dependent if it is an inner, local or anonymous class.
	Generic, Dependent bool
	// NamesParameters is set if a method of it has the names that -parameters gives.
	NamesParameters bool
	// Members are its constructors, and the fields and methods that have annotations. What a compiler has added is left out.
	Members []AnnotatedMember
	// Refers lists the classes that its code names.
	Refers []string
}

// AnnotatedMember is a field or a method.
type AnnotatedMember struct {
	Member
	Annotations Annotations
	Parameters  []Parameter
	// Signature is the descriptor with type arguments and variables, or "" if it has none.
	Signature string
	// TypeAnnotated is set if one of its types has an annotation.
	TypeAnnotated bool
}

// Type is the class of a field or of a method's result, or "" for an array or a primitive type.
func (m Member) Type() string {
	return classOf(m.Descriptor[strings.LastIndexByte(m.Descriptor, ')')+1:])
}

// Parameter is one of a method's.
type Parameter struct {
	Descriptor string
	// Name is known if the class was compiled with -parameters, and DebugName if with -g.
	Name, DebugName string
	Annotations     Annotations
}

// Type is "" for an array or a primitive type.
func (p Parameter) Type() string { return classOf(p.Descriptor) }

// maxParameters is the JVM's own limit.
const maxParameters = 255

// ParseAnnotated keeps nothing of the data.
func ParseAnnotated(data []byte) (class *Annotated, err error) {
	shape, err := ParseShape(data)
	if err != nil {
		return nil, err
	}
	class = &Annotated{Name: kept(shape.Name), Access: shape.Access, Annotations: shape.Annotations}
	for _, name := range shape.Supertypes() {
		class.Supertypes = append(class.Supertypes, kept(name))
	}
	c := &cursor{data[8:], &err}
	p := &parser{pool: readPool(c)}
	c.take(6)
	p.classes(c)
	for range 2 {
		c.each(func() {
			member := p.annotatedMember(c)
			class.NamesParameters = class.NamesParameters || slices.ContainsFunc(member.Parameters, func(p Parameter) bool { return p.Name != "" })
			annotated := slices.ContainsFunc(member.Parameters, func(p Parameter) bool { return p.Annotations != nil })
			if !member.Any(Synthetic) && (member.Annotations != nil || annotated || member.Name == "<init>") {
				class.Members = append(class.Members, member)
			}
		})
	}
	p.attributes(c, func(name string, content *cursor) { p.annotatedAttribute(class, name, content) })
	for index := range p.offsets {
		if p.tag(index) == tagClass {
			class.Refers = append(class.Refers, kept(p.pool.class(index)))
		}
	}
	return class, err
}

func (p *parser) annotatedAttribute(class *Annotated, name string, c *cursor) {
	switch name {
	case "Signature":
		class.Generic = strings.HasPrefix(p.text(c.u2()), "<")
	case "InnerClasses":
		c.each(func() {
			inner, outer, _, access := c.u2(), c.u2(), c.u2(), Access(c.u2())
			if p.pool.class(inner) == class.Name {
				class.Dependent = outer == 0 || !access.Any(Static)
			}
		})
	}
}

func (p *parser) annotatedMember(c *cursor) AnnotatedMember {
	m := AnnotatedMember{Member: Member{Access: Access(c.u2()), Name: kept(p.text(c.u2())), Descriptor: kept(p.text(c.u2()))}}
	for rest := m.Descriptor[min(1, len(m.Descriptor)):]; m.IsMethod() && rest != "" && rest[0] != ')' && len(m.Parameters) < maxParameters; {
		var descriptor string
		descriptor, rest = cutType(rest)
		m.Parameters = append(m.Parameters, Parameter{Descriptor: descriptor})
	}
	p.attributes(c, func(name string, content *cursor) {
		switch name {
		case "RuntimeVisibleAnnotations":
			m.Annotations = p.annotations(content)
		case "RuntimeVisibleParameterAnnotations":
			for i := range m.written(content) {
				m.Parameters[i].Annotations = p.annotations(content)
			}
		case "MethodParameters":
			for i := range m.written(content) {
				if index, _ := content.u2(), content.u2(); index != 0 {
					m.Parameters[i].Name = kept(p.text(index))
				}
			}
		case "Signature":
			m.Signature = kept(p.text(content.u2()))
		case "RuntimeVisibleTypeAnnotations":
			m.TypeAnnotated = true
		case "Code":
			p.readDebugNames(m, content)
		}
	})
	return m
}

// written reads a count of parameters. It returns 0 if the compiler has added some of its own, since the rest cannot be told apart.
func (m AnnotatedMember) written(c *cursor) int {
	if c.number(1) != len(m.Parameters) {
		return 0
	}
	return len(m.Parameters)
}

func (p *parser) readDebugNames(m AnnotatedMember, code *cursor) {
	code.take(4)
	code.take(code.number(4))
	code.take(8 * code.u2())
	bySlot, slot := map[int]*Parameter{}, 1
	if m.Any(Static) {
		slot = 0
	}
	for i, parameter := range m.Parameters {
		bySlot[slot] = &m.Parameters[i]
		slot++
		if parameter.Descriptor == "J" || parameter.Descriptor == "D" {
			slot++
		}
	}
	p.attributes(code, func(name string, table *cursor) {
		if name != "LocalVariableTable" {
			return
		}
		table.each(func() {
			start, _, variable, _, slot := table.u2(), table.u2(), table.u2(), table.u2(), table.u2()
			if start == 0 && bySlot[slot] != nil {
				bySlot[slot].DebugName = kept(p.text(variable))
			}
		})
	})
}
