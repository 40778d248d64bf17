package gate_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"oodrel/internal/fixture"
	"oodrel/loader"
)

func file(name, content string) change { return change{}.with(name, content) }

func entryNamed(t *testing.T, entries []fixture.Entry, suffix string) int {
	i := slices.IndexFunc(entries, func(e fixture.Entry) bool { return strings.HasSuffix(e.Name, suffix) })
	require.GreaterOrEqual(t, i, 0, suffix)
	return i
}

func replacing(name, old, with string) edit {
	return func(t *testing.T, entries []fixture.Entry) []fixture.Entry {
		entry := &entries[entryNamed(t, entries, name)]
		require.Contains(t, string(entry.Data), old)
		entry.Data = []byte(strings.ReplaceAll(string(entry.Data), old, with))
		return entries
	}
}

// renaming removes the entry if the new name is "".
func renaming(name, to string) edit {
	return func(t *testing.T, entries []fixture.Entry) []fixture.Entry {
		i := entryNamed(t, entries, name)
		if to == "" {
			return slices.Delete(entries, i, i+1)
		}
		entries[i].Name = strings.TrimSuffix(entries[i].Name, name) + to
		return entries
	}
}

func withoutDirectories(below string) change {
	c := asking("/x", answersOK)
	c.jar = func(_ *testing.T, entries []fixture.Entry) []fixture.Entry {
		return slices.DeleteFunc(entries, func(e fixture.Entry) bool { return strings.HasSuffix(e.Name, "/") && strings.HasPrefix(e.Name, below) })
	}
	return c
}

// shaded keeps these parts of a signed library's signature beside a manifest of its own.
func shaded(kept ...string) change {
	c := asking("/x", answersOK)
	c.jar = func(t *testing.T, entries []fixture.Entry) []fixture.Entry {
		signed := realEntries(t, fixture.Artifact(t, "org.eclipse.platform:org.eclipse.core.contenttype:3.9.0"))
		head := []fixture.Entry{{Name: "META-INF/MANIFEST.MF", Data: []byte("Manifest-Version: 1.0\r\n\r\n")}}
		for _, suffix := range kept {
			head = append(head, signed[entryNamed(t, signed, suffix)])
		}
		return append(head, entries...)
	}
	return c
}

// onClassPath has the application's manifest name every library, and this one by that version.
func onClassPath(artifact, version string) change {
	return change{app: func(t *testing.T, entries []fixture.Entry) []fixture.Entry {
		names := "Class-Path: "
		for _, jar := range platform("").libraries(t) {
			name := jar[strings.LastIndexByte(jar, '/')+1:]
			if loader.NameIdentity(name).Artifact == artifact && version != "" {
				name = artifact + "-" + version + ".jar"
			}
			names += "\r\n  lib/" + name
		}
		return replacing("MANIFEST.MF", "Start-Class", names+"\r\nStart-Class")(t, entries)
	}}
}

func mapper(statements string) change {
	return java(`class Row {}`).with("mappers/rows.xml", `<?xml version="1.0" encoding="GBK"?>
<!DOCTYPE mapper PUBLIC "-//mybatis.org//DTD Mapper 3.0//EN" "https://mybatis.org/dtd/mybatis-3-mapper.dtd">
<mapper namespace="rows">`+statements+`</mapper>`)
}

func adding(name, content string) edit {
	return func(_ *testing.T, entries []fixture.Entry) []fixture.Entry {
		return append(entries, fixture.Entry{Name: name, Data: []byte(content)})
	}
}

// hides gives the file to two jars, and asks for the content of the one that comes last.
func hides(name, first string) change {
	const last = "a=1"
	c := change{java: `@RestController @PropertySource(value = "classpath:rates.properties", ignoreResourceNotFound = true) class A {
		@GetMapping("/x") byte[] x() throws Exception { return A.class.getResourceAsStream("/` + name + `").readAllBytes(); } }`}.with(name, first)
	c.tax, c.asks = adding(name, last), "/x=>"+last
	return c
}

func mappersInTwoJars(prefix string) change {
	const statement = `<!DOCTYPE mapper PUBLIC "-//mybatis.org//DTD Mapper 3.0//EN" "https://mybatis.org/dtd/mybatis-3-mapper.dtd">
<mapper namespace="%s"><select id="a" resultType="string">select 'o'</select></mapper>`
	c := asking("/x", `@Autowired org.apache.ibatis.session.SqlSession s;
		@GetMapping("/x") String x() { return s.selectOne("one.a").equals(s.selectOne("two.a")) ? "ok" : "no"; }`).with("mappers/one.xml", fmt.Sprintf(statement, "one"))
	c.app = replacing("application.properties", "classpath*:", prefix)
	c.tax = func(t *testing.T, entries []fixture.Entry) []fixture.Entry {
		return adding("mappers/two.xml", fmt.Sprintf(statement, "two"))(t, adding("mappers/", "")(t, entries))
	}
	return c
}

