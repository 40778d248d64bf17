package gate

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"oodrel/release/properties"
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
	const other, plain = "db/changelog/all/2.sql", "application.properties"
	careful := strings.Replace(table, "table", "table if not exists", 1)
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
		{"the master goes", base, texts{master: "gone"}, refused + "master change log, and is removed"},
		{"all logs go", base, texts{master: "gone", script: "gone"}, perhapsRefused},
		{"the master moves", base, texts{master: "gone", "db/changelog/a.yaml": base[master], plain: masterProperty + "=db/changelog/a.yaml"}, ""},
		{"a log moves", base, texts{script: "gone", other: table}, refused + "has been applied from " + script + ", and would run again"},
		{"with its logical name", base, texts{script: "gone", other: strings.Replace(table, "sql", "sql logicalFilePath:"+script, 1)}, ""},
		{"with a precondition", base, texts{script: "gone", other: table + "--preconditions onFail:MARK_RAN"}, perhapsRefused},
		{"a log that may run twice moves", logs(script, careful), texts{script: "gone", other: careful}, perhapsRefused},
	})
}

const flywayJar, flywayClass, firstScript = "lib/flyway-core-11.7.2.jar", "org/flywaydb/core/Flyway", "db/migration/V1__a.sql"

// migrating has two applied scripts, and pairs of a name and a text.
func migrating(pairs ...string) texts {
	files := texts{firstScript: "select 1;", "db/migration/V3__c.sql": "select 3;"}
	for pair := range slices.Chunk(pairs, 2) {
		files[pair[0]] = pair[1]
	}
	return files
}

func TestFlywayUnderEverydaySettings(t *testing.T) {
	const plain, dev, off, locations = "application.properties", "application-dev.properties", "spring.flyway.enabled=false", "spring.flyway.locations="
	const baseline = "spring.flyway.baseline-on-migrate=true\n"
	changed, moved := texts{firstScript: "select 2;"}, texts{firstScript: "gone", "db/h2/V1__a.sql": "select 1;"}
	checkHistory(t, flywayJar, flywayClass, nil, []historyCase{
		{"above the baseline", migrating(plain, baseline+"spring.flyway.baseline-version=0"), changed, refused + "now has other content"},
		{"at the baseline", migrating(plain, baseline+"spring.flyway.baseline-version=1.0"), changed, perhapsRefused},
		{"at the default baseline", migrating(plain, baseline), changed, perhapsRefused},
		{"a location of every profile", migrating(dev, locations+"classpath:db/migration,classpath:db/dev"), changed, refused},
		{"a location of some", migrating(dev, locations+"classpath:db/dev"), changed, ""},
		{"moved to a profile's location", migrating(dev, locations+"db/migration,db/h2"), moved, perhapsRefused},
		{"moved to a vendor's location", migrating(plain, locations+"db/migration,db/{vendor}"), moved, perhapsRefused},
		{"moved out of reach", migrating(), moved, refused + "is removed"},
		{"a profile that may be active", migrating(dev, off), changed, perhapsRefused},
		{"off until now", migrating(plain, off), texts{plain: "", firstScript: "select 2;"}, perhapsRefused},
	})
	onHost := func(options ...string) func() Host {
		return func() Host { return Host{Properties: []properties.Source{properties.OfCommand(options, nil)}} }
	}
	checkHistory(t, flywayJar, flywayClass, onHost(), []historyCase{
		{"no profile", migrating(dev, off), changed, refused},
		{"the release's profile", migrating(dev, off, plain, "spring.profiles.active=dev"), changed, perhapsRefused},
		{"a variable's profile", migrating(dev, off, plain, "spring.profiles.active=${STAGE}"), changed, perhapsRefused},
	})
	checkHistory(t, flywayJar, flywayClass, onHost("--spring.profiles.active=prod"), []historyCase{
		{"the host's profile wins", migrating(dev, off, plain, "spring.profiles.active=dev"), changed, refused},
		{"in its group", migrating(dev, off, plain, "spring.profiles.group.prod=a, dev"), changed, perhapsRefused},
		{"off in the active one", migrating("application-prod.properties", off), changed, perhapsRefused},
		{"another's document", migrating("application.yml", "spring.config.activate.on-profile: dev\nspring.flyway.enabled: false"), changed, refused},
		{"a negated one", migrating("application.yml", "spring.config.activate.on-profile: '!dev'\nspring.flyway.enabled: false"), changed, perhapsRefused},
	})
}

func TestScriptsThatFlywayCannotUse(t *testing.T) {
	const plain, next, gbk, greeting = "application.properties", "db/migration/V4__d.sql", "-- \xb1\xa8\xcf\xfa", "select '${name}', '${flyway:user}';"
	base, withView := migrating(), migrating("db/migration/R__a_view.sql", "")
	checkHistory(t, flywayJar, flywayClass, func() Host { return Host{} }, []historyCase{
		{"a version is taken", base, texts{"db/migration/V1.0__b.sql": ""}, refused + "V1.0__b.sql has the version 1, as " + firstScript + " has"},
		{"a name is taken", withView, texts{"db/migration/A/R__a view.sql": ""}, refused + "A/R__a view.sql is a repeatable script with the name of .*"},
		{"a repeatable script moves", withView, texts{"db/migration/R__a_view.sql": "gone", "db/migration/A/R__a_view.sql": ""}, ""},
		{"a word in the version", base, texts{"db/migration/V3.1-fix__a.sql": ""}, "error migration_ignored .*"},
		{"GBK", base, texts{next: gbk}, refused + "is not saved as UTF-8"},
		{"UTF-8", base, texts{next: "-- 报销"}, ""},
		{"GBK as set", migrating(plain, "spring.flyway.encoding=GBK"), texts{next: gbk}, perhapsRefused},
		{"a placeholder", base, texts{next: greeting}, refused + `the placeholder \$\{name\}, which is set nowhere`},
		{"with a value", base, texts{next: greeting, plain: "spring.flyway.placeholders.NAME=a"}, ""},
		{"with settings of its own", base, texts{next: greeting, next + ".conf": "placeholderReplacement=false"}, perhapsRefused},
		{"in an applied script", migrating(next, greeting), texts{next: greeting + "\n"}, ""},
	})
	checkHistory(t, flywayJar, flywayClass, nil, []historyCase{{"a placeholder on any host", base, texts{next: greeting}, perhapsRefused}})
	tool := layout{flywayJar: textEntry(flywayClass+".class", "")}
	assert.NotContains(t, strings.Join(briefly(verdict(t, tool, tool.with(taxJar, textEntry("db/migration/V2_a.sql", "")))), ""), "new database migration")
}
