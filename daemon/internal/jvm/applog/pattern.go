package applog

import (
	"bytes"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"

	"oodrel/daemon/api"
)

// maxProgram bounds the work that an expression does on each byte.
const maxProgram = 1000

// pattern finds text in any case.
type pattern struct {
	*regexp.Regexp
	// needles, if there are any, rule most of a log out many times faster: a match has one of them, once its ASCII letters are small.
	needles [][]byte
}

func compile(in api.LogsInput) (pattern, error) {
	if strings.ContainsAny(in.Search, "\r\n") {
		return pattern{}, api.BadRequest("a search looks at one line at a time").WithHint("search for one of the lines")
	}
	source := in.Search
	if !in.Regexp {
		source = regexp.QuoteMeta(source)
	}
	tree, err := syntax.Parse(source, syntax.Perl|syntax.FoldCase)
	if err != nil {
		return pattern{}, api.BadRequest("the search cannot be read: %w", err).WithHint("write it in UTF-8, and a regular expression in the syntax of RE2")
	}
	if program, err := syntax.Compile(tree.Simplify()); err != nil || len(program.Inst) > maxProgram {
		return pattern{}, api.BadRequest("the regular expression is too large").WithHint("use + or * in place of high counts")
	}
	compiled, err := regexp.Compile("(?i)" + source)
	return pattern{compiled, needlesOf(tree)}, err
}

func needlesOf(tree *syntax.Regexp) (needles [][]byte) {
	switch tree.Op {
	case syntax.OpLiteral:
		// Only ASCII is folded, and the replacement character stands for any byte that is not UTF-8.
		varies := func(r rune) bool {
			return r > unicode.MaxASCII && (unicode.SimpleFold(r) != r || r == unicode.ReplacementChar)
		}
		for part := range bytes.FieldsFuncSeq([]byte(string(tree.Rune)), varies) {
			needles = rarer(needles, [][]byte{foldASCII(part)})
		}
	case syntax.OpConcat, syntax.OpCapture, syntax.OpPlus:
		for _, part := range tree.Sub {
			needles = rarer(needles, needlesOf(part))
		}
	case syntax.OpAlternate:
		for _, choice := range tree.Sub {
			more := needlesOf(choice)
			if more == nil {
				return nil
			}
			needles = append(needles, more...)
		}
	default:
	}
	return needles
}

// rarer goes by the shortest needle of each.
func rarer(a, b [][]byte) [][]byte {
	byLength := func(x, y []byte) int { return len(x) - len(y) }
	if a == nil || (b != nil && byLength(slices.MinFunc(b, byLength), slices.MinFunc(a, byLength)) > 0) {
		return b
	}
	return a
}

// mayBeIn takes a text without colours.
func (p pattern) mayBeIn(text []byte) bool {
	if p.needles == nil {
		return true
	}
	folded := foldASCII(text)
	return slices.ContainsFunc(p.needles, func(needle []byte) bool { return bytes.Contains(folded, needle) })
}

var small = func() (table [256]byte) {
	for c := range table {
		table[c] = byte(c)
	}
	copy(table['A':], "abcdefghijklmnopqrstuvwxyz")
	return table
}()

func foldASCII(text []byte) []byte {
	folded := make([]byte, len(text))
	for i, c := range text {
		folded[i] = small[c]
	}
	return folded
}

// withoutColours takes out what a terminal would not show, so that a search finds what a reader sees.
func withoutColours(text []byte) []byte {
	var plain []byte
	for {
		before, after, found := bytes.Cut(text, []byte("\x1b["))
		if !found && plain == nil {
			return text
		}
		plain = append(plain, before...)
		if !found {
			return plain
		}
		text = bytes.TrimLeft(after, "0123456789;")
		if len(text) > 0 && 'a' <= small[text[0]] && small[text[0]] <= 'z' {
			text = text[1:]
		}
	}
}
