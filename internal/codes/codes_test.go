package codes

import (
	"flag"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	root      = "../../"
	indexPage = root + "docs/codes.md"
	// What follows this line of the page is made from the declarations.
	generated = "<!-- go test ./internal/codes -update writes the rest. -->\n"
)

var update = flag.Bool("update", false, "write the index in docs/codes.md")

func read(t *testing.T, path string) string {
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(data)
}

// explainer returns a function that links a code to the first page that names it.
func explainer(t *testing.T, ownText string) func(code string) string {
	paths, err := filepath.Glob(root + "docs/*.md")
	require.NoError(t, err)
	pages := map[string]string{}
	for _, path := range paths {
		pages[filepath.Base(path)] = read(t, path)
	}
	pages["codes.md"] = ownText
	// The pages that have tables of codes come first.
	order := append([]string{"codes.md", "commands.md", "selfcheck.md", "gate.md"}, slices.Sorted(maps.Keys(pages))...)
	return func(code string) string {
		for _, inTable := range []string{"\n\\|[^\n]*", ""} {
			named := regexp.MustCompile(inTable + "`" + code + "`")
			if i := slices.IndexFunc(order, func(page string) bool { return named.MatchString(pages[page]) }); i >= 0 {
				return fmt.Sprintf("[`%s`](%s)", code, order[i])
			}
		}
		t.Errorf("no page in docs explains %s", code)
		return code
	}
}

func TestIndexPageHasEveryCodeAndAPageThatExplainsIt(t *testing.T) {
	page := read(t, indexPage)
	ownText, _, found := strings.Cut(page, generated)
	require.True(t, found)
	link := explainer(t, ownText)
	byResult := map[string][]string{}
	var findings []string
	for _, code := range slices.Sorted(maps.Keys(declared)) {
		for _, result := range declared[code] {
			cells := fmt.Sprintf("| %d | %d |", result.Exit, result.Status)
			byResult[cells] = append(byResult[cells], link(code))
		}
		if len(declared[code]) == 0 {
			findings = append(findings, link(code))
		}
	}
	want := ownText + generated + "\n## Errors\n\n| Exit | HTTP | Codes |\n|---|---|---|\n"
	for _, cells := range slices.Sorted(maps.Keys(byResult)) {
		want += cells + " " + strings.Join(byResult[cells], ", ") + " |\n"
	}
	want += "\n## Findings\n\n" + strings.Join(findings, ", ") + "\n"
	if *update {
		require.NoError(t, os.WriteFile(indexPage, []byte(want), 0o644))
		return
	}
	assert.Equal(t, want, page, "run go test ./internal/codes -update")
}

func TestCommandReferenceGivesTheDeclaredExitCodes(t *testing.T) {
	_, table, _ := strings.Cut(read(t, root+"docs/commands.md"), "\n## Error codes\n")
	rows := regexp.MustCompile(`(?m)^\| ([0-9, ]+) \| (.*?) \|`).FindAllStringSubmatch(table, -1)
	require.Greater(t, len(rows), 40)
	for _, row := range rows {
		for code := range strings.SplitSeq(strings.ReplaceAll(row[2], "`", ""), ", ") {
			for exit := range strings.SplitSeq(row[1], ", ") {
				isDeclared := slices.ContainsFunc(declared[code], func(r Result) bool { return strconv.Itoa(r.Exit) == exit })
				assert.True(t, isDeclared, "%s is not declared with exit code %s", code, exit)
			}
		}
	}
}

// productSource joins all Go files that go into the binary, but for this package's.
func productSource(t *testing.T) string {
	var source strings.Builder
	for _, top := range []string{"cmd", "daemon", "loader", "release", "sandbox", "selfcheck", "internal/fault", "internal/disk", "internal/proc"} {
		require.NoError(t, filepath.WalkDir(root+top, func(path string, _ fs.DirEntry, err error) error {
			if strings.HasSuffix(path, ".go") && !strings.HasSuffix(path, "_test.go") {
				source.WriteString(read(t, path))
			}
			return err
		}))
	}
	return source.String()
}

func TestProductUsesTheDeclaredCodesAndNoOthers(t *testing.T) {
	source := productSource(t)
	spelledOut := regexp.MustCompile(`(fault\.New\(|fault\.Is\(\w+, |\bCode(:| ==| !=| =) +)"\w*[a-z]"`)
	assert.Empty(t, spelledOut.FindAllString(source, -1), "declare these in internal/codes")
	declarations := regexp.MustCompile(`(\w+) += declare\("(\w+)"(,?)`).FindAllStringSubmatch(read(t, "errors.go")+read(t, "findings.go"), -1)
	require.Len(t, declared, len(declarations), "a code is declared twice")
	used := map[string]bool{}
	for _, use := range regexp.MustCompile(`codes\.(\w+)`).FindAllStringSubmatch(source, -1) {
		used[use[1]] = true
	}
	for _, declaration := range declarations {
		name, code, hasResult := declaration[1], declaration[2], declaration[3] != ""
		assert.True(t, used[name] || strings.HasPrefix(code, "sandbox_no_"), "nothing reports %s", code) // those are named after the walls
		assert.True(t, hasResult || !strings.Contains(source, "New(codes."+name+","), "%s is an error, and needs a result", code)
	}
}

func TestStatus(t *testing.T) {
	for _, c := range []struct {
		code         string
		exit, status int
	}{
		{Frozen, 3, 409}, {Unauthorized, 3, 401}, {NoSuchApp, 2, 404}, {DiskFull, 1, 507}, {LeftRunning, 7, 422},
		{PortInUse, 3, 409}, {PortInUse, 1, 500}, {"of_a_later_version", 4, 423}, {"of_a_later_version", 99, 500},
	} {
		assert.Equal(t, c.status, Status(c.code, c.exit), c)
	}
}
