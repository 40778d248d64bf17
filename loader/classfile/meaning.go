package classfile

import (
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Meaning is what a class says, apart from how a compiler has laid it out: constants stand by value, jumps by
// instruction, and a lambda's body where it is used. Line numbers and local names are left out.
type Meaning struct {
	Name string
	// Head covers the flags, the supertypes and the annotations.
	Head    Fingerprint
	Members []MemberMeaning
}

// Fingerprint is a SHA-256.
type Fingerprint [sha256.Size]byte

// MemberMeaning is one field or method.
type MemberMeaning struct {
	Member
	Whole Fingerprint
	// Steps has a constructor's or a static initialiser's instructions, without their jumps.
	Steps []Fingerprint
}

const (
	opFirstJump, opLastJump   = 0x99, 0xa8
	opIfNull, opLastWideJump  = 0xc6, 0xc9
	tagDynamic, tagModulePart = 17, 19
	maxNesting                = 256
)

type attribute struct {
	name    string
	content *cursor
}

type rawMember struct {
	Member
	attributes []attribute
}

type fingerprinter struct {
	*parser
	lambdas map[string]rawMember
	known   map[int]Fingerprint
	depth   int
}

func fingerprint(parts ...any) Fingerprint {
	hash := sha256.New()
	for _, part := range parts {
		fmt.Fprintf(hash, "%x;", part)
	}
	return Fingerprint(hash.Sum(nil))
}

// ParseMeaning reads a class so that two builds of it can be compared, member by member.
func ParseMeaning(data []byte) (meaning Meaning, err error) {
	class, err := ParseShape(data)
	if err != nil {
		return meaning, err
	}
	c := &cursor{data[8:], &err}
	f := &fingerprinter{parser: &parser{pool: readPool(c), class: class}, lambdas: map[string]rawMember{}, known: map[int]Fingerprint{}}
	c.take(6)
	f.classes(c)
	var members []rawMember
	for range 2 {
		c.each(func() {
			member := rawMember{Member{Access: Access(c.u2()), Name: f.text(c.u2()), Descriptor: f.text(c.u2())}, f.readAttributes(c)}
			if member.Any(Synthetic) && member.Any(Private) && strings.HasPrefix(member.Name, "lambda$") {
				f.lambdas[member.Name+member.Descriptor] = member
			} else {
				members = append(members, member)
			}
		})
	}
	attributes := f.readAttributes(c)
	for _, a := range attributes {
		if a.name == "BootstrapMethods" {
			f.classAttribute(a.name, a.content)
		}
	}
	meaning = Meaning{Name: class.Name, Head: fingerprint(class.Access, class.Super, class.Interfaces, f.describe(attributes, nil))}
	for _, member := range members {
		next := MemberMeaning{Member: member.Member}
		var steps *[]Fingerprint
		if strings.HasPrefix(member.Name, "<") {
			steps = &next.Steps
		}
		next.Whole = fingerprint(member.Access, f.describe(member.attributes, steps))
		meaning.Members = append(meaning.Members, next)
	}
	return meaning, err
}

func (f *fingerprinter) readAttributes(c *cursor) (all []attribute) {
	f.attributes(c, func(name string, content *cursor) { all = append(all, attribute{name, content}) })
	slices.SortStableFunc(all, func(a, b attribute) int { return strings.Compare(a.name, b.name) })
	return all
}

// describe covers the attributes that bear on what the code does. Each is read once.
func (f *fingerprinter) describe(attributes []attribute, steps *[]Fingerprint) (parts []Fingerprint) {
	for _, a := range attributes {
		c := a.content
		add := func(part Fingerprint) { parts = append(parts, fingerprint(a.name, part)) }
		annotations := func() { c.each(func() { add(f.annotation(c)) }) }
		switch a.name {
		case "Code":
			add(f.code(c, steps))
		case "ConstantValue", "Signature":
			add(f.constant(c.u2()))
		case "Exceptions":
			c.each(func() { add(f.constant(c.u2())) })
		case "AnnotationDefault":
			add(f.element(c))
		case "RuntimeVisibleAnnotations":
			annotations()
		case "RuntimeVisibleParameterAnnotations":
			for i := range c.number(1) {
				add(fingerprint(i))
				annotations()
			}
		}
	}
	return parts
}

// nest reports whether one more level may be entered. The caller leaves it.
func (f *fingerprinter) nest() bool {
	f.depth++
	if f.depth > maxNesting && *f.err == nil {
		*f.err = errors.New("its constants or annotations nest too deeply")
	}
	return *f.err == nil
}

func (f *fingerprinter) annotation(c *cursor) Fingerprint {
	sum := f.constant(c.u2())
	c.each(func() { sum = fingerprint(sum, f.constant(c.u2()), f.element(c)) })
	return sum
}

func (f *fingerprinter) element(c *cursor) (sum Fingerprint) {
	defer func() { f.depth-- }()
	if !f.nest() {
		return sum
	}
	switch tag := c.number(1); tag {
	case '@':
		return f.annotation(c)
	case '[':
		c.each(func() { sum = fingerprint(sum, f.element(c)) })
		return sum
	case 'e':
		return fingerprint(f.constant(c.u2()), f.constant(c.u2()))
	default:
		return fingerprint(tag, f.constant(c.u2()))
	}
}

func (f *fingerprinter) constant(index int) Fingerprint {
	sum, known := f.known[index]
	defer func() { f.depth-- }()
	if !f.nest() || known || index == 0 {
		return sum
	}
	tag := f.tag(index)
	part := func(at int) Fingerprint { return f.constant(f.operand(index, at, tag)) }
	switch tag {
	case 0:
		*f.err = fmt.Errorf("constant %d is missing", index)
	case tagText:
		sum = fingerprint(f.text(index))
	case tagClass, tagString, tagMethodType, tagModulePart, tagModulePart + 1:
		sum = fingerprint(tag, part(0))
	case tagField, tagMethod, tagInterfaceMethod, tagNameAndType:
		sum = fingerprint(tag, part(0), part(2))
	case tagHandle:
		sum = fingerprint(f.operand(index, 0, tag)>>8, f.target(f.operand(index, 1, tag)))
	case tagDynamic, tagInvokeDynamic:
		sum = part(2)
		if f.operand(index, 0, tag) < len(f.bootstraps) {
			bootstrap := f.bootstraps[f.operand(index, 0, tag)]
			for _, argument := range bootstrap[:min(len(bootstrap), 512)] {
				sum = fingerprint(sum, f.constant(argument))
			}
		}
	default:
		sum = fingerprint(f.bytes[f.offsets[index]:][:1+constantSizes[tag]])
	}
	f.known[index] = sum
	return sum
}

// target is what a method handle leads to. A lambda's name has a number that any new lambda can shift.
func (f *fingerprinter) target(member int) Fingerprint {
	if f.tag(member) == tagField || f.pool.class(f.operand(member, 0, tagMethod, tagInterfaceMethod)) != f.class.Name {
		return f.constant(member)
	}
	name, descriptor := f.nameAndType(f.operand(member, 2, tagMethod, tagInterfaceMethod))
	lambda, isLambda := f.lambdas[name+descriptor]
	if !isLambda {
		return f.constant(member)
	}
	delete(f.lambdas, name+descriptor)
	f.known[member] = fingerprint(descriptor, f.describe(lambda.attributes, nil))
	return f.known[member]
}

func (f *fingerprinter) code(c *cursor, steps *[]Fingerprint) Fingerprint {
	c.take(4)
	code := c.part(c.number(4))
	whole := code.data
	ordinal := map[int]int{}
	var instructions []Fingerprint
	var jumps []int
	for len(code.data) > 0 && *f.err == nil {
		position := len(whole) - len(code.data)
		ordinal[position] = len(instructions)
		opcode, operands := next(code, position)
		written := whole[position : len(whole)-len(code.data)]
		if *f.err != nil {
			break
		}
		sum := fingerprint(written)
		switch {
		case opcode == opLdc || opcode == opLdcWide || opcode == opLdcWide+1:
			sum = fingerprint(opLdc, f.constant(operands.number(len(operands.data))))
		case (opcode >= opGetStatic && opcode <= opNew) || opcode == opNewArray || opcode == opCheckCast || opcode == opInstanceOf || opcode == opNewMultiArray:
			sum = fingerprint(opcode, f.constant(operands.u2()), operands.data)
		case (opcode >= opFirstJump && opcode <= opLastJump) || (opcode >= opIfNull && opcode <= opLastWideJump):
			sum, jumps = fingerprint(opcode), append(jumps, position+signed(operands.data))
		case opcode == opTableSwitch || opcode == opLookupSwitch:
			sum = fingerprint(opcode)
			for i, word := range slices.Collect(slices.Chunk(written[4-position%4:], 4)) {
				if i == 0 || (i > 2 && (opcode == opTableSwitch || i%2 == 1)) {
					jumps = append(jumps, position+signed(word))
				} else {
					sum = fingerprint(sum, word)
				}
			}
		}
		instructions = append(instructions, sum)
	}
	ordinal[len(whole)] = len(instructions)
	var caught []Fingerprint
	c.each(func() { jumps, caught = append(jumps, c.u2(), c.u2(), c.u2()), append(caught, f.constant(c.u2())) })
	for i, position := range jumps {
		jumps[i] = ordinal[position]
	}
	if steps != nil {
		*steps = instructions
	}
	return fingerprint(instructions, jumps, caught)
}

func signed(offset []byte) int {
	if len(offset) == 2 {
		return int(int16(binary.BigEndian.Uint16(offset)))
	}
	return int(int32(binary.BigEndian.Uint32(offset)))
}
