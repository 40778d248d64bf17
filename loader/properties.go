package loader

import (
	"errors"
	"strconv"
	"strings"
	"unicode/utf16"
)

const propertiesSpace = " \t\f"

var errUnicodeEscape = errors.New(`\u must be followed by four hexadecimal digits`)

// ParseProperties reads Latin-1 text as java.util.Properties.load does. magiconair/properties
// differs from it in ways that change a class path: it ends a value at a backslash before CRLF.
func ParseProperties(data []byte) (map[string]string, error) {
	values := map[string]string{}
	for _, line := range logicalLines(string(data)) {
		end := 0
		for ; end < len(line) && !strings.ContainsRune("=:"+propertiesSpace, rune(line[end])); end++ {
			if line[end] == '\\' {
				end++
			}
		}
		end = min(end, len(line))
		rest := strings.TrimLeft(line[end:], propertiesSpace)
		if rest != "" && (rest[0] == '=' || rest[0] == ':') {
			rest = strings.TrimLeft(rest[1:], propertiesSpace)
		}
		key, keyErr := unescapeProperty(line[:end])
		value, valueErr := unescapeProperty(rest)
		if keyErr != nil || valueErr != nil {
			return nil, errUnicodeEscape
		}
		values[key] = value
	}
	return values, nil
}

// logicalLines drops comments and blank lines, and joins a line that ends in a backslash to the next.
func logicalLines(text string) []string {
	var lines []string
	var joined strings.Builder
	// Java reads a lone backslash at the very end as an empty key, unless CRLF follows it.
	endsInCRLF := strings.HasSuffix(text, "\r\n")
	for text != "" {
		var line string
		line, text, _ = cutLine(text)
		line = strings.TrimLeft(line, propertiesSpace)
		if joined.Len() == 0 && (line == "" || line[0] == '#' || line[0] == '!') {
			continue
		}
		continues := (len(line)-len(strings.TrimRight(line, `\`)))%2 == 1
		if continues {
			line = line[:len(line)-1]
		}
		joined.WriteString(line)
		if !continues || text == "" && (joined.Len() > 0 || !endsInCRLF) {
			lines = append(lines, joined.String())
			joined.Reset()
		}
	}
	return lines
}

// cutLine cuts at the first LF, CR or CRLF.
func cutLine(text string) (line, rest string, ended bool) {
	end := strings.IndexAny(text, "\r\n")
	switch {
	case end < 0:
		return text, "", false
	case strings.HasPrefix(text[end:], "\r\n"):
		return text[:end], text[end+2:], true
	}
	return text[:end], text[end+1:], true
}

func unescapeProperty(text string) (string, error) {
	units := make([]uint16, 0, len(text))
	for i := 0; i < len(text); i++ {
		unit := uint16(text[i])
		if unit == '\\' && i+1 < len(text) {
			i++
			unit = uint16(escaped(text[i]))
			if unit == 'u' {
				code, err := strconv.ParseUint(text[i+1:min(i+5, len(text))], 16, 16)
				if err != nil || i+5 > len(text) {
					return "", errUnicodeEscape
				}
				unit, i = uint16(code), i+4
			}
		}
		units = append(units, unit)
	}
	return string(utf16.Decode(units)), nil
}
