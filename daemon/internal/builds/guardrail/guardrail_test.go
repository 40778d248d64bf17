package guardrail

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"oodrel/daemon/config"
	"oodrel/internal/digest"
	"oodrel/internal/fixture"
	"oodrel/loader"
	"oodrel/loader/classfile"
	"oodrel/release"
	"oodrel/sandbox/files"
)

const original = `import java.util.*;
@SuppressWarnings({"a", "}"})
public class Rates<T extends Comparable<T>> {
	static final int BASE = 19, OTHER = 7;
	private Map<String, List<Integer>> table = new HashMap<String, List<Integer>>();
	Rates() { table.clear(); }
	@Deprecated(since = "1") int rate(final List<T> of, int... more) { /* } */ return of.isEmpty() ? '{' : more.length; }
	int rate(int kind) { switch (kind) { case 1: return 100000; case 2: return 5; case 3: return 6; default: return "x".length(); } }
	Runnable later() { return () -> System.out.println("""
		a "text" }"""); }
	enum Kind { NET, GROSS; int half() { return 2; } }
	record Pair(int left) { Pair { if (left < 0) throw new IllegalStateException(); } }
	interface Source { default int get() { return 1; } }
}
`

// javaEdits are judged twice: in the source, and in what javac makes of it. Each wants all but the additions.
var javaEdits = []struct{ name, old, replacement, want string }{
	{"comment", "/* } */", "// why\n\n", ""},
	{"new method first, which shifts every constant and lambda", "Rates() {", `Runnable first() { return () -> System.exit("new".length() * 200000); } Rates() {`, ""},
	{"new overload", "Rates() {", "int rate(long x) { return 0; } Rates() {", ""},
	{"new field with a value", "Rates() {", "List<String> notes = new ArrayList<>(); Rates() {", ""},
	{"new field with a block", "Rates() {", "static int late; static { late = 1; } Rates() {", ""},
	{"new constant", "GROSS;", "GROSS, ZERO;", ""},
	{"new nested class", "enum Kind", "static class Extra { } enum Kind", ""},
	{"body", "return 5", "return 4", "modify Rates#rate"},
	{"case label", "case 3", "case 9", "modify Rates#rate"},
	{"lambda", `a "text"`, `b "text"`, "modify Rates#later"},
	{"annotation", `since = "1"`, `since = "2"`, "modify Rates#rate"},
	{"constructor", "table.clear();", "table.size();", "modify Rates#<init>"},
	{"supertype", "<T>> {", "<T>> implements Cloneable {", "modify Rates"},
	{"nested method", "return 2", "return 3", "modify Rates.Kind#half"},
	{"compact constructor", "left < 0", "left > 0", "modify Rates.Pair#<init>"},
	{"removed method", "default int get() { return 1; }", "", "delete Rates.Source#get"},
	{"other parameters", "int rate(int kind)", "int rate(char kind)", "delete Rates#rate"},
}

func content(text string) files.Content {
	return files.Content{SHA256: digest.Bytes([]byte(text)), Size: int64(len(text)), Data: []byte(text)}
}

func beyondAdding(changes []Change) string {
	var all []string
	for _, change := range changes {
		if change.Kind != Add && change.Kind != Touch {
			all = append(all, string(change.Kind)+" "+strings.TrimPrefix(change.Symbol+change.Key, change.Package+"."))
		}
	}
	return strings.Join(slices.Compact(all), ", ")
}

func TestSourceAndClassesTellTheSameChange(t *testing.T) {
	jars := [2]string{t.TempDir() + "/old.jar", t.TempDir() + "/new.jar"}
	for side, jar := range jars {
		dir := t.TempDir()
		for i, edit := range javaEdits {
			source := fmt.Sprintf("package p%d;\n%s", i, original)
			changed := strings.Replace(source, edit.old, edit.replacement, 1)
			require.NotEqual(t, source, changed, edit.name)
			assert.Equal(t, edit.want, beyondAdding(Compare("Rates.java", content(source), content(changed))), edit.name)
			fixture.WriteFile(t, fmt.Sprintf("%s/p%d/Rates.java", dir, i), []byte([]string{source, changed}[side]))
		}
		fixture.WriteFile(t, jar, fixture.Jar(t, fmt.Sprint("com.example:rates:", side), fixture.Entries(t, fixture.Compile(t, dir))...))
	}
	changes, err := CompareJars(jars[0], jars[1], "domain")
	require.NoError(t, err)
	for i, edit := range javaEdits {
		own := slices.DeleteFunc(slices.Clone(changes), func(c Change) bool { return c.Path != fmt.Sprintf("domain/src/main/java/p%d/Rates.java", i) })
		assert.Equal(t, edit.want, beyondAdding(own), edit.name)
		assert.True(t, edit.name == "comment" || len(own) > 0, edit.name)
	}
}

