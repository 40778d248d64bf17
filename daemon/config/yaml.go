package config

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"oodrel/internal/lazy"
)

// decodeYAML is how every YAML file that users write for oodrel is read. It also returns the document.
func decodeYAML(source string, into any) (document *yaml.Node, problems []string) {
	if problems := notUTF8(source); problems != nil {
		return nil, problems
	}
	document = &yaml.Node{}
	if err := yaml.Unmarshal([]byte(source), document); err != nil {
		return nil, append(falseSpaceInLayout(strings.Split(source, "\n"), 0), explain(err)...)
	}
	if problems := falseSpaceInWords(document); problems != nil {
		return nil, problems
	}
	decoder := yaml.NewDecoder(strings.NewReader(source))
	decoder.KnownFields(true)
	if err := decoder.Decode(into); err != nil && !errors.Is(err, io.EOF) {
		return nil, explain(err)
	}
	var rest any
	if err := decoder.Decode(&rest); rest != nil || (err != nil && !errors.Is(err, io.EOF)) {
		return nil, []string{"there is a second YAML document after `---`, which would be ignored"}
	}
	return document, nil
}

func notUTF8(source string) []string {
	if i := slices.IndexFunc(strings.Split(source, "\n"), func(line string) bool { return !utf8.ValidString(line) }); i >= 0 {
		return []string{fmt.Sprintf("line %d is not UTF-8; save the file as UTF-8", i+1)}
	}
	return nil
}

// falseSpace is what looks like a space or like nothing, and is a letter to YAML. Web pages and chats put them in.
const falseSpace = `[\x{A0}\x{2000}-\x{200B}\x{202F}\x{205F}\x{2060}\x{3000}\x{FEFF}]`

var (
	// In the indent, or after the sign of a key or an item.
	inLayout = lazy.Regexp(`^ *(\t|` + falseSpace + `)|^[^#"']*?[:,\[{-] *(` + falseSpace + `)`)
	// At either end, or where a space would have ended a key or begun a comment or an item. Prose may have one elsewhere.
	inWords = lazy.Regexp(`(?:^|^-|:| )(` + falseSpace + `)|(` + falseSpace + `)(?:$|#| )`)
)

// falseSpaceInLayout names the usual cause of a syntax error that the decoder describes in other words, and on another line.
func falseSpaceInLayout(lines []string, linesBefore int) []string {
	for i, line := range lines {
		if match := inLayout().FindStringSubmatch(line); match != nil {
			return []string{describeFalseSpace(linesBefore+i+1, match[1]+match[2])}
		}
	}
	return nil
}

// falseSpaceInWords finds the first that has become part of a key or a value without quotes.
func falseSpaceInWords(node *yaml.Node) []string {
	if match := inWords().FindStringSubmatch(node.Value); match != nil && node.Style == 0 {
		return []string{describeFalseSpace(node.Line, match[1]+match[2])}
	}
	for _, child := range node.Content {
		if problems := falseSpaceInWords(child); problems != nil {
			return problems
		}
	}
	return nil
}

func describeFalseSpace(line int, found string) string {
	character, _ := utf8.DecodeRuneInString(found)
	name := "an unusual or invisible space"
	switch character {
	case '\t':
		return fmt.Sprintf("line %d is indented with a tab character; YAML takes only spaces", line)
	case '\u00A0', '\u202F':
		name = "a no-break space"
	case '\u3000':
		name = "a full-width space"
	}
	return fmt.Sprintf("line %d has %s (%U), which YAML takes for a letter; replace each by a plain space, or quote a value that needs one", line, name, character)
}
