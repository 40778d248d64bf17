package classfile

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"unicode/utf16"
)

const (
	tagText, tagLong, tagDouble, tagClass    = 1, 5, 6, 7
	tagField, tagMethod, tagInterfaceMethod  = 9, 10, 11
	tagNameAndType, tagHandle, tagMethodType = 12, 15, 16
	tagString, tagInvokeDynamic              = 8, 18
)

// constantSizes holds the bytes that follow each tag. A text gives its own length.
var constantSizes = [...]int{1: 2, 3: 4, 4: 4, 5: 8, 6: 8, 7: 2, 8: 2, 9: 4, 10: 4, 11: 4, 12: 4, 15: 3, 16: 2, 17: 4, 18: 4, 19: 2, 20: 2}

var errTruncated = errors.New("it ends too early")

// cursor reads big-endian numbers. After the first fault it yields zeros, so callers check once.
type cursor struct {
	data []byte
	err  *error
}

func (c *cursor) fail(err error) {
	c.data = nil
	if *c.err == nil {
		*c.err = err
	}
}

func (c *cursor) take(n int) []byte {
	if n < 0 || n > len(c.data) {
		c.fail(errTruncated)
		return nil
	}
	taken := c.data[:n]
	c.data = c.data[n:]
	return taken
}

func (c *cursor) number(size int) (value int) {
	for _, b := range c.take(size) {
		value = value<<8 | int(b)
	}
	return value
}

func (c *cursor) u2() int { return c.number(2) }

func (c *cursor) part(n int) *cursor { return &cursor{c.take(n), c.err} }

// each reads a count, and then as many items, unless a fault comes first.
func (c *cursor) each(item func()) {
	for left := c.u2(); left > 0 && *c.err == nil; left-- {
		item()
	}
}

// pool is the constant pool. All texts of a class share its one string.
type pool struct {
	bytes   string
	offsets []int32 // of each constant's tag; 0 where there is no constant
	// joined holds the texts that joinSurrogates changes, so that each is copied once.
	joined map[int]string
	err    *error
}

func readPool(c *cursor) pool {
	start := c.data
	offsets := make([]int32, min(c.u2(), len(start)))
	var joined map[int]string
	for i := 1; i < len(offsets) && *c.err == nil; i++ {
		offsets[i] = int32(len(start) - len(c.data))
		switch tag := c.number(1); {
		case tag >= len(constantSizes) || constantSizes[tag] == 0:
			c.fail(fmt.Errorf("constant %d has the unknown tag %d", i, tag))
		case tag == tagText:
			if text := c.take(c.u2()); bytes.IndexByte(text, 0xed) >= 0 {
				if joined == nil {
					joined = map[int]string{}
				}
				joined[i] = joinSurrogates(string(text))
			}
		default:
			c.take(constantSizes[tag])
			if tag == tagLong || tag == tagDouble {
				i++
			}
		}
	}
	if *c.err != nil {
		return pool{err: c.err}
	}
	return pool{string(start[:len(start)-len(c.data)]), offsets, joined, c.err}
}

func (p pool) tag(index int) byte {
	if index >= len(p.offsets) || p.offsets[index] == 0 {
		return 0
	}
	return p.bytes[p.offsets[index]]
}

// operand reads two bytes of a constant, which must have one of the tags.
func (p pool) operand(index, at int, tags ...byte) int {
	for _, tag := range tags {
		if p.tag(index) == tag {
			at += int(p.offsets[index]) + 1
			return int(p.bytes[at])<<8 | int(p.bytes[at+1])
		}
	}
	if *p.err == nil {
		*p.err = fmt.Errorf("constant %d is missing or of the wrong kind", index)
	}
	return 0
}

func (p pool) text(index int) string {
	length := p.operand(index, 0, tagText)
	if length == 0 {
		return ""
	}
	if text, changed := p.joined[index]; changed {
		return text
	}
	return p.bytes[p.offsets[index]+3:][:length]
}

func (p pool) class(index int) string { return p.text(p.operand(index, 0, tagClass)) }

func (p pool) nameAndType(index int) (name, descriptor string) {
	return p.text(p.operand(index, 0, tagNameAndType)), p.text(p.operand(index, 2, tagNameAndType))
}

// joinSurrogates turns modified UTF-8, which spends six bytes beyond U+FFFF, into what a jar's directory has.
func joinSurrogates(text string) string {
	var joined strings.Builder
	half := func(s string) rune { return 0xd000 | rune(s[1]&0x3f)<<6 | rune(s[2]&0x3f) }
	for ; text != ""; text = text[1:] {
		if len(text) >= 6 && text[0] == 0xed && text[1]&0xf0 == 0xa0 && text[3] == 0xed {
			joined.WriteRune(utf16.DecodeRune(half(text), half(text[3:])))
			text = text[5:]
		} else {
			joined.WriteByte(text[0])
		}
	}
	return joined.String()
}
