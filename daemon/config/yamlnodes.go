package config

import (
	"errors"
	"fmt"
	"io"
	"sort"
	"strings"

	"go.yaml.in/yaml/v3"

	"oodrel/internal/lazy"
)

const openQuote = "found unexpected end of stream"

var claimedLine = lazy.Regexp(`^yaml: (line \d+: )?`)

// parseDocuments reads YAML that was written for another program. Empty documents are left out.
func parseDocuments(source string) ([]*yaml.Node, []string) {
	if problems := notUTF8(source); problems != nil {
		return nil, problems
	}
	documents, err := documentsOf(source)
	if err == nil {
		return documents, nil
	}
	return nil, locate(strings.SplitAfter(source, "\n"), err.Error())
}

// locate finds the first line that brings a syntax error about. The decoder often names the one where the enclosing block begins.
func locate(lines []string, failure string) []string {
	errorUpTo := func(i int) string {
		_, err := documentsOf(strings.Join(lines[:max(i+1, 0)], ""))
		return fmt.Sprint(err)
	}
	firstWith := func(failure string, last int) int {
		return sort.Search(last, func(i int) bool { return errorUpTo(i) == failure })
	}
	at := firstWith(failure, len(lines)-1)
	// An open quote runs on to the next one, and the decoder fails there or a line later.
	for _, before := range []int{at - 1, at - 2} {
		if earlier := errorUpTo(before); strings.HasSuffix(earlier, openQuote) {
			at, failure = firstWith(earlier, before), earlier
			break
		}
	}
	cause := claimedLine().ReplaceAllString(failure, "")
	switch cause {
	case openQuote:
		cause = "a quote opens here, and is not closed on this line"
	case "mapping values are not allowed in this context":
		cause = "a second `: ` follows a value, so a line end is lost, the indent is wrong or the value needs quotes"
	case "did not find expected key", "did not find expected '-' indicator":
		cause = "this does not fit the block above it, so the indent is wrong or a line end is lost"
	}
	return append(falseSpaceInLayout(lines[at:at+1], at), fmt.Sprintf("line %d: %s: %.120q", at+1, cause, strings.TrimSpace(lines[at])))
}

func documentsOf(source string) (documents []*yaml.Node, err error) {
	decoder := yaml.NewDecoder(strings.NewReader(source))
	for {
		var document yaml.Node
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			return documents, nil
		}
		if err != nil {
			return nil, err
		}
		if len(document.Content) > 0 && document.Content[0].ShortTag() != "!!null" {
			documents = append(documents, document.Content[0])
		}
	}
}

func decodeNode(node *yaml.Node, into any) []string {
	if err := node.Decode(into); err != nil {
		return explain(err)
	}
	return nil
}

func resolved(node *yaml.Node) *yaml.Node {
	if node.Alias != nil {
		return node.Alias
	}
	return node
}

// nodeAt is the value of the first of these keys that a mapping has, or else an empty node.
func nodeAt(mapping *yaml.Node, keys ...string) *yaml.Node {
	mapping = resolved(mapping)
	for _, key := range keys {
		for i := 0; mapping.Kind == yaml.MappingNode && i < len(mapping.Content); i += 2 {
			if mapping.Content[i].Value == key {
				return resolved(mapping.Content[i+1])
			}
		}
	}
	return &yaml.Node{}
}

func textAt(mapping *yaml.Node, keys ...string) string { return nodeAt(mapping, keys...).Value }

// entry is an item of a list, or a value of a mapping with its key.
type entry struct {
	key   string
	value *yaml.Node
}

// entriesOf takes a single word for a list of one.
func entriesOf(node *yaml.Node) (entries []entry) {
	node = resolved(node)
	if node.Kind == yaml.ScalarNode && node.ShortTag() != "!!null" {
		return []entry{{value: node}}
	}
	for i, child := range node.Content {
		switch {
		case node.Kind == yaml.SequenceNode:
			entries = append(entries, entry{value: resolved(child)})
		case i%2 == 1:
			entries = append(entries, entry{node.Content[i-1].Value, resolved(child)})
		}
	}
	return entries
}
