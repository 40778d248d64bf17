package gate

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

// texts are the files of one business jar.
type texts map[string]string

// historyCase has the files that a release changes, where "gone" removes one, and a pattern for what the rule migration_history says.
type historyCase struct {
	name          string
	base, changed texts
	want          string
}

// checkHistory stands an empty class of that name in for the tool.
func checkHistory(t *testing.T, toolJar, toolClass string, host func() Host, cases []historyCase) {
	t.Helper()
	release := func(files texts) layout {
		l := layout{toolJar: textEntry(toolClass+".class", ""), taxJar: nil}
		for _, name := range slices.Sorted(maps.Keys(files)) {
			if files[name] != "gone" {
				l[taxJar] = append(l[taxJar], textEntry(name, files[name])...)
			}
		}
		return l
	}
	for _, c := range cases {
		next := maps.Clone(c.base)
		maps.Copy(next, c.changed)
		in := proposal(t, release(c.base), release(next))
		in.Host = host
		lines := filter(briefly(new(Gate).Check(in)), func(line string) bool { return strings.Contains(line, " migration_") })
		assert.Regexp(t, "^"+c.want+"$", strings.Join(lines, "\n"), c.name)
	}
}

const refused, perhapsRefused = "error migration_refused .*", "warning migration_refused .*"

func TestLiquibaseHistory(t *testing.T) {
	const master, script, xml = "db/changelog/db.changelog-master.yaml", "db/changelog/all/1.sql", "db/changelog/all/1.xml"
	const table = "--liquibase formatted sql\n--changeset ann:1\ncreate table t(id int);\n"
	logs := func(name, text string) texts {
		return texts{master: "databaseChangeLog: [{includeAll: {path: db/changelog/all}}]", name: text}
	}
	edited := func(from, to string) texts { return texts{script: strings.Replace(table, from, to, 1)} }
	inXML := func(change string) texts {
		return logs(xml, `<databaseChangeLog><changeSet id="1" author="ann">`+change+`</changeSet></databaseChangeLog>`)
	}
	base, spaced := logs(script, table), edited("t(id int)", "t (\n\tid int\n)")
	checkHistory(t, "lib/liquibase-core-4.21.1.jar", "liquibase/Liquibase", nil, []historyCase{
		{"new white space", base, spaced, refused + "now has other content"},
		{"longer white space", base, edited("id int", "id\r\n  int"), ""},
	})
	checkHistory(t, "lib/liquibase-core-4.31.1.jar", "liquibase/Liquibase", nil, []historyCase{
		{"new white space", base, spaced, ""},
		{"another type", base, edited("int", "bigint"), refused + "now has other content"},
		{"a rollback block", base, edited(";", ";\n/* liquibase rollback\ndrop table t;\n*/"), ""},
		{"SQL after a rollback block", base, edited(";", ";\n/* liquibase rollback\ndrop table t; */\nselect 1;"), refused},
		{"another comment", base, edited(";", ";\n/* rollback\ndrop table t;\n*/"), refused},
		{"ignored lines", base, edited(";", ";\n--ignoreLines:1\na\n--ignoreLines:start\nb\n--ignoreLines:end\n--property name:a value:b"), ""},
		{"a property for a type", base, edited("int", "${type}"), perhapsRefused},
		{"changed, and ignored from now on", base, edited(":1\ncreate", ":1 ignore:true\nCREATE"), perhapsRefused},
		{"how SQL is split", inXML(`<sql>a(b)</sql>`), inXML(`<sql splitStatements="false">a (b)</sql>`), ""},
		{"SQL for one database", inXML(`<sql dbms="oracle">a</sql>`), inXML(`<sql dbms="oracle">b</sql>`), perhapsRefused},
		{"a file of SQL moves", inXML(`<sqlFile path="a.sql"/>`), inXML(`<sqlFile path="b.sql"/>`), ""},
		{"white space in a value", inXML(`<addDefaultValue defaultValue="ab"/>`), inXML(`<addDefaultValue defaultValue="a b"/>`), refused},
	})
}
