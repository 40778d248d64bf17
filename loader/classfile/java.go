package classfile

import (
	"iter"
	"strings"
)

var primitives = map[byte]string{'B': "byte", 'C': "char", 'D': "double", 'F': "float", 'I': "int", 'J': "long", 'S': "short", 'V': "void", 'Z': "boolean"}

// ClassesIn yields the classes in a descriptor or a generic signature.
func ClassesIn(descriptor string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for {
			_, rest, found := strings.Cut(descriptor, "L")
			end := strings.IndexAny(rest, ";<")
			if !found || end < 0 || !yield(rest[:end]) {
				return
			}
			descriptor = rest[end:]
		}
	}
}

// Mentions yields the classes in all descriptors, annotations and generic types, with repeats.
func (c *Class) Mentions() iter.Seq[string] {
	return func(yield func(string) bool) {
		for _, text := range c.Texts {
			if !strings.HasSuffix(text, ";") && !strings.HasPrefix(text, "(") {
				continue
			}
			for name := range ClassesIn(text) {
				if !yield(name) {
					return
				}
			}
		}
	}
}

// References yields each class that this one refers to, with repeats, and the member that does, if one is known.
func (c *Class) References() iter.Seq2[string, Member] {
	return func(yield func(string, Member) bool) {
		for _, name := range c.Supertypes() {
			if !yield(name, Member{}) {
				return
			}
		}
		for _, use := range c.Uses {
			if !yield(use.Class, use.In) {
				return
			}
		}
		for name := range c.Mentions() {
			if !yield(name, Member{}) {
				return
			}
		}
	}
}

// JavaName writes a class as source code does. An anonymous class keeps its $1.
func JavaName(class string) string {
	name := []byte(class)
	for i, b := range name {
		nested := b == '$' && i > 0 && i+1 < len(name) && !strings.ContainsAny(class[i-1:i], "/$") && !strings.ContainsAny(class[i+1:i+2], "0123456789$")
		if b == '/' || nested {
			name[i] = '.'
		}
	}
	return string(name)
}

func simpleName(class string) string {
	name := JavaName(class)
	return name[strings.LastIndexByte(name, '.')+1:]
}

// javaTypes writes each type of a descriptor; a method's result comes last.
func javaTypes(descriptor string, name func(class string) string) (types []string) {
	for dimensions := 0; descriptor != ""; {
		first := descriptor[0]
		written := primitives[first]
		descriptor = descriptor[1:]
		switch first {
		case '[':
			dimensions++
		case 'L':
			written, descriptor, _ = strings.Cut(descriptor, ";")
			written = name(written)
		}
		if written != "" {
			types, dimensions = append(types, written+strings.Repeat("[]", dimensions)), 0
		}
	}
	return types
}

// Java writes the member of a class as a declaration, such as "BigDecimal com.acme.Tax.of(String, int)".
func (m Member) Java(class string) string { return m.write(class, simpleName) }

// JavaInFull is Java with the package of each type.
func (m Member) JavaInFull(class string) string { return m.write(class, JavaName) }

func (m Member) write(class string, name func(string) string) string {
	types, qualified := javaTypes(m.Descriptor, name), JavaName(class)+"."+m.Name
	if len(types) == 0 {
		return qualified
	}
	result, parameters := types[len(types)-1], "("+strings.Join(types[:len(types)-1], ", ")+")"
	switch lambda, isLambda := strings.CutPrefix(m.Name, "lambda$"); {
	case !m.IsMethod():
		return result + " " + qualified
	case m.Name == "<init>":
		return "new " + JavaName(class) + parameters
	case m.Name == "<clinit>":
		return "the static initialiser of " + JavaName(class)
	case isLambda:
		method, _, _ := strings.Cut(lambda, "$")
		return "a lambda in " + JavaName(class) + "." + method
	}
	return result + " " + qualified + parameters
}
