package classfile

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

const (
	opLdc, opLdcWide, opIncrement      = 0x12, 0x13, 0x84
	opTableSwitch, opLookupSwitch      = 0xaa, 0xab
	opGetStatic, opInvokeInterface     = 0xb2, 0xb9
	opInvokeDynamic, opNew, opNewArray = 0xba, 0xbb, 0xbd
	opCheckCast, opInstanceOf          = 0xc0, 0xc1
	opWide, opNewMultiArray            = 0xc4, 0xc5
)

// operandSizes has a digit for each opcode, sixteen to a row. Switches and wide vary.
const operandSizes = "" +
	"0000000000000000" + "1212211111000000" + "0000000000000000" + "0000001111100000" +
	"0000000000000000" + "0000000000000000" + "0000000000000000" + "0000000000000000" +
	"0000200000000000" + "0000000002222222" + "2222222221000000" + "0022222224421200" + "2200032244"

// handleKinds holds the instruction that each kind of method handle stands for.
var handleKinds = [...]Kind{1: GetField, GetStatic, PutField, PutStatic, InvokeVirtual, InvokeStatic, InvokeSpecial, Construct, InvokeInterface}

var linkageErrors = []string{
	"java/lang/LinkageError", "java/lang/NoClassDefFoundError", "java/lang/IncompatibleClassChangeError",
	"java/lang/NoSuchMethodError", "java/lang/NoSuchFieldError", "java/lang/AbstractMethodError", "java/lang/IllegalAccessError",
}

type reference struct {
	index   int
	kind    Kind
	guarded bool
}

// site is where a reference is made.
type site struct {
	in      Member
	guarded bool
}

func (p *parser) readCode(method body) {
	c := method.code
	c.take(4) // the sizes of stack and locals
	code := c.part(c.number(4))
	size := len(code.data)
	var guarded [][2]int
	c.each(func() {
		start, end, _, caught := c.u2(), c.u2(), c.u2(), c.u2()
		if caught == 0 {
			return
		}
		p.useClass(Catch, caught, site{in: method.method})
		if len(guarded) < 64 && slices.Contains(linkageErrors, p.pool.class(caught)) {
			guarded = append(guarded, [2]int{start, end})
		}
	})
	var values flow
	_, result := lastTypes(method.method.Descriptor)
	for len(code.data) > 0 && *p.err == nil {
		position := size - len(code.data)
		opcode, operands := next(code, position)
		if opcode != opLdc && opcode != opLdcWide && opcode < opReturnObject {
			values.top = ""
			continue
		}
		var does effect
		at := site{method.method, slices.ContainsFunc(guarded, func(span [2]int) bool { return span[0] <= position && position < span[1] })}
		switch {
		case opcode == opLdc || opcode == opLdcWide:
			p.useConstant(operands.number(len(operands.data)), at)
		case opcode == opReturnObject:
			does.takes = classOf(result)
		case opcode == opThrow:
			does.takes = "java/lang/Throwable"
		case opcode >= opGetStatic && opcode <= opInvokeInterface:
			does = p.access(GetStatic+Kind(opcode-opGetStatic), operands.u2(), at, &values)
		case opcode == opInvokeDynamic:
			p.useCallSite(operands.u2(), at)
		case opcode == opNew:
			index := operands.u2()
			p.useClass(New, index, at)
			values.unbuilt = append(values.unbuilt, unbuilt{p.pool.class(index), len(code.data) > 0 && code.data[0] == opDup})
		case opcode == opNewArray || opcode == opCheckCast || opcode == opInstanceOf || opcode == opNewMultiArray:
			p.useClass(Type, operands.u2(), at)
		}
		p.pass(&values, does, method.method)
	}
}

// access handles an instruction that names a field or a method.
func (p *parser) access(kind Kind, index int, at site, values *flow) effect {
	var built string
	if kind == InvokeSpecial && p.tag(index) == tagMethod {
		if name, _ := p.nameAndType(p.operand(index, 2, tagMethod)); name == "<init>" {
			var constructs bool
			constructs, built = values.constructs(p.pool.class(p.operand(index, 0, tagMethod)))
			if constructs {
				kind = Construct
			}
		}
	}
	does := p.useMember(kind, index, at)
	does.gives = cmp.Or(built, does.gives)
	return does
}

