package classfile

import (
	"errors"
	"strings"
)

// maxAnnotationDepth is far beyond what anybody writes, and keeps a crafted class from filling the stack.
const maxAnnotationDepth = 64

// annotations reads the types in a RuntimeVisibleAnnotations attribute. A JVM loads a class in which that is
// malformed, so the class is not at fault, and has none.
func (p pool) annotations(data []byte) (types []string) {
	var err error
	p.err = &err
	c := &cursor{data, &err}
	c.each(func() {
		descriptor := p.text(c.u2())
		types = append(types, strings.Clone(strings.TrimSuffix(strings.TrimPrefix(descriptor, "L"), ";")))
		skipElements(c, 0)
	})
	if err != nil {
		return nil
	}
	return types
}

func skipElements(c *cursor, depth int) {
	c.each(func() {
		c.u2() // the name
		skipValue(c, depth)
	})
}

func skipValue(c *cursor, depth int) {
	switch tag := c.number(1); {
	case depth > maxAnnotationDepth:
		c.fail(errors.New("its annotations nest too deeply"))
	case tag == '[':
		c.each(func() { skipValue(c, depth+1) })
	case tag == '@':
		c.u2() // the type
		skipElements(c, depth+1)
	case tag == 'e':
		c.take(4)
	default:
		c.take(2)
	}
}
