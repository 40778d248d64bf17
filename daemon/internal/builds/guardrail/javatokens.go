package guardrail

import (
	"errors"
	"slices"
	"strings"
)

var errUnbalanced = errors.New("a bracket, a quote or a comment is not closed")

func isWordByte(b byte) bool {
	return b >= 0x80 || b == '_' || b == '$' || b == '\\' || (b >= '0' && b <= '9') || (b|0x20 >= 'a' && b|0x20 <= 'z')
}

// javaTokens splits source into words, literals and single signs, and drops comments.
func javaTokens(source string) (tokens []string, err error) {
	for source = strings.ReplaceAll(source, "\r\n", "\n"); source != ""; {
		size, keep := 1, true
		switch first := source[0]; {
		case first <= ' ':
			keep = false
		case strings.HasPrefix(source, "//"):
			size, keep = strings.IndexAny(source, "\r\n"), false
			if size < 0 {
				size = len(source)
			}
		case strings.HasPrefix(source, "/*"):
			size, keep = strings.Index(source[2:], "*/")+4, false
			if size < 4 {
				return nil, errUnbalanced
			}
		case first == '"' || first == '\'':
			size = literalSize(source)
			if size < 0 {
				return nil, errUnbalanced
			}
		case isWordByte(first):
			for size < len(source) && isWordByte(source[size]) {
				size++
			}
		}
		if keep {
			tokens = append(tokens, source[:size])
		}
		source = source[size:]
	}
	return tokens, nil
}

func literalSize(source string) int {
	quote := source[:1]
	if strings.HasPrefix(source, `"""`) {
		quote = `"""`
	}
	for i := len(quote); i < len(source) && (source[i] != '\n' || len(quote) == 3); i++ {
		if source[i] == '\\' {
			i++
		} else if strings.HasPrefix(source[i:], quote) {
			return i + len(quote)
		}
	}
	return -1
}

// pairBrackets gives each token the index of its last one: of the bracket that closes it, or else its own.
func pairBrackets(tokens []string) ([]int, error) {
	last := make([]int, len(tokens))
	var open []int
	for i, token := range tokens {
		last[i] = i
		switch token {
		case "(", "[", "{":
			open = append(open, i)
		case ")", "]", "}":
			if len(open) == 0 || !slices.Contains([]string{"()", "[]", "{}"}, tokens[open[len(open)-1]]+token) {
				return nil, errUnbalanced
			}
			last[open[len(open)-1]], open = i, open[:len(open)-1]
		}
	}
	if len(open) > 0 {
		return nil, errUnbalanced
	}
	return last, nil
}
