package classfile

import "strings"

const opDup, opReturnObject, opThrow = 0x59, 0xb0, 0xbf

// flow follows an object from the instruction that yields it to the next, if that takes it. It is
// the part of a verifier's work that needs no frames.
type flow struct {
	// top is the class of what the last instruction left on the stack, if that is known.
	top string
	// unbuilt holds the objects of new that wait for their constructors.
	unbuilt []unbuilt
}

type unbuilt struct {
	class string
	kept  bool
}

// effect holds the classes that an instruction takes from the top of the stack, and leaves there.
type effect struct{ takes, gives string }

// constructs tells the constructor call of a new from super() and this().
func (f *flow) constructs(class string) (is bool, gives string) {
	last := len(f.unbuilt) - 1
	if last < 0 || f.unbuilt[last].class != class {
		return false, ""
	}
	if f.unbuilt[last].kept {
		gives = class
	}
	f.unbuilt = f.unbuilt[:last]
	return true, gives
}

func (p *parser) pass(f *flow, e effect, in Member) {
	pair := [2]string{f.top, e.takes}
	if f.top != "" && e.takes != "" && f.top != e.takes && e.takes != "java/lang/Object" && !p.passed[pair] {
		p.passed[pair] = true
		p.add(Use{Kind: Pass, Class: f.top, Name: e.takes, In: in})
	}
	f.top = e.gives
}

func effectOf(kind Kind, class, descriptor string) effect {
	switch kind {
	case GetStatic:
		return effect{gives: classOf(descriptor)}
	case GetField:
		return effect{class, classOf(descriptor)}
	case PutStatic, PutField:
		return effect{takes: classOf(descriptor)}
	}
	last, result := lastTypes(descriptor)
	if last == "" && kind == InvokeVirtual && !strings.HasPrefix(class, "[") {
		return effect{class, classOf(result)}
	}
	return effect{classOf(last), classOf(result)}
}

// lastTypes returns the last parameter of a method's descriptor, and its result.
func lastTypes(descriptor string) (parameter, result string) {
	rest := strings.TrimPrefix(descriptor, "(")
	for rest != "" && rest[0] != ')' {
		parameter, rest = cutType(rest)
	}
	return parameter, strings.TrimPrefix(rest, ")")
}

// cutType takes the first type from a list of them.
func cutType(types string) (first, rest string) {
	end := len(types) - len(strings.TrimLeft(types, "["))
	if strings.HasPrefix(types[end:], "L") {
		end += max(0, strings.IndexByte(types[end:], ';'))
	}
	end = min(end+1, len(types))
	return types[:end], types[end:]
}

// classOf is "" for an array or a primitive type.
func classOf(descriptor string) string {
	if name, isClass := strings.CutPrefix(descriptor, "L"); isClass {
		return strings.TrimSuffix(name, ";")
	}
	return ""
}
