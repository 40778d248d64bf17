package metrics

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"oodrel/internal/text"
)

func TestLabelLeavesPlainTextAlone(t *testing.T) {
	for _, value := range []string{"", "1.0-RC1+b7", "税务 规则", `a"b\c{d},e`, strings.Repeat("x", maxLabelBytes)} {
		assert.Equal(t, value, label(value))
	}
}

func TestLabelMarksWhatItChanges(t *testing.T) {
	for value, shown := range map[string]string{
		"a\nb":                   `a\nb`,
		"\x1b[2J":                `\x1b[2J`,
		"tax\u202e":              `tax\u202e`,
		"caf\xe9":                "caf\uFFFD",
		strings.Repeat("x", 101): strings.Repeat("x", 91),
		strings.Repeat("税", 50):  strings.Repeat("税", 30),
	} {
		before, mark, _ := strings.Cut(label(value), "~")
		assert.Equal(t, shown, before)
		assert.Len(t, mark, markDigits)
	}
}

func FuzzLabel(f *testing.F) {
	for _, seed := range []string{"tax", "\xff", "\x00\r\n", strings.Repeat("\n", 99), strings.Repeat("\xff", 100), strings.Repeat("𝒳", 1<<10)} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, value string) {
		shown := label(value)
		require.LessOrEqual(t, len(shown), maxLabelBytes)
		require.True(t, utf8.ValidString(shown))
		require.False(t, strings.ContainsFunc(shown, text.IsControl))
		require.NotEqual(t, label(value+"\xfe"), label(value+"\xff"))
	})
}