var fileMutations = []mutation{
	{"a jar has no directories", "no_directory_entries", "", withoutDirectories(""), withoutDirectories("com/acme/twin")},
	{"a jar hides the application's properties", "hidden_resource", "", file("application.properties", "server.port=0\nserver.address=127.0.0.1"), file("config/application.properties", "a=1")},
	{"a jar hides a static file", "hidden_resource", "", file("static/brand.txt", "the team's"), file("static/brand.txt", "the platform's\n")},
	{"a jar hides a file that is read by name", "hidden_resource", "", hides("rates.properties", "a=2"), hides("rates.properties", "a=1")},
	{"a jar hides a dictionary", "hidden_resource", "", hides("a-dictionary.txt", "b=2"), hides("a-dictionary.txt", "a=1")},
	{"a second jar's mappers are not searched for", "bad_mapper", withMyBatis, mappersInTwoJars("classpath:"), mappersInTwoJars("classpath*:")},
	{"a configuration file is malformed", "bad_configuration", "", file("application.yml", "a:\n\tb: 1"), file("application.yml", "\uFEFFa:\r\n  名: 1\r\n---\r\nb: [1, 2]")},
	{"a configuration file has a key twice", "bad_configuration", "", file("application.yml", "a: 1\na: 2"), file("application.yml", "a: 1\n---\na: 2")},
	{"a shaded jar keeps a signature", "stale_signature", "", shaded(".SF", ".RSA"), shaded(".SF")},
	{
		"the main class is the old launcher's", "bad_launch", "",
		change{app: replacing("MANIFEST.MF", ".launch.", ".")}, change{app: replacing("MANIFEST.MF", "Start-Class", "Built-By: ann\r\nStart-Class")},
	},
	{"the start class is missing", "bad_launch", "", change{app: replacing("MANIFEST.MF", "acme.Main", "acme.App")}, change{app: replacing("MANIFEST.MF", "\r\n", "\n")}},
	{"the Class-Path has an old version", "bad_launch", "", onClassPath("spring-core", "6.2.0"), onClassPath("spring-core", "")},
	{
		"a mapper names a missing class", "bad_mapper", withMyBatis,
		mapper(`<select id="a" resultType="PACKAGE.Gone">select 1</select>`), mapper(`<select id="a" resultType="PACKAGE.Row" parameterType="map">select 1</select>`),
	},
	{
		"a mapper has a bare less-than sign", "bad_mapper", withMyBatis,
		mapper(`<select id="a" resultType="int">select 1 < 2</select>`), mapper(`<select id="a" resultType="int"><![CDATA[select 1 < 2]]></select>`),
	},
	{
		"a mapper has an id twice", "bad_mapper", withMyBatis,
		mapper(`<delete id="a">x</delete><delete id="a">y</delete>`), mapper(`<delete id="a">x</delete><delete id="a" databaseId="oracle">y</delete>`),
	},
}

// library puts each "group:artifact:version" in its artifact's place, and removes an artifact that stands alone.
func library(changes ...string) change {
	return change{tree: func(t *testing.T, tree realTree) realTree {
		for _, coordinates := range changes {
			parts := strings.Split(coordinates, ":")
			tree = tree.without(t, "lib/"+parts[len(parts)/2]+"-[0-9]*")
			if len(parts) > 1 {
				tree = tree.with("lib", fixture.Artifact(t, coordinates))
			}
		}
		return tree
	}}
}

const jackson, logback = "com.fasterxml.jackson.core:jackson-", "ch.qos.logback:logback-"

