package migration

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"oodrel/internal/lazy"
	"oodrel/internal/text"
)

// ChangeLog is one file of Liquibase's.
type ChangeLog struct {
	Sets []ChangeSet
	// Includes are the files that it needs, and Directories those of which it takes all. Both are names on the class path.
	Includes, Directories []string
	// MayBeSkipped lists those of both that have a context or a label.
	MayBeSkipped []string
}

// ChangeSet is what Liquibase runs once.
type ChangeSet struct {
	// Name is FILE::ID::AUTHOR.
	Name string
	// Changes is what its checksum covers, without layout and comments. Dense is that with no white space at all in its SQL.
	Changes, Dense string
	// MayChange is set by runOnChange, runAlways and validCheckSum, and MayBeSkipped by a context, a label or a kind of database.
	MayChange, MayBeSkipped bool
	// RunsOnlyOnce is set if it begins by creating a table, and nothing guards it against one that is there.
	RunsOnlyOnce bool
}

var (
	createsTable = lazy.Regexp(`(?i)^(createTable |sql map\[(\] |sql:)create table )`)
	mayExist     = lazy.Regexp(`(?i)if not exists`)
)

// element is a part of a change log, whichever its format.
type element struct {
	name, text string
	attributes map[string]string
	children   []element
}

// ParseChangeLog returns an empty one for a file of that format which is no change log.
func ParseChangeLog(name string, data []byte) (ChangeLog, error) {
	data = bytes.TrimPrefix(data, []byte("\uFEFF"))
	var root element
	var err error
	switch path.Ext(name) {
	case ".sql":
		root = readSQL(string(data))
	case ".xml":
		root, err = readXML(data)
	default:
		root, err = readYAML(data)
	}
	if err != nil || root.name != "databaseChangeLog" {
		return ChangeLog{}, err
	}
	var log ChangeLog
	for _, e := range root.children {
		if e.isConditional() && e.name != "changeSet" {
			log.MayBeSkipped = slices.Concat(log.MayBeSkipped, e.target(name, "file"), e.target(name, "path"))
		}
		switch e.name {
		case "changeSet":
			log.Sets = append(log.Sets, e.changeSet(cmp.Or(root.attributes["logicalFilePath"], name)))
		case "include":
			log.Includes = append(log.Includes, e.target(name, "file")...)
		case "includeAll":
			log.Directories = append(log.Directories, e.target(name, "path")...)
		}
	}
	return log, nil
}

// target returns nothing for a file that need not be on the class path.
func (e element) target(from, attribute string) []string {
	name := strings.TrimPrefix(strings.TrimPrefix(e.attributes[attribute], "classpath*:"), "classpath:")
	if e.attributes["relativeToChangelogFile"] == "true" {
		name = path.Join(path.Dir(from), name)
	}
	if strings.ContainsAny(name, ":$") || e.attributes["errorIfMissing"] == "false" {
		return nil
	}
	return []string{strings.TrimPrefix(path.Clean(name), "/")}
}

func (e element) isConditional() bool {
	a := e.attributes
	return cmp.Or(a["context"], a["contextFilter"], a["contexts"], a["labels"], a["dbms"], a["ignore"]) != ""
}

func (e element) changeSet(file string) ChangeSet {
	a := e.attributes
	set := ChangeSet{
		Name:         cmp.Or(a["logicalFilePath"], file) + "::" + a["id"] + "::" + a["author"],
		MayChange:    a["runOnChange"] == "true" || a["runAlways"] == "true" || a["validCheckSum"] != "",
		MayBeSkipped: e.isConditional(),
	}
	guarded := a["preConditions"] != "" || a["failOnError"] == "false"
	var changes, dense strings.Builder
	for _, child := range e.children {
		set.MayChange = set.MayChange || child.name == "validCheckSum"
		guarded = guarded || child.name == "preConditions" || child.attributes["ifNotExists"] != ""
		if !slices.Contains([]string{"comment", "rollback", "preConditions", "validCheckSum"}, child.name) {
			child.write(&changes, " ")
			child.write(&dense, "")
			set.MayBeSkipped = set.MayBeSkipped || child.isConditional()
		}
	}
	set.Changes, set.Dense = changes.String(), dense.String()
	set.RunsOnlyOnce = !guarded && createsTable().MatchString(set.Changes) && !mayExist().MatchString(set.Changes)
	return set
}

// uncounted has the attributes of a change that its checksum leaves out. Of a file, it covers the content.
var uncounted = map[string]string{
	"sql": "splitStatements stripComments endDelimiter dbms", "sqlFile": inFile + "splitStatements stripComments endDelimiter dbms",
	"createView": inFile, "createProcedure": inFile + "dbms comments", "createTable": "ifNotExists rowDependencies", "createIndex": "associatedWith",
	"loadData": inFile + "separator quotchar", "loadUpdateData": inFile + "separator quotchar",
}

const inFile = "path file relativeToChangelogFile encoding "

// write puts space for each run of white space in SQL.
func (e element) write(to *strings.Builder, space string) {
	if e.name == "comment" {
		return
	}
	if !slices.Contains([]string{"sql", "createView", "createProcedure"}, e.name) {
		space = " "
	}
	attributes := map[string]string{}
	for name, value := range e.attributes {
		switch {
		case slices.Contains([]string{"sql", "selectQuery", "procedureText", "procedureBody"}, name):
			attributes[name] = strings.Join(strings.Fields(value), space)
		case !slices.Contains(strings.Fields(uncounted[e.name]), name):
			attributes[name] = value
		}
	}
	fmt.Fprint(to, e.name, " ", attributes, " ", strings.Join(strings.Fields(e.text), space), "(")
	if !strings.HasPrefix(e.name, "load") { // its columns do not count either
		for _, child := range e.children {
			child.write(to, space)
		}
	}
	to.WriteString(")")
}

type xmlElement struct {
	XMLName    xml.Name
	Attributes []xml.Attr   `xml:",any,attr"`
	Text       string       `xml:",chardata"`
	Children   []xmlElement `xml:",any"`
}

func readXML(data []byte) (element, error) {
	var root xmlElement
	err := text.XML(data).Decode(&root)
	return root.element(), err
}

func (x xmlElement) element() element {
	e := element{name: x.XMLName.Local, text: x.Text, attributes: map[string]string{}}
	for _, attribute := range x.Attributes {
		e.attributes[attribute.Name.Local] = attribute.Value
	}
	for _, child := range x.Children {
		e.children = append(e.children, child.element())
	}
	return e
}

// readYAML takes JSON too.
func readYAML(data []byte) (element, error) {
	var document any
	err := yaml.Unmarshal(data, &document)
	top, _ := document.(map[string]any)
	if top["databaseChangeLog"] == nil {
		return element{}, err
	}
	return yamlElement("databaseChangeLog", top["databaseChangeLog"]), err
}

// yamlElement makes the items of a list, such as changes, children of the element that has the list.
func yamlElement(name string, node any) element {
	e := element{name: name, attributes: map[string]string{}}
	switch node := node.(type) {
	case []any:
		for _, item := range node {
			part := yamlElement("", item)
			maps.Copy(e.attributes, part.attributes)
			e.children, e.text = append(e.children, part.children...), e.text+part.text
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(node)) {
			switch child := yamlElement(key, node[key]); {
			case key == "changes":
				e.children = append(e.children, child.children...)
			case len(child.children)+len(child.attributes) == 0:
				e.attributes[key] = child.text
			default:
				e.children = append(e.children, child)
			}
		}
		delete(e.attributes, "comment")
	default:
		e.text = strings.Join(strings.Fields(fmt.Sprint(node)), " ")
	}
	return e
}
