package guardrail

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"oodrel/internal/digest"
	"oodrel/internal/lazy"
	"oodrel/loader"
)

// maxYAMLNodes bounds what aliases can expand to.
const maxYAMLNodes, maxDocuments = 200_000, 200

var errTooLarge = errors.New("the file is too large or nests too deeply")

var (
	documentStart = lazy.Regexp(`(?m)^[#!]---[ \t\f\r]*$`)
	// Maven fills these in before any YAML is read, and Spring's parser takes a version that Go's does not.
	mavenValue, yamlVersion = lazy.Regexp(`@([\w.-]+)@`), lazy.Regexp(`(?m)^%YAML .*`)
)

// addDocument makes the profiles that a document is for a part of what each of its keys means.
func (u units) addDocument(document units) {
	var condition string
	for _, key := range document.ids() {
		if matchKey("spring.config.activate", key) || key == "spring.profiles" || strings.HasPrefix(key, "spring.profiles[") {
			condition += key + document[key].meaning
		}
	}
	condition = digest.Bytes([]byte(condition))[:16]
	for key, value := range document {
		u.put(key, value.Subject, condition+value.meaning)
	}
}

func readProperties(data []byte) (units, error) {
	found, documents := units{}, documentStart().Split(string(data), maxDocuments+1)
	if len(documents) > maxDocuments {
		return nil, errTooLarge
	}
	for _, source := range documents {
		values, err := loader.ParseProperties([]byte(source))
		if err != nil {
			return nil, err
		}
		document := units{}
		for key, value := range values {
			document.put(key, Subject{Key: key, Part: true}, strconv.Quote(value))
		}
		found.addDocument(document)
	}
	return found, nil
}

func readYAML(data []byte) (units, error) {
	all, found, room := units{}, units{}, maxYAMLNodes
	data = yamlVersion().ReplaceAll(mavenValue().ReplaceAll(data, []byte("maven~$1~")), nil)
	var flatten func(key string, node *yaml.Node)
	flatten = func(key string, node *yaml.Node) {
		room--
		if room < 0 || len(key) > 1000 {
			room = -1
			return
		}
		switch node.Kind {
		case yaml.AliasNode:
			room -= 20 // a merge lengthens no key, so this is what ends a cycle early
			flatten(key, node.Alias)
		case yaml.MappingNode:
			for i := 0; i+1 < len(node.Content); i += 2 {
				name := node.Content[i]
				if name.Alias != nil {
					name = name.Alias
				}
				if name.Tag == "!!merge" {
					flatten(key, node.Content[i+1])
				} else {
					flatten(strings.TrimPrefix(key+"."+name.Value, "."), node.Content[i+1])
				}
			}
		case yaml.SequenceNode:
			for i, item := range node.Content {
				flatten(fmt.Sprintf("%s[%d]", key, i), item)
			}
		default:
			room -= len(found[key].meaning)/64 + len(node.Value)/64
			found.put(key, Subject{Key: key, Part: true}, strconv.Quote(node.Value))
		}
	}
	for decoder := yaml.NewDecoder(bytes.NewReader(data)); room >= 0; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return all, nil
		} else if err != nil {
			return nil, fmt.Errorf("%.200s", err.Error())
		}
		for _, node := range document.Content {
			flatten("", node)
		}
		all.addDocument(found)
		found, room = units{}, room-maxYAMLNodes/maxDocuments
	}
	return nil, errTooLarge
}