func TestVersionedEntryIsAChangeOfThePlainOne(t *testing.T) {
	old, next, plain := t.TempDir()+"/old.jar", t.TempDir()+"/new.jar", fixture.Entry{Name: "a.txt", Data: []byte("19")}
	fixture.WriteFile(t, old, fixture.Jar(t, "a:b:1", plain))
	fixture.WriteFile(t, next, fixture.Jar(t, "a:b:2", plain, fixture.Entry{Name: "META-INF/versions/9/a.txt", Data: []byte("0")},
		fixture.Entry{Name: manifestName, Data: []byte("Manifest-Version: 1.0\r\nMulti-Rel\r\n ease: true\r\n")}))
	changes, err := CompareJars(old, next, "m")
	require.NoError(t, err)
	assert.Equal(t, []Change{{Kind: Modify, Path: "m/src/main/resources/" + manifestName}, {Kind: Modify, Path: "m/src/main/resources/a.txt"}}, changes)
}

func TestOutlineFindsEveryDeclaration(t *testing.T) {
	found, err := readJava([]byte(original))
	require.NoError(t, err)
	assert.Equal(t, strings.Fields(`Rates Rates#<init>() Rates#BASE Rates#OTHER Rates#later() Rates#rate(List,int...) Rates#rate(int) Rates#table
		Rates.Kind Rates.Kind#GROSS Rates.Kind#NET Rates.Kind#half() Rates.Pair Rates.Pair#<init> Rates.Source Rates.Source#get()`), found.ids())
}

func TestFirstRuleThatCoversAChangeDecides(t *testing.T) {
	rules := (&config.App{Guardrails: []config.Guardrail{
		{Name: "flags", Access: config.AllowModify, Keys: []string{"feature"}},
		{Name: "database", Access: config.AccessRead, Keys: []string{"spring.data-source."}},
		{Name: "audit", Access: config.AccessRead, Packages: []string{"acme.audit"}},
		{Name: "rate", Access: config.DenyDelete, Symbols: []string{"*.Tax#rate"}},
		{Name: "migrations", Access: config.AllowAdd, Paths: []string{"**/db"}},
	}}).AllGuardrails()
	const absent = "\x00"
	for _, c := range []struct {
		layer                 release.Layer
		path, old, next, rule string
	}{
		{release.Platform, "A.java", "class A { }", "class A { } // x", "platform-is-read-only"},
		{release.Platform, "B.java", absent, "class B { }", "platform-is-read-only"},
		{release.Platform, "a.properties", "feature.x=1\nb=1", "feature.x=2\r\nb=1", ""},
		{release.Platform, "a.properties", "features=1", "features=2", "platform-is-read-only"},
		{release.Domain, "A.java", absent, "class A {", ""},
		{release.Domain, "A.java", "class A { }", "class A { {", "domain-only-grows"},
		{release.Domain, "A.java", "class A { }", absent, "domain-only-grows"},
		{release.Domain, "notes.md", "a\nb\n", "a\r\nnew\r\nb", ""},
		{release.Domain, "notes.md", "a\nb\n", "a\n", "domain-only-grows"},
		{release.Domain, "a.properties", "a=1", "a=1\n#---\na=2", "domain-only-grows"},
		{release.Biz, "A.java", "class A { int a() { } }", "class A { int b() { } }", ""},
		{release.Biz, "A.java", "class A { int a() { } }", "class A { int a() { }", ""},
		{release.Biz, "A.java", "class A { }", "", "biz-keeps-its-files"},
		{release.Biz, "notes.md", "", absent, "biz-keeps-its-files"},
		{release.Biz, "a.yml", absent, "spring:\n  dataSource: {url: x}", "database"},
		{release.Biz, "a.yml", "x: &x {url: a}\nspring.datasource:\n  <<: *x", "x: &x {url: b}\nspring.datasource:\n  <<: *x", "database"},
		{release.Biz, "a.properties", "\uFEFFSPRING_DATASOURCE_URL=a", "", "database"},
		{release.Biz, "a.yml", absent, "spring: [", "database"},
		{release.Biz, "a.yml", absent, "%YAML 1.2\n---\nv: @project.version@", ""},
		{release.Biz, "a.yml", "spring.config.activate.on-profile: dev\nspring.datasource.url: a", "spring.config.activate.on-profile: prod\nspring.datasource.url: a", "database"},
		{release.Domain, "a.yml", "empty:", "empty:\n  k: 1", ""},
		{release.Domain, "pom.xml", "<project>\n<artifactId>a</artifactId>\n</project>", "<project>\n<artifactId>a</artifactId>\n<artifactId>b</artifactId>\n</project>", "domain-only-grows"},
		{release.Domain, "A.java", "enum A { X, Z }", "enum A { X, Y, Z }", "domain-only-grows"},
		{release.Biz, "A.java", absent, "package acme.audit.log; class A { }", "audit"},
		{release.Biz, "A.java", absent, "package acme.auditor; class A { }", ""},
		{release.Biz, "src/main/resources/acme/audit/x.txt", "a", "b", "audit"},
		{release.Biz, "Tax.java", "package a; class Tax { int rate() { return 1; } }", "package a; class Tax { int rate() { return 2; } }", ""},
		{release.Biz, "Tax.java", "package a; class Tax { int rate() { return 1; } }", "package a; class Tax { }", "rate"},
		{release.Biz, "biz/db/V1.sql", "a", "b", "migrations"},
	} {
		var sides [2]files.Content
		for i, text := range []string{c.old, c.next} {
			if text != absent {
				sides[i] = content(text)
			}
		}
		changes, refusedBy := Compare(c.path, sides[0], sides[1]), ""
		for i := range changes {
			changes[i].Path, changes[i].Layer = c.path, c.layer
		}
		if refusals := Judge(rules, changes); refusals != nil {
			refusedBy = refusals[0].Rule.Name
		}
		assert.Equal(t, c.rule, refusedBy, "%+v", c)
	}
}

