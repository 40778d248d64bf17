package classfile

import (
	"errors"
	"slices"
	"strconv"
	"strings"
)

// maxAnnotationDepth is far beyond what anybody writes, and keeps a crafted class from filling the stack.
const maxAnnotationDepth = 64

const tagInteger = 3

// Applied is one use of an annotation.
type Applied struct {
	Type string
	// Values has the elements that were written: strings, classes, the names of enum constants, booleans and integers. Other numbers are "".
	Values map[string][]string
	// Texts lists the elements that are one string.
	Texts []string
	// Nested are the annotations among its values, for which Values has the type.
	Nested Annotations
}

// Of returns the values of these elements.
func (a Applied) Of(elements ...string) (values []string) {
	for _, element := range elements {
		values = append(values, a.Values[element]...)
	}
	return values
}

// Annotations are those on one class, member or parameter that reflection sees.
type Annotations []Applied

// Find returns the first that has one of the types.
func (all Annotations) Find(types ...string) (Applied, bool) {
	i := slices.IndexFunc(all, func(a Applied) bool { return slices.Contains(types, a.Type) })
	if i < 0 {
		return Applied{}, false
	}
	return all[i], true
}

// Has reports whether one of the types is among them.
func (all Annotations) Has(types ...string) bool {
	_, found := all.Find(types...)
	return found
}

// annotations reads one list. A JVM loads a class in which that is malformed, so the class is not at fault, and has none.
func (p pool) annotations(from *cursor) (all Annotations) {
	var err error
	p.err = &err
	c := &cursor{from.data, &err}
	c.each(func() { all = append(all, p.applied(c, 0)) })
	from.data = c.data
	if err != nil {
		return nil
	}
	return all
}

// applied copies its texts, so that whoever keeps it does not keep the constant pool.
func (p pool) applied(c *cursor, depth int) Applied {
	a := Applied{Type: kept(classOf(p.text(c.u2())))}
	c.each(func() {
		if a.Values == nil {
			a.Values = map[string][]string{}
		}
		element := kept(p.text(c.u2()))
		p.addValue(&a, element, c, depth)
	})
	return a
}

func (p pool) addValue(a *Applied, element string, c *cursor, depth int) {
	add := func(value string) { a.Values[element] = append(a.Values[element], kept(value)) }
	switch tag := c.number(1); {
	case depth > maxAnnotationDepth:
		c.fail(errors.New("its annotations nest too deeply"))
	case tag == '[':
		c.each(func() { p.addValue(a, element, c, depth+1) })
	case tag == '@':
		nested := p.applied(c, depth+1)
		a.Nested = append(a.Nested, nested)
		add(nested.Type)
	case tag == 'e':
		c.u2() // the type
		add(p.text(c.u2()))
	case tag == 's':
		if depth == 0 {
			a.Texts = append(a.Texts, element)
		}
		add(p.text(c.u2()))
	case tag == 'c':
		add(classOf(p.text(c.u2())))
	case tag == 'Z':
		add(strconv.FormatBool(p.operand(c.u2(), 2, tagInteger) != 0))
	case tag == 'I':
		index := c.u2()
		add(strconv.Itoa(int(int32(p.operand(index, 0, tagInteger)<<16 | p.operand(index, 2, tagInteger)))))
	default:
		c.u2()
		add("")
	}
}

// kept copies a text, unless it is so long that a crafted class could fill the memory by repeating it.
func kept(text string) string {
	const maxCopied = 256
	if len(text) > maxCopied {
		return text
	}
	return strings.Clone(text)
}
