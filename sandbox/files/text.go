package files

import (
	"bytes"
	"slices"
	"strings"
	"unicode/utf8"

	"oodrel/internal/codes"
	"oodrel/internal/fault"
)

// sniffBytes is how far a file is looked at for a zero byte, as git does.
const sniffBytes = 8000

var bom, crlf, lf = []byte("\uFEFF"), []byte("\r\n"), []byte("\n")

func isBinary(data []byte) bool { return bytes.IndexByte(data[:min(len(data), sniffBytes)], 0) >= 0 }

// CheckText refuses a file that the tools for text would garble.
func CheckText(name string, start []byte) error {
	switch {
	case bytes.HasPrefix(start, []byte{0xff, 0xfe}), bytes.HasPrefix(start, []byte{0xfe, 0xff}):
		return fault.New(codes.NotText, "%s is saved as UTF-16", name).WithHint("save it as UTF-8")
	case isBinary(start):
		return fault.New(codes.NotText, "%s is binary", name).WithHint("`oodrel workspace push` and `pull` carry any bytes")
	}
	return nil
}

// withLineEnds gives text that has no CR of its own the line ends of another, if those are all CRLF.
func withLineEnds(text string, of []byte) []byte {
	if ends := bytes.Count(of, lf); ends > 0 && ends == bytes.Count(of, crlf) && !strings.Contains(text, "\r") {
		text = strings.ReplaceAll(text, "\n", "\r\n")
	}
	return []byte(text)
}

// Rewrite returns a file's new bytes, with the line ends and the byte order mark that it had.
func Rewrite(name string, old []byte, text string) ([]byte, error) {
	if !utf8.Valid(old) && strings.ContainsRune(text, utf8.RuneError) {
		return nil, fault.New(codes.NotText, "%s is not UTF-8, and this text has U+FFFD in place of its bytes", name).
			WithHint("fs/edit changes a part, and leaves the other bytes alone")
	}
	data := withLineEnds(text, old)
	if bytes.HasPrefix(old, bom) && !bytes.HasPrefix(data, bom) {
		data = slices.Concat(bom, data)
	}
	return data, nil
}

// mayCutCharacter reports whether a byte could be the second of a character in GBK, Big5 or Shift JIS.
func mayCutCharacter(before []byte, first byte) bool {
	second := false
	for _, b := range before[bytes.LastIndexByte(before, '\n')+1:] {
		second = !second && b > 0x80
	}
	return second && first >= 0x40
}

// Replace changes the one place that has the old text. A plain line end in either text stands for the file's own.
func Replace(name string, data []byte, old, replacement string) ([]byte, error) {
	if err := CheckText(name, data); err != nil {
		return nil, err
	}
	wanted := withLineEnds(old, data)
	if !bytes.Contains(data, wanted) { // a file may have both kinds
		wanted = withLineEnds(old, crlf)
	}
	at := bytes.Index(data, wanted)
	switch {
	case at < 0 || old == "":
		return nil, fault.New(codes.NoMatch, "%s does not have that text", name).WithHint("read the file again, and copy the text with its spaces and tabs")
	case bytes.Contains(data[at+1:], wanted):
		return nil, fault.New(codes.SeveralMatches, "%s has that text more than once, first in line %d", name, bytes.Count(data[:at], lf)+1).
			WithHint("add the lines around it, until it is the only one")
	}
	before, after := data[:at], data[at+len(wanted):]
	if !utf8.Valid(data) && (strings.ContainsFunc(replacement, func(r rune) bool { return r >= utf8.RuneSelf }) || mayCutCharacter(before, wanted[0])) {
		return nil, fault.New(codes.NotText, "%s is not UTF-8, and this edit could garble it", name).
			WithHint(`write only ASCII, such as \u7a0e, and begin the old text after a space or a sign; or save the file as UTF-8`)
	}
	// The nearest line end is the model: the next one, or in the last line the one before.
	model := before[max(0, bytes.LastIndexByte(before, '\n')-1):]
	if end := bytes.IndexByte(data[at:], '\n'); end >= 0 {
		model = data[max(0, at+end-1) : at+end+1]
	}
	return slices.Concat(before, withLineEnds(replacement, model), after), nil
}
