package gate

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"oodrel/internal/fixture"
	"oodrel/loader/classfile"
	"oodrel/release"
)

func FuzzRequirement(f *testing.F) {
	for _, seed := range []string{"finance-domain >= 2.1, < 3", "com.acme:rates", "a=1", "a [1,2)", ":", "税 != 1-SNAPSHOT"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if wanted, _, err := parseRequirement(text); err == nil {
			assert.NotEmpty(t, wanted.Artifact)
			assert.True(t, strings.HasPrefix(text, wanted.String()))
		}
	})
}

func FuzzProviders(f *testing.F) {
	f.Add("META-INF/services/a.B", []byte("a.C # why\r\na.D"))
	f.Add("META-INF/spring.factories", []byte("a.B=\\\n a.C,\\u0041"))
	f.Add("META-INF/spring/a.B.imports", []byte("\uFEFFa.C"))
	f.Fuzz(func(t *testing.T, file string, data []byte) {
		providers := parseProviders(file, data)
		assert.LessOrEqual(t, len(providers), len(data))
		for _, named := range providers {
			assert.NotEmpty(t, named.class)
			assert.Regexp(t, className(), named.contract)
		}
	})
}

// FuzzCheck replaces one class of a domain on which a business jar stands.
func FuzzCheck(f *testing.F) {
	v1, v2 := world(f)
	domain, biz := v1("ledger", "savings", "cycle", "core"), v1("tax", "loan", "timer")
	for _, class := range slices.Concat(domain, v2("ledger", "cycle"), biz) {
		f.Add(class.Data)
	}
	base := layout{ledgerJar: domain, taxJar: biz}
	f.Fuzz(func(t *testing.T, data []byte) {
		name := "com/acme/ledger/Account.class"
		if class, err := classfile.ParseShape(data); err == nil && utf8.ValidString(class.Name) && len(class.Name) < 1000 {
			name = class.Name + ".class"
		}
		others := filter(domain, func(entry fixture.Entry) bool { return entry.Name != name })
		in := proposal(t, base, base.with(ledgerJar, others, textEntry(name, string(data))))
		var gate Gate
		for _, finding := range gate.Check(in) {
			require.True(t, utf8.ValidString(finding.Message+finding.Class+finding.Member), finding)
			require.Less(t, len(finding.Message), 2*maxMessage)
		}
		gate.Describe(in, release.Diff(in.Base.Files, in.Target.Files))
	})
}

func FuzzMapper(f *testing.F) {
	f.Add(`<!DOCTYPE mapper PUBLIC "" "mybatis-3-mapper.dtd"><mapper namespace="a.B"><select id="a" resultType="a.C"/></mapper>`)
	f.Fuzz(func(t *testing.T, content string) {
		m, _ := parseMapper("a.xml", []byte(content))
		for _, class := range m.classes {
			assert.Regexp(t, className(), class)
		}
	})
}
