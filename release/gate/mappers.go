package gate

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"oodrel/internal/text"
)

const maxMapper = 8 << 20

// mapper is one of MyBatis's XML files.
type mapper struct {
	file, namespace string
	// classes are those that it names in full. The others are aliases.
	classes []string
	// repeated is the id of a statement that it has twice.
	repeated string
	err      error
}

func parseMapper(file string, data []byte) (m mapper, isMapper bool) {
	if !bytes.Contains(data, []byte("mybatis-3-mapper.dtd")) {
		return m, false
	}
	m.file = file
	decoder := text.XML(data)
	decoder.Entity = xml.HTMLEntity
	for statements := map[string]bool{}; m.err == nil; {
		var token xml.Token
		token, m.err = decoder.Token()
		if start, isStart := token.(xml.StartElement); isStart {
			m.add(start, statements)
		}
	}
	if errors.Is(m.err, io.EOF) || bytes.Contains(data, []byte("<!ENTITY")) {
		m.err = nil
	}
	return m, true
}

func (m *mapper) add(element xml.StartElement, statements map[string]bool) {
	values := map[string]string{}
	for _, attribute := range element.Attr {
		values[attribute.Name.Local] = attribute.Value
	}
	m.namespace = cmp.Or(m.namespace, values["namespace"])
	for _, name := range []string{"type", "resultType", "parameterType", "ofType", "javaType", "typeHandler"} {
		if strings.Contains(values[name], ".") && className().MatchString(values[name]) {
			m.classes = append(m.classes, values[name])
		}
	}
	if slices.Contains([]string{"select", "insert", "update", "delete"}, element.Name.Local) && values["databaseId"] == "" {
		if statements[values["id"]] {
			m.repeated = values["id"]
		}
		statements[values["id"]] = true
	}
}

func (r *review) brokenMappers(c *classPath) (problems []problem) {
	if c.lacks("org/mybatis/spring/SqlSessionFactoryBean", false) {
		return nil
	}
	for _, j := range c.jars {
		for _, m := range c.contentsOf(j).mappers {
			fail := func(subject, format string, args ...any) {
				p := badMapper.in(j, m.file+subject, "%s "+format, append([]any{m.file}, args...)...)
				problems = append(problems, p.unless(r.whyUnread(c, m)))
			}
			if m.err != nil {
				fail("", "is no well-formed XML: %v", m.err)
			}
			if m.repeated != "" && !c.hasPackage("com/baomidou/mybatisplus/core") { // which takes the first
				fail(m.repeated, "has two statements with the id %s", m.repeated)
			}
			for _, class := range filter(m.classes, func(class string) bool { return c.lacks(slashed(class), false) }) {
				fail(class, "names the class %s, which is missing", class)
			}
		}
	}
	return problems
}

// whyUnread says why MyBatis might not read the file, or returns "".
func (r *review) whyUnread(c *classPath, m mapper) string {
	if m.file == slashed(m.namespace)+".xml" && !c.lacks(slashed(m.namespace), false) {
		return ""
	}
	set := r.propertiesOf(c)
	patterns := slices.Concat(set.Values("mybatis.mapper-locations"), set.Values("mybatis-plus.mapper-locations"))
	if len(patterns) == 0 && c.hasPackage("com/baomidou/mybatisplus/autoconfigure") {
		patterns = []string{"classpath*:/mapper/**/*.xml"}
	}
	for pattern := range strings.SplitSeq(strings.Join(patterns, ","), ",") {
		_, pattern, _ = strings.Cut(strings.TrimSpace(pattern), ":")
		if doublestar.MatchUnvalidated(strings.TrimPrefix(pattern, "/"), m.file) {
			return ""
		}
	}
	return "no mapper-locations that the gate knows lead to it"
}
