// Package classfile reads what a class declares and what its code refers to (JVMS chapter 4).
// Class names have slashes, as in the file.
package classfile

import "strings"

// Access holds the flags of a class or a member.
type Access uint16

// The flags that bear on linking.
const (
	Public     Access = 0x0001
	Private    Access = 0x0002
	Protected  Access = 0x0004
	Static     Access = 0x0008
	Final      Access = 0x0010
	Varargs    Access = 0x0080
	Native     Access = 0x0100
	Interface  Access = 0x0200
	Abstract   Access = 0x0400
	Synthetic  Access = 0x1000
	Annotation Access = 0x2000
	Enum       Access = 0x4000
)

// Any reports whether one of the flags is set.
func (a Access) Any(flags Access) bool { return a&flags != 0 }

// Class is one class file.
type Class struct {
	Name, Super string
	Interfaces  []string
	Access
	// Java is the release that it was compiled for, such as 17.
	Java            int
	Fields, Methods []Member
	// NestHost is the class whose private members it shares: its own name, unless it is nested.
	NestHost string
	// Permitted is not nil for a sealed class.
	Permitted   []string
	Annotations Annotations

	// These are left out by ParseShape. Texts holds every name, descriptor and string literal.
	Uses           []Use
	Texts, Strings []string
}

// Member is a field or a method.
type Member struct {
	Name, Descriptor string
	Access
	// HasDefault marks an element of an annotation that may be left out.
	HasDefault bool
}

// IsMethod tells a method from a field.
func (m Member) IsMethod() bool { return strings.HasPrefix(m.Descriptor, "(") }

// Kind is how a class or a member is used.
type Kind uint8

// The kinds of use.
const (
	// Signature is a class in the declaration of a member. Reflection loads it, with no access check.
	Signature Kind = iota
	// Type is a cast, a test, a literal or an array.
	Type
	Catch
	New
	// Pass hands an object of the class straight to something that takes the class in Name.
	Pass
	// Lambda implements the interface's method Name, with the descriptors in Implements.
	Lambda
	GetStatic
	PutStatic
	GetField
	PutField
	InvokeVirtual
	InvokeSpecial
	InvokeStatic
	InvokeInterface
	// Construct is the constructor call of a new, where InvokeSpecial is that of a subclass.
	Construct
)

// Use is one reference, where it is first made.
type Use struct {
	Kind                    Kind
	Class, Name, Descriptor string
	Implements              []string
	// OnInterface is set for a call that was compiled against an interface.
	OnInterface bool
	// Guarded is set if the code catches the error that a failure to link would throw.
	Guarded bool
	// In is the member that makes it.
	In Member
}

// Declared finds a member of the class itself.
func (c *Class) Declared(name, descriptor string) *Member {
	members := c.Fields
	if strings.HasPrefix(descriptor, "(") {
		members = c.Methods
	}
	for i := range members {
		if members[i].Name == name && members[i].Descriptor == descriptor {
			return &members[i]
		}
	}
	return nil
}

// Supertypes lists the direct ones, the superclass first.
func (c *Class) Supertypes() []string {
	if c.Super == "" {
		return c.Interfaces
	}
	return append([]string{c.Super}, c.Interfaces...)
}

// PackageOf returns the package of a class name, with slashes.
func PackageOf(name string) string { return name[:max(0, strings.LastIndexByte(name, '/'))] }
