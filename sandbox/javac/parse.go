package javac

import (
	"io"
	"net/url"
	"os"
	"strconv"
	"strings"
	"syscall"
	"unicode/utf16"
	"unicode/utf8"

	"oodrel/internal/lazy"

	"golang.org/x/text/encoding/simplifiedchinese"
)

const (
	maxSourceBytes = 4 << 20
	maxDetailLines = 40
	tabWidth       = 8
)

var (
	colour = lazy.Regexp("\x1b\\[[0-9;]*m")
	// [ERROR] /w/A.java:[3,15] cannot find symbol
	mavenHead = lazy.Regexp(`^\[(ERROR|WARNING|WARN)\] +(\S.*?\.java):(?:\[(\d{1,9})(?:,(\d{1,9}))?\])? (.*)`)
	// /w/A.java:3: error: cannot find symbol. Gradle repeats it indented.
	javacHead = lazy.Regexp(`^( *)(?:([^\s\[].*?\.java):(?:(\d{1,9}):)? )?(error|warning|错误|警告)[:：] ?(.*)`)
	// e: file:///w/A.kt:3:15 Unresolved reference, also for a build script.
	kotlinHead = lazy.Regexp(`^([ew]): file://(/.*?\.kts?):(\d{1,9}):(\d{1,9}):? (.*)`)
	// A failure of the compiler plugin with no place in a source.
	mavenFatal = lazy.Regexp(`^\[ERROR\] Failed to execute goal .*Fatal error compiling: (?:error: )?(.*?)(?: -> \[Help \d+\])?$`)
	forkedKind = lazy.Regexp(`^(error|warning|错误|警告)[:：] ?`)
	caretLine  = lazy.Regexp(`^[ \t]*\^$`)
)

// ParseDiagnostics finds the diagnostics in what Maven, Gradle or javac printed about the project in dir.
// It reads the sources that Maven names, to undo Maven's counting of tabs.
func ParseDiagnostics(dir string, output []byte) []Diagnostic {
	text := strings.ToValidUTF8(string(colour().ReplaceAll(output, nil)), "\uFFFD")
	lines := strings.Split(strings.ReplaceAll(text, "\r\n", "\n"), "\n")
	p := parser{dir: dir, sources: map[string][]string{}}
	var found []Diagnostic
	// Summaries repeat a diagnostic with other indentation, or with fewer details.
	seen := map[Diagnostic]bool{}
	for i := 0; i < len(lines); i++ {
		d, used := p.parse(lines[i], lines[i+1:min(len(lines), i+1+maxDetailLines)])
		i += used
		key := d
		key.Message, _, _ = strings.Cut(d.Message, "\n")
		if d.Message != "" && !seen[key] {
			seen[key] = true
			found = append(found, d)
		}
	}
	return tidy(found)
}

type parser struct {
	dir     string
	sources map[string][]string
}

// parse returns the diagnostic that starts at head, if any, and how many following lines are its own.
func (p parser) parse(head string, rest []string) (Diagnostic, int) {
	if match := mavenHead().FindStringSubmatch(head); match != nil {
		return p.maven(match, rest)
	}
	if match := mavenFatal().FindStringSubmatch(head); match != nil {
		return Diagnostic{Severity: severityError, Message: match[1]}, 0
	}
	if match := kotlinHead().FindStringSubmatch(head); match != nil {
		return p.kotlin(match), 0
	}
	if match := javacHead().FindStringSubmatch(head); match != nil {
		return p.javac(match, rest)
	}
	return Diagnostic{}, 0
}

func (p parser) maven(head, rest []string) (d Diagnostic, used int) {
	d = Diagnostic{Severity: severity(head[1]), File: relative(head[2], p.dir), Line: number(head[3]), Message: head[5]}
	if d.Line == 0 && strings.Contains(d.Message, "uses ") || strings.HasPrefix(d.Message, "Recompile with") {
		return Diagnostic{}, 0 // a note
	}
	if kind := forkedKind().FindString(d.Message); kind != "" && head[4] != "" {
		// From a forked javac, Maven counts the spaces before the caret.
		d.Message, d.Column = d.Message[len(kind):], column(p.line(d), number(head[4])+1, 1)
	} else {
		d.Column = column(p.line(d), number(head[4]), tabWidth)
	}
	for _, line := range rest {
		line = strings.TrimPrefix(line, "["+head[1]+"] ")
		if !isDetail(line) {
			break
		}
		d.Message += "\n" + line
		used++
	}
	return d, used
}

func (p parser) javac(head, rest []string) (d Diagnostic, used int) {
	indent := head[1]
	d = Diagnostic{Severity: severity(head[4]), File: relative(head[2], p.dir), Line: number(head[3]), Message: head[5]}
	if d.Line > 0 && len(rest) >= 2 && caretLine().MatchString(rest[1]) {
		d.Column = column(strings.TrimPrefix(rest[0], indent), len(strings.TrimPrefix(rest[1], indent)), 1)
		used = 2
	}
	for _, line := range rest[used:] {
		line = strings.TrimPrefix(line, indent)
		if !isDetail(line) || javacHead().MatchString(line) {
			break
		}
		d.Message += "\n" + line
		used++
	}
	return d, used
}

func (p parser) kotlin(head []string) Diagnostic {
	file, err := url.PathUnescape(head[2])
	if err != nil {
		file = head[2]
	}
	d := Diagnostic{Severity: severityWarning, File: relative(file, p.dir), Line: number(head[3]), Column: number(head[4]), Message: head[5]}
	if head[1] == "e" {
		d.Severity = severityError
	}
	return d
}

func isDetail(line string) bool { return strings.HasPrefix(line, " ") && strings.TrimSpace(line) != "" }

func severity(word string) string {
	if strings.EqualFold(word, severityError) || word == "错误" {
		return severityError
	}
	return severityWarning
}

func number(digits string) int {
	n, _ := strconv.Atoi(digits) // none means unknown
	return n
}

// column turns javac's count, in UTF-16 units and with tab stops, into characters.
func column(line string, counted, tab int) int {
	characters, units := 0, 0
	for _, c := range line {
		if units >= counted-1 {
			break
		}
		characters++
		if c == '\t' {
			units += tab - units%tab
		} else {
			units += utf16.RuneLen(c)
		}
	}
	return max(min(counted, 1), characters+counted-units)
}

// line returns the source line of a diagnostic, or "".
func (p parser) line(d Diagnostic) string {
	lines, ok := p.sources[d.File]
	if !ok && len(p.sources) < maxDiagnostics {
		lines = strings.Split(readSource(p.dir, d.File), "\n")
		p.sources[d.File] = lines
	}
	if d.Line < 1 || d.Line > len(lines) {
		return ""
	}
	return lines[d.Line-1]
}

// readSource trusts the name no more than the build that printed it: it stays in dir and waits for no pipe.
func readSource(dir, name string) string {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return ""
	}
	defer root.Close()
	file, err := root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return ""
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	data, _ := io.ReadAll(io.LimitReader(file, maxSourceBytes)) // a part serves as far as it goes
	if !utf8.Valid(data) {
		// The likeliest other encoding; it matters only for where characters begin.
		data, _ = simplifiedchinese.GBK.NewDecoder().Bytes(data)
	}
	return string(data)
}
