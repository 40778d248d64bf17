package loader

import (
	"fmt"
	"slices"
	"strings"
)

// These limits stop definitions that double at each step, or nest without end.
const (
	maxPlaceholderWork  = 16 << 20
	maxPlaceholderDepth = 64
	// placeholderCost is the work of one expansion, apart from its bytes.
	placeholderCost = 64
)

// placeholders fills in ${name} and ${name:default}. An unknown name stays as it is written.
type placeholders struct {
	lookUp func(name string) (string, bool)
	// work counts the bytes handled by all calls.
	work int
}

// fill expands text. open holds the placeholders that are being expanded around it.
func (p *placeholders) fill(text string, open ...string) (string, error) {
	p.work += len(text) + placeholderCost
	if p.work > maxPlaceholderWork || len(open) > maxPlaceholderDepth {
		return "", fmt.Errorf("its placeholders grow %w", ErrLimit)
	}
	var filled strings.Builder
	for {
		before, inner, after, found := cutPlaceholder(text)
		if !found {
			return filled.String() + text, nil
		}
		if slices.Contains(open, inner) {
			return "", fmt.Errorf("the placeholder ${%s} refers to itself", inner)
		}
		value, err := p.value(inner, append(open, inner))
		if err != nil {
			return "", err
		}
		filled.WriteString(before)
		filled.WriteString(value)
		text = after
	}
}

func (p *placeholders) value(inner string, open []string) (string, error) {
	key, err := p.fill(inner, open...)
	if err != nil {
		return "", err
	}
	value, known := p.lookUp(key)
	if !known {
		name, fallback, hasFallback := strings.Cut(key, ":")
		if !hasFallback {
			return "${" + inner + "}", nil
		}
		value, known = p.lookUp(name)
		if !known {
			value = fallback
		}
	}
	return p.fill(value, open...)
}

// cutPlaceholder finds the first ${ and the brace that balances it.
func cutPlaceholder(text string) (before, inner, after string, found bool) {
	before, rest, _ := strings.Cut(text, "${")
	depth := 0
	for i := range len(rest) {
		switch rest[i] {
		case '{':
			depth++
		case '}':
			if depth == 0 {
				return before, rest[:i], rest[i+1:], true
			}
			depth--
		}
	}
	return "", "", "", false
}