// next reads one instruction.
func next(code *cursor, position int) (opcode int, operands cursor) {
	signed := func() int { return int(int32(code.number(4))) }
	size := 0
	opcode = code.number(1)
	switch {
	case opcode >= len(operandSizes):
		code.fail(fmt.Errorf("it has the unknown instruction %#x", opcode))
	case opcode == opWide:
		size = 2
		if code.number(1) == opIncrement {
			size = 4
		}
	case opcode == opTableSwitch:
		code.take(3 - position%4 + 4)
		low, high := signed(), signed()
		size = 4 * (high - low + 1)
	case opcode == opLookupSwitch:
		code.take(3 - position%4 + 4)
		size = 8 * signed()
	default:
		size = int(operandSizes[opcode] - '0')
	}
	return opcode, cursor{code.take(size), code.err}
}

func (p *parser) first(index int, kind Kind, at site) bool {
	key := reference{index, kind, at.guarded}
	_, seen := p.seen[key]
	if !seen {
		p.seen[key] = effect{}
	}
	return !seen
}

func (p *parser) useClass(kind Kind, index int, at site) {
	if !p.first(index, kind, at) {
		return
	}
	if name := p.pool.class(index); strings.HasPrefix(name, "[") {
		p.useTypes(name, at)
	} else {
		p.add(Use{Kind: kind, Class: name, In: at.in, Guarded: at.guarded})
	}
}

func (p *parser) useTypes(descriptor string, at site) {
	for class := range ClassesIn(descriptor) {
		p.add(Use{Kind: Type, Class: class, In: at.in, Guarded: at.guarded})
	}
}

func (p *parser) useMember(kind Kind, index int, at site) effect {
	key := reference{index, kind, at.guarded}
	if does, seen := p.seen[key]; seen {
		return does
	}
	tags := []byte{tagField}
	if kind >= InvokeVirtual {
		tags = []byte{tagMethod, tagInterfaceMethod}
	}
	use := Use{Kind: kind, Class: p.pool.class(p.operand(index, 0, tags...)), OnInterface: p.tag(index) == tagInterfaceMethod, In: at.in, Guarded: at.guarded}
	use.Name, use.Descriptor = p.nameAndType(p.operand(index, 2, tags...))
	if strings.HasPrefix(use.Class, "[") {
		p.useTypes(use.Class, at) // an array has the methods of Object
	} else {
		p.add(use)
	}
	does := effectOf(kind, use.Class, use.Descriptor)
	p.seen[key] = does
	return does
}

func (p *parser) useConstant(index int, at site) {
	switch p.tag(index) {
	case tagClass:
		p.useClass(Type, index, at)
	case tagMethodType:
		if p.first(index, Type, at) {
			p.useTypes(p.text(p.operand(index, 0, tagMethodType)), at)
		}
	case tagHandle:
		if kind := p.operand(index, 0, tagHandle) >> 8; kind > 0 && kind < len(handleKinds) {
			p.useMember(handleKinds[kind], p.operand(index, 1, tagHandle), at)
		}
	}
}

// useCallSite follows an invokedynamic to its bootstrap method's arguments, where a lambda's body,
// a method reference and the labels of a pattern switch are.
func (p *parser) useCallSite(index int, at site) {
	number := p.operand(index, 0, tagInvokeDynamic)
	if !p.first(index, Lambda, at) {
		return
	}
	if number >= len(p.bootstraps) {
		*p.err = fmt.Errorf("it has no bootstrap method %d", number)
		return
	}
	name, descriptor := p.nameAndType(p.operand(index, 2, tagInvokeDynamic))
	p.useTypes(descriptor, at)
	lambda := Use{Kind: Lambda, Name: name, In: at.in, Guarded: at.guarded}
	// The limit keeps many call sites that share one huge bootstrap method from taking quadratic time.
	bootstrap := p.bootstraps[number][:min(len(p.bootstraps[number]), 512)]
	// A lambda checks its arguments against the third argument's types, but has no method with them.
	const dynamicType = 3
	for i, constant := range bootstrap {
		p.useConstant(constant, at)
		if p.tag(constant) == tagMethodType && i != dynamicType && len(lambda.Implements) < 16 {
			lambda.Implements = append(lambda.Implements, p.text(p.operand(constant, 0, tagMethodType)))
		}
	}
	factory := p.pool.class(p.operand(p.operand(bootstrap[0], 1, tagHandle), 0, tagMethod, tagInterfaceMethod))
	if _, result, isClass := strings.Cut(descriptor, ")L"); isClass && factory == "java/lang/invoke/LambdaMetafactory" {
		lambda.Class = strings.TrimSuffix(result, ";")
		p.add(lambda)
	}
}
