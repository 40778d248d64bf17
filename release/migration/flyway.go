// Package migration reads database migrations as Flyway and Liquibase do, as far as needed to tell what they will refuse.
package migration

import (
	"bytes"
	"cmp"
	"hash/crc32"
	"path"
	"slices"
	"strings"

	"oodrel/internal/lazy"
)

// MaxBytes bounds one script or change log.
const MaxBytes = 64 << 20

var (
	fileName = lazy.Regexp(`(^|/)([Vv]\d[\d._]*|R_)_[^/$]*\.(sql|class)$|(^|/)V\d[^/]*\.sql$|` +
		`(?i:(^|/)(db/changelog|liquibase/changelogs?|config/liquibase)/.*|[^/]*changelog[^/]*)\.(xml|ya?ml|json|sql)$`)
	scriptName  = lazy.Regexp(`^V(\d+(?:[._]\d+)*)(?:__(.*))?\.(sql|class)$`)
	repeatable  = lazy.Regexp(`^R__([^$]*)\.(sql|class)$`)
	placeholder = lazy.Regexp(`\$\{([\w.-]+)\}`)
	nearMiss    = lazy.Regexp(`^[Vv]\d.*\.sql$`)
)

// Names reports a file that may be a migration of either tool.
func Names(name []byte) bool {
	base := name[bytes.LastIndexByte(name, '/')+1:]
	likely := bytes.HasSuffix(name, []byte(".sql")) || bytes.Contains(base, []byte("__")) || bytes.Contains(name, []byte("iquibase")) ||
		bytes.Contains(name, []byte("hangelog")) || bytes.Contains(name, []byte("hangeLog"))
	return likely && fileName().Match(name)
}

// Script is one of Flyway's migrations.
type Script struct {
	// Version has no leading or trailing zeros, so equal versions are equal texts. A repeatable script has none.
	Version, Description string
	IsSQL                bool
}

// ParseName returns false for a file that Flyway does not take for a versioned migration.
func ParseName(name string) (Script, bool) {
	match := scriptName().FindStringSubmatch(path.Base(name))
	if match == nil || (match[3] == "class" && strings.Contains(match[2], "$")) {
		return Script{}, false
	}
	parts := strings.FieldsFunc(match[1], func(r rune) bool { return r == '.' || r == '_' })
	for i, part := range parts {
		parts[i] = cmp.Or(strings.TrimLeft(part, "0"), "0")
	}
	for len(parts) > 1 && parts[len(parts)-1] == "0" {
		parts = parts[:len(parts)-1]
	}
	return Script{strings.Join(parts, "."), strings.ReplaceAll(match[2], "_", " "), match[3] == "sql"}, true
}

// ParseRepeatable is ParseName for a script that runs whenever it changes.
func ParseRepeatable(name string) (Script, bool) {
	match := repeatable().FindStringSubmatch(path.Base(name))
	if match == nil {
		return Script{}, false
	}
	return Script{Description: strings.ReplaceAll(match[1], "_", " "), IsSQL: match[2] == "sql"}, true
}

// Placeholders names those that a script needs, apart from Flyway's own. They count in comments and strings too.
func Placeholders(script []byte) (names []string) {
	const most = 100
	for _, match := range placeholder().FindAllSubmatch(script, most) {
		names = append(names, string(match[1]))
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// IsMisnamed reports a script that was meant to be a versioned migration, and that Flyway passes over.
func IsMisnamed(name string) bool {
	_, named := ParseName(name)
	return !named && nearMiss().MatchString(path.Base(name))
}

// CompareVersions takes two of Script's. A part may be larger than any integer.
func CompareVersions(a, b string) int {
	return slices.CompareFunc(strings.Split(a, "."), strings.Split(b, "."), func(x, y string) int { return cmp.Or(len(x)-len(y), strings.Compare(x, y)) })
}

// Checksum covers what Flyway's does: neither a byte order mark nor line endings.
func Checksum(script []byte) (sum uint32) {
	for line := range bytes.FieldsFuncSeq(bytes.TrimPrefix(script, []byte("\uFEFF")), func(r rune) bool { return r == '\r' || r == '\n' }) {
		sum = crc32.Update(sum, crc32.IEEETable, line)
	}
	return sum
}

var (
	notCode = lazy.Regexp(`(?s)--[^\n]*|/\*.*?\*/|'[^']*'`)
	oneWay  = lazy.Regexp(`(?i)\b(drop\s+(table|column|schema|view|sequence)|truncate|delete\s+from|rename\s+(table|column|to)|set\s+not\s+null|` +
		`(modify|change)\s+column|alter\s+column\s+\S+\s+(set\s+data\s+)?type|update\s+\S+\s+((as\s+)?\w+\s+)?set)\b|` +
		`\balter\s+table\s+\S+\s+(drop|modify|change|rename)\s+[^\s;,]+|` +
		`\b(drop(Table|Column|View|Sequence)|rename(Table|Column|View)|modifyDataType|addNotNullConstraint|mergeColumns)\b`)
	loosening = lazy.Regexp(`(?i)\s(drop|rename)\s+(constraint|index|key|foreign|primary|check|unique)$`)
)

// OneWay returns the first statement that loses data, or that earlier code may not run on, or "".
func OneWay(script string) string {
	for _, statement := range oneWay().FindAllString(notCode().ReplaceAllString(script, " "), -1) {
		if !loosening().MatchString(statement) {
			return strings.Join(strings.Fields(statement), " ")
		}
	}
	return ""
}
