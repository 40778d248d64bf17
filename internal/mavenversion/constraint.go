package mavenversion

import (
	"fmt"
	"strings"

	"oodrel/internal/lazy"

	goversion "github.com/hashicorp/go-version"
)

var comparison = lazy.Regexp(`^\s*(<=|>=|!=|<|>|=|)\s*([^<>!=\s]\S*)\s*$`)

// Constraint is a set of comparisons that must all hold. The zero value allows every version.
type Constraint struct {
	text    string
	numeric goversion.Constraints
}

// ParseConstraint reads comparisons joined by commas, such as ">= 2.1, < 3". The operators are
// =, !=, <, <=, > and >=; a version alone means =. As in Maven, 3.0-RC1 is below 3, so "< 3" allows it.
func ParseConstraint(text string) (Constraint, error) {
	var normalised []string
	for term := range strings.SplitSeq(text, ",") {
		match := comparison().FindStringSubmatch(term)
		if match == nil {
			return Constraint{}, fmt.Errorf("%q is not a comparison such as >= 2.1; the operators are = != < <= > >=", strings.TrimSpace(term))
		}
		bound, err := Parse(match[2])
		if err != nil {
			return Constraint{}, err
		}
		normalised = append(normalised, match[1]+bound.numeric.String())
	}
	numeric, err := goversion.NewConstraint(strings.Join(normalised, ","))
	if err != nil {
		return Constraint{}, fmt.Errorf("constraint %q: %w", text, err)
	}
	return Constraint{strings.TrimSpace(text), numeric}, nil
}

var joiner = lazy.Regexp(`\s*[&,]\s*|\s+([<>=!])`)

// ParseSpaced is ParseConstraint where spaces or & may join the comparisons too, as in ">= 2.1 < 3".
func ParseSpaced(text string) (Constraint, error) {
	return ParseConstraint(joiner().ReplaceAllString(strings.TrimSpace(text), ",$1"))
}

// Allows reports whether every comparison holds for v.
func (c Constraint) Allows(v Version) bool { return c.numeric.Check(v.numeric) }

// String returns the constraint as it was written.
func (c Constraint) String() string { return c.text }
