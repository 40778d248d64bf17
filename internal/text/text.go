// Package text reads text files as people save them, and keeps users' text harmless on a terminal.
package text

import (
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
	xunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const maxFileBytes = 1 << 20

// ReadFile returns a small file as UTF-8, honouring a byte order mark.
func ReadFile(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	return Read(file)
}

// Read is ReadFile for a file that is open.
func Read(file *os.File) (string, error) {
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(file, xunicode.BOMOverride(transform.Nop)), maxFileBytes+1))
	if err == nil && len(data) > maxFileBytes {
		err = fmt.Errorf("%s is larger than 1 MiB", file.Name())
	}
	return string(data), err
}

// Decode is Read for bytes.
func Decode(data []byte) (string, error) {
	data, _, err := transform.Bytes(xunicode.BOMOverride(transform.Nop), data)
	return string(data), err
}

// IsControl reports characters that move the cursor or reorder text.
func IsControl(r rune) bool { return unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) }

// Escape writes control characters as Go escapes, except those in keep.
func Escape(s, keep string) string {
	var escaped strings.Builder
	for _, r := range s {
		if IsControl(r) && !strings.ContainsRune(keep, r) {
			escaped.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			escaped.WriteRune(r)
		}
	}
	return escaped.String()
}

// Nearest returns the candidate that word is most likely a misspelling of, or "".
func Nearest(word string, candidates []string) string {
	nearest, best := "", min(3, len(word))
	for _, candidate := range candidates {
		if distance := levenshtein.ComputeDistance(word, candidate); distance < best {
			nearest, best = candidate, distance
		}
	}
	return nearest
}

// IsPlain reports valid text of up to limit bytes, with no control characters but line ends and tabs.
func IsPlain(s string, limit int) bool {
	return len(s) <= limit && utf8.ValidString(s) && !strings.ContainsFunc(s, func(r rune) bool { return IsControl(r) && !strings.ContainsRune("\r\n\t", r) })
}
