package javac

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"oodrel/internal/fixture"
)

var printed = map[string]string{
	"maven": "[\x1b[1;31mERROR\x1b[m] /w/税.java:[2,17] cannot find symbol\n  symbol: x\n[INFO] 1 error\n" +
		"[ERROR] /w/税.java:[2,17] cannot find symbol\n[ERROR]   symbol: x\n[ERROR] -> [Help 1]\n",
	"forked maven": "[ERROR] /w/税.java:[2,9] error: cannot find symbol\r\n  symbol: x\r\n",
	"gradle": "/w/税.java:2: error: cannot find symbol\n\tint 名 = x;\n         ^\n  symbol: x\n1 error\n> Compilation failed\n" +
		"  /w/税.java:2: error: cannot find symbol\n  \tint 名 = x;\n           ^\n    symbol: x\n  1 error\n",
}

func TestParseDiagnostics(t *testing.T) {
	dir := t.TempDir()
	fixture.WriteFile(t, filepath.Join(dir, "税.java"), []byte("class A {\n\tint 名 = x;\n}"))
	for tool, text := range printed {
		assert.Equal(t, []Diagnostic{{"error", "税.java", 2, 10, "", "cannot find symbol\n  symbol: x"}},
			ParseDiagnostics(dir, []byte(strings.ReplaceAll(text, "/w", dir))), tool)
	}
}

func TestWarningsGiveWayToErrorsAtTheLimit(t *testing.T) {
	var text []byte
	for line := range 2 * maxDiagnostics {
		text = fmt.Appendf(text, "A.java:%d: warning: old\n", line+1)
	}
	found := ParseDiagnostics(t.TempDir(), append(text, "error: last\n"...))
	require.Len(t, found, maxDiagnostics)
	assert.Equal(t, "last", found[maxDiagnostics-1].Message)
}

func FuzzParseDiagnostics(f *testing.F) {
	for _, text := range printed {
		f.Add([]byte(text))
	}
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, output []byte) {
		seen := map[Diagnostic]bool{}
		for _, d := range ParseDiagnostics(dir, output) {
			require.False(t, seen[d])
			seen[d] = true
			require.Contains(t, []string{"error", "warning"}, d.Severity)
			require.True(t, d.Line >= 0 && d.Column >= 0 && d.Message != "" && utf8.ValidString(d.Message), "%+v", d)
		}
		require.LessOrEqual(t, len(seen), maxDiagnostics)
	})
}

func TestKotlinsDiagnosticsAndGradlesCause(t *testing.T) {
	output := "e: file:///w/a%20b/Tax.kt:3:15 Unresolved reference 'x'.\nw: file:///w/build.gradle.kts:1:2: Deprecated\n\n" +
		"* Where:\nBuild file '/w/build.gradle' line: 3\n\n* What went wrong:\nA problem occurred.\n> No such method\n\n* Try:\n> Run again\n"
	assert.Equal(t, []Diagnostic{
		{Severity: "error", File: "a b/Tax.kt", Line: 3, Column: 15, Message: "Unresolved reference 'x'."},
		{Severity: "warning", File: "build.gradle.kts", Line: 1, Column: 2, Message: "Deprecated"},
	}, ParseDiagnostics("/w", []byte(output)))
	assert.Equal(t, "Build file '/w/build.gradle' line: 3 A problem occurred. > No such method", GradleCause(output))
}
