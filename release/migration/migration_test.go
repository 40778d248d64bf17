package migration

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestVersionsAreOrderedByTheirNumbers(t *testing.T) {
	var last string
	for _, name := range []string{"V0__a.sql", "V1_0__a.sql", "db/V1.02.sql", "V1.10__名.sql", "V2__Java.class", "V202612310000000000000001__a.sql"} {
		script, named := ParseName(name)
		require.True(t, named && Names([]byte(name)), name)
		assert.Positive(t, CompareVersions(script.Version, last), name)
		last = script.Version
	}
	for name, misnamed := range map[string]bool{
		"V2_a.sql": true, "v2__a.sql": true, "V1.1-fix__a.sql": true, "V2__a$b.sql": false,
		"R__a.sql": false, "V2__a.sql": false, "views.sql": false,
	} {
		assert.Equal(t, misnamed, IsMisnamed(name), name)
	}
}

func TestStatementsThatARollbackCannotUndo(t *testing.T) {
	for script, want := range map[string]string{
		"alter table a\n  DROP\r\n COLUMN b;":                                  "alter table a DROP COLUMN",
		"alter table a alter column b set not null":                            "set not null",
		"update a set b = 1":                                                   "update a set",
		"renameColumn map[tableName:a] ()":                                     "renameColumn",
		"-- drop table a\ninsert into b values ('truncate') /* delete from */": "",
		"ALTER TABLE a MODIFY b int":                                           "ALTER TABLE a MODIFY b",
		"alter table a drop index i; alter table a drop b;":                    "alter table a drop b",
		"update claim c set x = 1":                                             "update claim c set",
		"create table a (b int references c on update set null)":               "",
	} {
		assert.Equal(t, want, OneWay(script), script)
	}
}

func FuzzParseChangeLog(f *testing.F) {
	f.Add(".xml", `<databaseChangeLog><changeSet id="1" author="a"><sql>x</sql></changeSet><include file="b.xml"/></databaseChangeLog>`)
	f.Add(".yaml", "databaseChangeLog: [{changeSet: {id: 1, changes: [{sql: x}]}}, {includeAll: {path: a}}]")
	f.Add(".sql", "--liquibase formatted sql\n--changeset a:1 runOnChange:true\nx\n--validCheckSum 1")
	f.Add(".sql", "--liquibase formatted sql logicalFilePath:a\n--changeset a:1\n/* liquibase rollback\nx */\n--ignoreLines:2\n--ignoreLines:start")
	f.Fuzz(func(t *testing.T, extension, content string) {
		once, err := ParseChangeLog("log"+extension, []byte(content))
		again, againErr := ParseChangeLog("log"+extension, []byte(content))
		require.Equal(t, err == nil, againErr == nil)
		require.Equal(t, once, again, "or a change set that has not changed would be refused")
	})
}

func FuzzScript(f *testing.F) {
	f.Add("V1.0__a.sql", "select '${a}', ${flyway:user}, ${")
	f.Add("R__a.sql", "")
	f.Fuzz(func(t *testing.T, name, content string) {
		_, versioned := ParseName(name)
		_, repeats := ParseRepeatable(name)
		require.False(t, versioned && repeats)
		for _, placeholder := range Placeholders([]byte(content)) {
			require.Contains(t, content, "${"+placeholder+"}")
		}
	})
}