var libraryMutations = []mutation{
	{"Jackson's core goes down", "broken_library", "", library(jackson + "core:2.14.3"), library(jackson + "core:2.21.0")},
	{"Jackson's annotations go down", "broken_library", "", library(jackson + "annotations:2.15.4"), library("com.fasterxml.jackson.datatype:jackson-datatype-jdk8:2.19.2")},
	{"Jackson's core is removed", "broken_library", "", library("jackson-core"), library("jackson-module-parameter-names")},
	{"Logback's core goes down", "broken_library", "", library(logback + "core:1.2.13"), library(logback+"core:1.5.18", logback+"classic:1.5.18")},
	{"Logback's core is removed", "broken_library", "", library("logback-core"), library("jul-to-slf4j")},
	{"SLF4J goes down", "broken_library", "", library("org.slf4j:slf4j-api:1.7.36"), library("org.slf4j:slf4j-api:2.0.16")},
	{"Spring's beans go down", "broken_library", "", library("org.springframework:spring-beans:6.0.23"), library("org.springframework:spring-jcl:6.2.0")},
	{"Spring's web goes up", "broken_library", "", library("org.springframework:spring-web:7.0.0"), library("org.yaml:snakeyaml:2.2")},
	{"Tomcat is removed", "broken_library", "", library("tomcat-embed-core"), library("tomcat-embed-el")},
	{"Spring's MVC is removed", "ignored_annotation", "", library("spring-webmvc"), library("jackson-datatype-jdk8")},
	{"Spring's expressions are removed", "broken_library", "", library("spring-expression"), library("tomcat-embed-websocket")},
}

const first, second = "V1__first.sql", "V3__second.sql"

func inTax(e edit) change { return change{tax: e} }

var migrationMutations = []mutation{
	{"an applied script changes", "migration_refused", withFlyway, inTax(replacing(first, "(1)", "(2)")), inTax(replacing(first, "\n", "\r\n"))},
	{"an applied script gains a comment", "migration_refused", withFlyway, inTax(replacing(first, "create", "-- a\ncreate")), inTax(replacing(first, "create", "\uFEFFcreate"))},
	{"an applied script is removed", "migration_refused", withFlyway, inTax(renaming(first, "")), inTax(renaming(second, ""))},
	{"an applied script is renamed", "migration_refused", withFlyway, inTax(renaming(first, "V1__tables.sql")), inTax(renaming(first, "2026/V01__first.sql"))},
	{"a version is taken", "migration_refused", withFlyway, file("db/migration/V3.0__more.sql", "select 1;"), file("db/migration/V3.1__more.sql", "select 1;")},
	{
		"a new script comes too early", "migration_refused", withFlyway, file("db/migration/V2__late.sql", "select 1;"),
		change{files: map[string]string{"db/migration/V2__late.sql": "select 1;", "application.yml": "spring.flyway.out-of-order: true"}},
	},
	{"a script is misnamed", "migration_ignored", withFlyway, readsTable("V4_third.sql"), readsTable("V10__third.sql")},
	{
		"an applied change set in XML changes", "migration_refused", withLiquibase,
		inTax(replacing("master.xml", `type="int"`, `type="bigint"`)), inTax(replacing("master.xml", "<createTable", "<comment>why</comment>\n\n<createTable")),
	},
	{
		"an applied change set in YAML changes", "migration_refused", withLiquibase,
		inTax(replacing("second.yaml", "type: int", "type: bigint")), inTax(replacing("second.yaml", "name: id, type: int", `type: "int", name: id`)),
	},
	{
		"an applied change set in SQL changes", "migration_refused", withLiquibase,
		inTax(replacing("third.sql", "id int", "id bigint")), inTax(replacing("third.sql", "(id int);", "(id int);\n--rollback drop table c;\n--changeset ann:4\ndrop table c;")),
	},
	{
		"a change set is there twice", "migration_refused", withLiquibase,
		inTax(replacing("third.sql", "int);", "int);\n--changeset ann:4\nselect 1;\n--changeset ann:4\nselect 2;")),
		inTax(replacing("third.sql", "int);", "int);\n--changeset Ann Lee:4\nselect 1;\n--changeset Ann Lee:5\nselect 2;")),
	},
	{
		"a changed set has no valid checksum", "migration_refused", withLiquibase, inTax(replacing("second.yaml", "tableName: b", "tableName: d")),
		inTax(replacing("second.yaml", "changes:\n        - createTable: {tableName: b", "validCheckSum: [ANY]\n      changes:\n        - createTable: {tableName: d")),
	},
	{
		"an included file is missing", "migration_refused", withLiquibase,
		inTax(renaming("second.yaml", "")), inTax(replacing("master.xml", `<include file="db/changelog/third.sql"/>`, "")),
	},
}

func readsTable(script string) change {
	return asking("/x", `@Autowired org.springframework.jdbc.core.JdbcTemplate db;
		@GetMapping("/x") String x() { return "ok" + db.queryForList("select * from c"); }`).with("db/migration/"+script, "create table c (id int);")
}