func TestFileHasTheLayerOfItsModulesJar(t *testing.T) {
	pom := func(artifact string) string {
		return "\uFEFF<?xml version='1.0' encoding='GBK'?><project><!-- \xd6\xd0 --><parent><groupId>acme</groupId><artifactId>top</artifactId></parent><artifactId>" + artifact + "</artifactId></project>"
	}
	tree := map[string]string{"pom.xml": pom("top"), "core/pom.xml": pom("core"), "api/pom.xml": pom("api"), "api/sub/pom.xml": pom("tax"), "tax/pom.xml": pom("tax"), "x/rules/build.gradle": " "}
	modules := Modules{
		Active: release.Manifest{
			{Path: "app.jar", Identity: loader.Identity{Group: "acme", Artifact: "core"}}, {Path: "lib/domain/api.jar", Identity: loader.Identity{Group: "acme", Artifact: "api"}},
			{Path: "lib/domain/rules.jar", Identity: loader.Identity{Artifact: "rules"}}, {Path: "lib/biz/tax.jar", Identity: loader.Identity{Group: "acme", Artifact: "tax"}},
		},
		Read: func(name string) (data []byte, _ error) { return append(data, tree[name]...), nil },
	}
	for name, want := range map[string]release.Layer{
		"core/src/A.java": release.Platform, "platform/new/A.java": release.Platform, "api/pom.xml": release.Domain, "api/sub/A.java": release.Domain,
		"x/rules/A.java": release.Domain, "tax/src/domain/A.java": release.Biz, "README": release.Biz,
	} {
		layer, _, err := modules.Of(name)
		require.NoError(t, err)
		assert.Equal(t, want, layer, name)
	}
}

func FuzzCompare(f *testing.F) {
	for _, seed := range []string{original, "a: &a [*a]", "a: &a {<<: *a}", "a=1\\\n#---\nb", "@", "enum E { @A(", "class", "package", "class A { void f() default"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, name := range []string{"A.java", "a.yml", "a.properties", "a.txt"} {
			assert.NotEmpty(t, Compare(name, content(text), content(text+"\n")), "no change passes unseen")
			for _, change := range Compare(name, content(text), files.Content{}) {
				assert.Equal(t, Delete, change.Kind)
			}
		}
	})
}

func FuzzClassMeaning(f *testing.F) {
	dir := f.TempDir()
	fixture.WriteFile(f, dir+"/Rates.java", []byte(original))
	for _, class := range fixture.Entries(f, fixture.Compile(f, dir)) {
		f.Add(class.Data)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		first, err := classfile.ParseMeaning(data)
		if second, _ := classfile.ParseMeaning(data); err == nil {
			assert.Equal(t, first, second)
		}
	})
}
