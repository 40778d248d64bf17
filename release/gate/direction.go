package gate

import (
	"slices"
	"strings"
	"unicode"

	"oodrel/loader/classfile"
	"oodrel/release"
)

// mayUse holds for a jar's own classes and for lower layers, and within platform and domain.
func mayUse(from, to *jar) bool {
	if from.layer == to.layer {
		return from.layer != release.Biz || from == to || from.loose != "" || to.loose != "" || from.Same(to.Identity)
	}
	return to.layer == release.Platform || from.layer == release.Biz
}

// upwardUses also reads annotations and generic types, which tie the code's build to the other layer.
// Libraries may use each other wherever they lie.
func (c *classPath) upwardUses(read *class, own bool) (problems []problem) {
	seen := map[string]bool{}
	check := func(name string, in classfile.Member) {
		forbidden := func(j *jar) bool { return !mayUse(read.jar, j) }
		if seen[name] || !slices.ContainsFunc(c.packages[classfile.PackageOf(name)], forbidden) {
			return
		}
		seen[name] = true
		holders := c.holders(name)
		if len(holders) == 0 || len(filter(holders, forbidden)) < len(holders) || c.system.hasPackage(classfile.PackageOf(name)) {
			return
		}
		if !own && !c.teamCode(read.jar, name) {
			return
		}
		where, member := classfile.JavaName(read.Name), ""
		if in.Name != "" {
			member = in.Java(read.Name)
			where = member
		}
		rule := string(read.jar.layer) + " code may not use the " + string(holders[0].layer) + " layer"
		if read.jar.layer == release.Biz {
			rule = "one business jar may not use another"
		}
		p := wrongDirection.in(read.jar, name, "%s uses %s from %s; %s", where, classfile.JavaName(name), holders[0].path, rule)
		p.class, p.member, p.inPlatform = read.Name, member, false
		problems = append(problems, p)
	}
	for name, in := range read.References() {
		check(name, in)
	}
	return problems
}

// forbiddenTerms reads the names that a platform class declares, and its strings. It passes over
// what the class merely refers to, such as a library's getTaxonomy.
func forbiddenTerms(read *class, terms []string) (problems []problem) {
	if read.jar.layer != release.Platform || len(terms) == 0 {
		return nil
	}
	texts := []string{read.Name}
	for _, member := range slices.Concat(read.Fields, read.Methods) {
		texts = append(texts, member.Name)
	}
	texts = append(texts, read.Strings...)
	for _, term := range terms {
		wanted := words(term)
		if i := slices.IndexFunc(texts, func(text string) bool { return strings.Contains(words(text), wanted) }); i >= 0 {
			p := forbiddenTerm.in(read.jar, term, "%s has the forbidden term %q, in %.100q", classfile.JavaName(read.Name), term, texts[i])
			p.class = read.Name
			problems = append(problems, p)
		}
	}
	return problems
}

// words writes text in lower case with a space around each word, so that "tax" is found in
// TAX_RATE and getTaxRate, and not in "syntax". Each character of a script without case is a word.
func words(text string) string {
	runes, spaced := []rune(text), []rune{' '}
	for i, r := range runes {
		cased := unicode.IsUpper(r) || unicode.IsLower(r)
		starts := i > 0 && unicode.IsUpper(r) && (unicode.IsLower(runes[i-1]) || (i+1 < len(runes) && unicode.IsLower(runes[i+1])))
		if (starts || !cased) && spaced[len(spaced)-1] != ' ' {
			spaced = append(spaced, ' ')
		}
		if cased {
			spaced = append(spaced, unicode.ToLower(r))
		} else if unicode.IsLetter(r) || unicode.IsDigit(r) {
			spaced = append(spaced, r, ' ')
		}
	}
	return strings.TrimSuffix(string(spaced), " ") + " "
}
