package classfile

import (
	"errors"
	"fmt"
)

const (
	// MaxBytes is far beyond any class that a compiler writes.
	MaxBytes = 32 << 20
	// maxUses keeps a small file whose members share one long descriptor from filling the memory.
	maxUses = 200_000
)

// Parse reads a class with all that it refers to.
func Parse(data []byte) (*Class, error) { return parse(data, firstUses) }

// ParseByMethod is Parse with a use for each method that makes it.
func ParseByMethod(data []byte) (*Class, error) { return parse(data, usesByMethod) }

// ParseShape reads only what a class declares.
func ParseShape(data []byte) (*Class, error) { return parse(data, noUses) }

// Texts returns every name, descriptor and string literal, and reads nothing else.
func Texts(data []byte) (texts []string, err error) {
	c := &cursor{data, &err}
	c.take(8)
	constants := readPool(c)
	for index := range constants.offsets {
		if constants.tag(index) == tagText {
			texts = append(texts, constants.text(index))
		}
	}
	return texts, err
}

type parser struct {
	pool
	class    *Class
	withUses bool
	// Code comes before the bootstrap methods that it names, so it is read last.
	bodies     []body
	bootstraps [][]int // each a method handle and its arguments
	seen       map[reference]effect
	mentioned  map[string]bool
	passed     map[[2]string]bool
}

type body struct {
	method Member
	code   *cursor
}

type depth int

const (
	noUses depth = iota
	firstUses
	usesByMethod
)

func parse(data []byte, wanted depth) (*Class, error) {
	withUses := wanted != noUses
	var err error
	c := &cursor{data, &err}
	if string(c.take(4)) != "\xca\xfe\xba\xbe" {
		return nil, errors.New("it does not start as a class file does")
	}
	c.u2() // the minor version
	class := &Class{Java: c.u2() - 44}
	p := &parser{pool: readPool(c), class: class, withUses: withUses}
	if withUses {
		// Real classes have about this many for each constant.
		class.Uses, class.Texts = make([]Use, 0, len(p.offsets)/4), make([]string, 0, len(p.offsets)*2/3)
		p.seen, p.mentioned, p.passed = map[reference]effect{}, map[string]bool{}, map[[2]string]bool{}
	}
	class.Access, class.Name = Access(c.u2()), p.pool.class(c.u2())
	if super := c.u2(); super != 0 {
		class.Super = p.pool.class(super)
	}
	class.NestHost, class.Interfaces = class.Name, p.classes(c)
	class.Fields, class.Methods = p.members(c, false), p.members(c, true)
	p.attributes(c, p.classAttribute)
	switch {
	case len(c.data) > 0:
		c.fail(errors.New("bytes follow its end"))
	case class.Java < 1:
		c.fail(fmt.Errorf("its version %d is older than Java", class.Java+44))
	case class.Super == "" && class.Name != "java/lang/Object" && class.Name != "module-info":
		c.fail(errors.New("it has no superclass"))
	case withUses:
		for _, method := range p.bodies {
			if wanted == usesByMethod {
				clear(p.seen)
			}
			p.readCode(method)
		}
		for index := range p.offsets {
			switch p.tag(index) {
			case tagText:
				class.Texts = append(class.Texts, p.text(index))
			case tagString:
				class.Strings = append(class.Strings, p.text(p.operand(index, 0, tagString)))
			}
		}
	}
	if err != nil {
		return nil, err
	}
	return class, nil
}

func (p *parser) classes(c *cursor) []string {
	names := []string{}
	c.each(func() { names = append(names, p.pool.class(c.u2())) })
	return names
}

func (p *parser) attributes(c *cursor, read func(name string, content *cursor)) {
	c.each(func() { read(p.text(c.u2()), c.part(c.number(4))) })
}

func (p *parser) classAttribute(name string, c *cursor) {
	switch name {
	case "NestHost":
		p.class.NestHost = p.pool.class(c.u2())
	case "PermittedSubclasses":
		p.class.Permitted = p.classes(c)
	case "RuntimeVisibleAnnotations":
		p.class.Annotations = p.annotations(c)
	case "BootstrapMethods":
		c.each(func() {
			bootstrap := []int{c.u2()}
			c.each(func() { bootstrap = append(bootstrap, c.u2()) })
			p.bootstraps = append(p.bootstraps, bootstrap)
		})
	}
}

func (p *parser) members(c *cursor, methods bool) (members []Member) {
	c.each(func() {
		member := Member{Access: Access(c.u2()), Name: p.text(c.u2()), Descriptor: p.text(c.u2())}
		if member.IsMethod() != methods || len(member.Descriptor) == 0 {
			c.fail(fmt.Errorf("the member %.80q has a malformed type", member.Name))
		}
		p.mention(member.Descriptor, member)
		p.attributes(c, func(name string, content *cursor) {
			switch {
			case name == "AnnotationDefault":
				member.HasDefault = true
			case name == "Code" && p.withUses:
				p.bodies = append(p.bodies, body{member, content})
			case name == "Exceptions" && p.withUses:
				content.each(func() { p.useClass(Signature, content.u2(), site{in: member}) })
			}
		})
		members = append(members, member)
	})
	return members
}

// mention notes the classes in a declaration.
func (p *parser) mention(descriptor string, in Member) {
	if !p.withUses || p.mentioned[descriptor] {
		return
	}
	p.mentioned[descriptor] = true
	for class := range ClassesIn(descriptor) {
		p.add(Use{Kind: Signature, Class: class, In: in})
	}
}

func (p *parser) add(use Use) {
	if len(p.class.Uses) < maxUses {
		p.class.Uses = append(p.class.Uses, use)
	} else if *p.err == nil {
		*p.err = fmt.Errorf("it has more than %d references", maxUses)
	}
}
