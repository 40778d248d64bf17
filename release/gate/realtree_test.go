package gate_test

import (
	"bytes"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"oodrel/internal/digest"
	"oodrel/internal/fault"
	"oodrel/internal/fixture"
	"oodrel/loader"
	"oodrel/release"
	"oodrel/release/gate"
)

// realTree maps the paths of a release to files, which stay where Maven put them.
type realTree map[string]string

// realGate is shared, as a daemon's is.
var realGate gate.Gate

// realFiles remembers what realDescribe found, by source.
var realFiles sync.Map

func realFinance(t *testing.T) realTree {
	root := fixture.Finance(t).Tree
	tree := realTree{release.AppJar: filepath.Join(root, release.AppJar)}
	for _, dir := range []string{"lib", "lib/domain", "lib/biz"} {
		jars, err := filepath.Glob(filepath.Join(root, dir, "*.jar"))
		require.NoError(t, err)
		tree = tree.with(dir, jars...)
	}
	return tree
}

// realCore is the example before it needs JPA or Spring Security.
func realCore(t *testing.T) realTree { return fixture.FinanceCore(t) }

func (r realTree) with(dir string, jars ...string) realTree {
	next := realTree{}
	maps.Copy(next, r)
	for _, jar := range jars {
		next[path.Join(dir, filepath.Base(jar))] = jar
	}
	return next
}

func (r realTree) without(t *testing.T, pattern string) realTree {
	next := maps.Clone(r)
	maps.DeleteFunc(next, func(name, _ string) bool {
		matches, err := path.Match(pattern, name)
		require.NoError(t, err)
		return matches
	})
	require.Less(t, len(next), len(r), "nothing matches %s", pattern)
	return next
}

// on replaces the platform's libraries.
func (r realTree) on(t *testing.T, platform []string) realTree {
	return r.without(t, "lib/*.jar").with("lib", platform...)
}

// fat moves the platform's libraries into BOOT-INF/lib.
func (r realTree) fat(t *testing.T) realTree {
	entries := realEntries(t, r[release.AppJar])
	for _, name := range slices.Sorted(maps.Keys(r)) {
		if path.Dir(name) == "lib" {
			entries = append(entries, fixture.Entry{Name: "BOOT-INF/" + name, Data: fixture.ReadFile(t, r[name])})
		}
	}
	return r.without(t, "lib/*.jar").with("", realWrite(t, release.AppJar, fixture.Zip(t, entries...)))
}

func realEntries(t *testing.T, jar string) (entries []fixture.Entry) {
	data := fixture.ReadFile(t, jar)
	archive, err := loader.OpenArchive(bytes.NewReader(data), int64(len(data)))
	require.NoError(t, err)
	require.NoError(t, archive.Each(func(name []byte, member loader.Member) {
		content, err := archive.Read(member, 1<<30)
		require.NoError(t, err)
		entries = append(entries, fixture.Entry{Name: string(name), Data: content})
	}))
	return entries
}

func realWrite(t *testing.T, name string, data []byte) string {
	file := filepath.Join(t.TempDir(), name)
	fixture.WriteFile(t, file, data)
	return file
}

// lacking lists the jars of a platform that the tree does not have in any version.
func (r realTree) lacking(platform []string) []string {
	has := map[string]bool{}
	for name := range r {
		has[loader.NameIdentity(name).Artifact] = true
	}
	return slices.DeleteFunc(slices.Clone(platform), func(jar string) bool { return has[loader.NameIdentity(jar).Artifact] })
}

func realDescribe(t *testing.T, source string) release.File {
	if known, found := realFiles.Load(source); found {
		return known.(release.File)
	}
	data := fixture.ReadFile(t, source)
	identity, err := loader.ReadIdentity(bytes.NewReader(data), int64(len(data)), filepath.Base(source))
	require.NoError(t, err, source)
	file := release.File{SHA256: digest.Bytes(data), Size: int64(len(data)), Identity: identity}
	realFiles.Store(source, file)
	return file
}

func (r realTree) open(t *testing.T) gate.Tree {
	tree := gate.Tree{Open: func(file release.File) (*os.File, error) { return os.Open(r[file.Path]) }}
	for _, name := range slices.Sorted(maps.Keys(r)) {
		file := realDescribe(t, r[name])
		file.Path = name
		tree.Files = append(tree.Files, file)
	}
	return tree
}

// realInput has no base if that is nil.
func realInput(t *testing.T, base, target realTree) gate.Input {
	home := fixture.JDKs(t)[0]
	return gate.Input{
		Base: base.open(t), Target: target.open(t),
		LoaderPath: []gate.PathEntry{{Path: "lib"}, {Path: "lib/domain"}, {Path: "lib/biz"}},
		JDK:        func() (gate.JDK, error) { return gate.ReadJDK(home) },
		Settings:   gate.Settings{BizSize: gate.DefaultBizSize},
	}
}

func realCheck(t *testing.T, base, target realTree) []fault.Finding {
	findings := realGate.Check(realInput(t, base, target))
	t.Logf("%d jars, %d errors, %d warnings\n%s", len(target), len(realOf(findings, fault.SeverityError)),
		len(realOf(findings, fault.SeverityWarning)), strings.Join(realOf(findings, ""), "\n"))
	return findings
}

// realOf lists the findings of one severity, or of any, as "code message".
func realOf(findings []fault.Finding, severity fault.Severity) (lines []string) {
	for _, finding := range findings {
		if severity == "" || finding.Severity == severity {
			lines = append(lines, finding.Code+" "+finding.Message)
		}
	}
	return lines
}

func realPick(t *testing.T, jars []string, artifact string) string {
	i := slices.IndexFunc(jars, func(jar string) bool { return loader.NameIdentity(jar).Artifact == artifact })
	require.GreaterOrEqual(t, i, 0, "no %s in %s", artifact, jars)
	return jars[i]
}
