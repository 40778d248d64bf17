// Package textdiff shows how a text has changed, without the credentials in it.
package textdiff

import (
	"cmp"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"oodrel/internal/text"
)

// Patch is a unified diff of a file that is not withheld. A side that does not exist is nil.
func Patch(name string, before, after *string) string {
	m := masks{}
	return unified(name, before, after, udiff.DefaultContextLines, func(text string) string { return m.apply(name, text) })
}

// OfResource is Patch for a file of any name in a jar.
func OfResource(name string, before, after *string) (patch, withheld string) {
	if why := cmp.Or(Withheld(name), holdsKey(before), holdsKey(after)); why != "" {
		return "", why
	}
	return Patch(name, before, after), ""
}

// OfConfiguration shows only the changed lines of a host's configuration, and only where its format tells which are credentials.
func OfConfiguration(name string, before, after *string) (patch, withheld string) {
	format := name
	if named(name, []string{"*.options"}) {
		format = "options.properties"
	}
	if Withheld(name) != "" || !named(format, settingsNames) {
		return "", mayHoldSecret
	}
	if why := cmp.Or(holdsKey(before), holdsKey(after)); why != "" {
		return "", why
	}
	m := masks{}
	return unified(name, before, after, 0, func(text string) string { return m.applyStrictly(format, text) }), ""
}

func holdsKey(text *string) string {
	if text != nil && strings.Contains(*text, "PRIVATE KEY-----") {
		return "holds a private key"
	}
	return ""
}

func unified(name string, before, after *string, context int, mask func(string) string) string {
	labels, sides := [2]string{"/dev/null", "/dev/null"}, [2]string{}
	for i, side := range []*string{before, after} {
		if side != nil {
			labels[i], sides[i] = []string{"a/", "b/"}[i]+text.Escape(name, ""), mask(*side)
		}
	}
	patch, _ := udiff.ToUnified(labels[0], labels[1], sides[0], udiff.Lines(sides[0], sides[1]), context) // the edits are of this very text
	return strings.ToValidUTF8(cmp.Or(patch, "--- "+labels[0]+"\n+++ "+labels[1]+"\n"), "\uFFFD")
}
