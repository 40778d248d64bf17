package front

import (
	"bytes"
	"strings"
)

const crlf = "\r\n"

var tokenBytes = func() (allowed [256]bool) {
	for b := byte('!'); b <= '~'; b++ {
		allowed[b] = !strings.ContainsRune(`"(),/:;<=>?@[\]{}`, rune(b))
	}
	return allowed
}()

func isToken(s []byte) bool {
	for _, b := range s {
		if !tokenBytes[b] {
			return false
		}
	}
	return len(s) > 0
}

// isText refuses control characters other than the tab.
func isText(s []byte) bool {
	for _, b := range s {
		if b < ' ' && b != '\t' || b == 0x7f {
			return false
		}
	}
	return true
}

// equalFold folds only ASCII: bytes.EqualFold would take a Kelvin sign for the k of "chunked".
func equalFold(s []byte, lower string) bool {
	if len(s) != len(lower) {
		return false
	}
	for i, b := range s {
		if 'A' <= b && b <= 'Z' {
			b += 'a' - 'A'
		}
		if b != lower[i] {
			return false
		}
	}
	return true
}

func trimSpace(s []byte) []byte {
	for len(s) > 0 && (s[0] == ' ' || s[0] == '\t') {
		s = s[1:]
	}
	for len(s) > 0 && (s[len(s)-1] == ' ' || s[len(s)-1] == '\t') {
		s = s[:len(s)-1]
	}
	return s
}

// cutLine splits a block from readBlock after its first line.
func cutLine(block []byte) (line, rest []byte) {
	end := bytes.IndexByte(block, '\n')
	if end < 1 {
		return nil, nil
	}
	return block[:end-1], block[end+1:]
}

func parseDecimal(digits []byte) (n int64, ok bool) {
	const safeDigits = 18
	for _, b := range digits {
		if b < '0' || b > '9' {
			return 0, false
		}
		n = n*10 + int64(b-'0')
	}
	return n, len(digits) > 0 && len(digits) <= safeDigits
}

func parseVersion(version []byte) (http10, ok bool) {
	http10 = string(version) == "HTTP/1.0"
	return http10, http10 || string(version) == "HTTP/1.1"
}
