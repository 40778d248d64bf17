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
	"oodrel/release/wiring"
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
			problems = append(problems, r.hiddenMapper(c, j, m)...)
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
	if m.isBesideItsInterface(c) || len(r.locationsOf(c, m)) > 0 {
		return ""
	}
	return "no mapper-locations that the gate knows lead to it"
}

func (m mapper) isBesideItsInterface(c *classPath) bool {
	return m.file == slashed(m.namespace)+".xml" && !c.lacks(slashed(m.namespace), false)
}

// locationsOf lists the patterns of mapper-locations that match the file.
func (r *review) locationsOf(c *classPath, m mapper) (matching []string) {
	set := r.propertiesOf(c)
	locations := slices.Concat(set.Values("mybatis.mapper-locations"), set.Values("mybatis-plus.mapper-locations"))
	if len(locations) == 0 && c.hasPackage("com/baomidou/mybatisplus/autoconfigure") {
		locations = []string{"classpath*:/mapper/**/*.xml"}
	}
	for location := range strings.SplitSeq(strings.Join(locations, ","), ",") {
		if doublestar.MatchUnvalidated(patternOf(location), m.file) {
			matching = append(matching, strings.TrimSpace(location))
		}
	}
	return matching
}

func patternOf(location string) string {
	_, pattern, _ := strings.Cut(strings.TrimSpace(location), ":")
	return strings.TrimPrefix(pattern, "/")
}

// hiddenMapper finds a file that `classpath:` misses, since that searches only the first jar with the pattern's directory.
func (r *review) hiddenMapper(c *classPath, j *jar, m mapper) []problem {
	locations := r.locationsOf(c, m)
	if len(locations) != 1 || !strings.HasPrefix(locations[0], "classpath:") || !strings.Contains(locations[0], "*") || m.isBesideItsInterface(c) {
		return nil
	}
	dir, _ := doublestar.SplitPattern(patternOf(locations[0]))
	first := slices.IndexFunc(c.jars, func(other *jar) bool { return c.contentsOf(other).directories[dir+"/"] })
	if first < 0 || c.jars[first] == j || j.loose != "" {
		return nil
	}
	blamed := j
	if r.onlyFresh(c.jars[first], j) {
		blamed = c.jars[first]
	}
	p := hiddenMapper.in(blamed, m.file, "MyBatis does not read %s of %s, since %s searches only %s", m.file, j.path, locations[0], c.jars[first].path)
	if doer := c.classThat(wiring.LocatesMappers); doer != "" {
		p = p.unless(doer + " locates mappers in code")
	}
	return []problem{p.unless(r.propertiesOf(c).Imports)}
}
