package gate_test

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"oodrel/internal/fault"
	"oodrel/internal/fixture"
	"oodrel/release/gate"
)

// mutation is a change that fails in a JVM, with a twin that looks like it and does not.
type mutation struct {
	name, code string
	on         platform
	bad, twin  change
}

// change makes a release of the application in testdata/mutations.
type change struct {
	// java has classes for a new business jar. They lie in a scanned package of their own, or with outside, in another.
	java                  string
	outside, unnamed, old bool
	// files go into that jar. PACKAGE stands for its package.
	files map[string]string
	// app, tax and jar change the entries of the application's jar, the business jar that was there, and the new one.
	app, tax, jar edit
	tree          func(*testing.T, realTree) realTree
	// asks is PATH=>TEXT.
	asks string
}

type edit func(*testing.T, []fixture.Entry) []fixture.Entry

// platform names the libraries beside the web starter.
type platform string

const (
	withFlyway    platform = "org.flywaydb:flyway-core org.springframework.boot:spring-boot-starter-jdbc com.h2database:h2"
	withLiquibase platform = "org.liquibase:liquibase-core org.springframework.boot:spring-boot-starter-jdbc com.h2database:h2"
	withMyBatis   platform = "org.mybatis.spring.boot:mybatis-spring-boot-starter:3.0.5 com.h2database:h2"
	withData      platform = "org.springframework.boot:spring-boot-starter-data-jdbc com.h2database:h2"
	withValidator platform = "org.springframework.boot:spring-boot-starter-validation"
	withCrypto    platform = "org.springframework.security:spring-security-crypto"
)

func (p platform) libraries(t *testing.T) []string {
	return fixture.Dependencies(t, fixture.Boot, append(fixture.Starters("web"), strings.Fields(string(p))...)...)
}

const mutationImports = `import com.acme.rates.*; import java.util.*; import org.springframework.beans.factory.*;
import org.springframework.beans.factory.annotation.*; import org.springframework.boot.autoconfigure.condition.*;
import org.springframework.context.annotation.*; import org.springframework.scheduling.annotation.*; import org.springframework.stereotype.*;
import org.springframework.web.bind.annotation.*;`

// mutator holds what all mutations start from.
type mutator struct {
	classes []fixture.Entry
	// applied has, for each platform, the database that the unchanged application leaves.
	applied sync.Map
}

func (c change) packageName(id string) string {
	if c.outside {
		return "org.partner." + id
	}
	return "com.acme." + id
}

// newMutator compiles all changes at once, those without parameter names apart.
func newMutator(t *testing.T, all []mutation) *mutator {
	classes, sources := t.TempDir(), map[bool][]string{}
	for _, file := range []string{"app/com/acme/Main", "domain/com/acme/rates/Rates", "domain/com/acme/rates/Ledger", "tax/com/acme/tax/Tax"} {
		sources[false] = append(sources[false], "testdata/mutations/"+file+".java")
	}
	for i, m := range all {
		for id, c := range map[string]change{fmt.Sprint("bad", i): m.bad, fmt.Sprint("twin", i): m.twin} {
			file := filepath.Join(t.TempDir(), "Change.java")
			fixture.WriteFile(t, file, []byte("package "+c.packageName(id)+";"+mutationImports+c.java))
			sources[c.unnamed] = append(sources[c.unnamed], file)
		}
	}
	old := []string{fixture.Artifact(t, "javax.annotation:javax.annotation-api:1.3.2"), fixture.Artifact(t, "javax.validation:validation-api:2.0.1.Final")}
	classPath := strings.Join(slices.Concat((withMyBatis+" "+withValidator+" "+withData+" "+withCrypto).libraries(t), old, []string{classes}), ":")
	for _, unnamed := range slices.DeleteFunc([]bool{false, true}, func(unnamed bool) bool { return sources[unnamed] == nil }) {
		args := []string{"-J-XX:TieredStopAtLevel=1", "--release", "17", "-proc:none", "-g", "-d", classes, "-cp", classPath}
		if !unnamed {
			args = append(args, "-parameters")
		}
		output, err := exec.CommandContext(t.Context(), fixture.Tool(t, "javac"), slices.Concat(args, []string{"-J-XX:TieredStopAtLevel=1"}, sources[unnamed])...).CombinedOutput()
		require.NoError(t, err, string(output))
	}
	return &mutator{classes: fixture.Entries(t, classes)}
}

func (m *mutator) entries(t *testing.T, packageName, resources string) (entries []fixture.Entry) {
	for _, class := range m.classes {
		if filepath.Dir(class.Name) == strings.ReplaceAll(packageName, ".", "/") {
			entries = append(entries, class)
		}
	}
	if resources != "" {
		entries = append(entries, fixture.Entries(t, "testdata/mutations/"+resources)...)
	}
	return slices.DeleteFunc(entries, func(e fixture.Entry) bool {
		return strings.HasSuffix(e.Name, ".java") || strings.HasSuffix(e.Name, "/")
	})
}

func (m *mutator) tree(t *testing.T, on platform, id string, c change) realTree {
	pack := func(name string, entries []fixture.Entry, change edit) string {
		if change != nil {
			entries = change(t, entries)
		}
		return realWrite(t, name, fixture.Zip(t, entries...))
	}
	app := realEntries(t, realWrite(t, "app.jar", fixture.BootJar(t, "com.acme.Main", m.entries(t, "com.acme", "app"))))
	tree := realTree{}.with("", pack("app.jar", app, c.app)).with("lib", on.libraries(t)...).
		with("lib/domain", pack("rates-1.jar", fixture.WithDirectories(m.entries(t, "com.acme.rates", "")), nil)).
		with("lib/biz", pack("tax-1.jar", fixture.WithDirectories(m.entries(t, "com.acme.tax", "tax")), c.tax))
	added := m.entries(t, c.packageName(id), "")
	for name, content := range c.files {
		added = append(added, fixture.Entry{Name: name, Data: []byte(strings.ReplaceAll(content, "PACKAGE", c.packageName(id)))})
	}
	if len(added) > 0 {
		tree = tree.with("lib/biz", pack("added-1.jar", fixture.WithDirectories(added), c.jar))
	}
	if c.old {
		tree = tree.with("lib", fixture.Artifact(t, "javax.annotation:javax.annotation-api:1.3.2"), fixture.Artifact(t, "javax.validation:validation-api:2.0.1.Final"))
	}
	if c.tree != nil {
		tree = c.tree(t, tree)
	}
	return tree
}

// start returns the output of a JVM that failed, or "", and the database that it has left.
func start(t *testing.T, tree realTree, database []byte, asks string) (failure string, left []byte) {
	dir := t.TempDir()
	for name, source := range tree {
		fixture.WriteFile(t, filepath.Join(dir, name), fixture.ReadFile(t, source))
	}
	if database != nil {
		fixture.WriteFile(t, dir+"/data.mv.db", database)
	}
	args := slices.Concat(fixture.QuickJVM, []string{"-Dloader.path=lib/,lib/domain,lib/biz", "-jar", "app.jar"})
	java := exec.CommandContext(t.Context(), fixture.Tool(t, "java"), append(args, `/ping=>"hello"`, "/brand.txt=>platform", "/tax/1=>tax 1", cmp.Or(asks, "/ping=>{"))...)
	java.Dir = dir
	if output, err := java.CombinedOutput(); err != nil {
		return fmt.Sprintf("%v\n%s", err, output), nil
	}
	left, _ = os.ReadFile(dir + "/data.mv.db") // most platforms have none
	return "", left
}

func (m *mutator) database(t *testing.T, on platform) []byte {
	if on != withFlyway && on != withLiquibase {
		return nil
	}
	once, _ := m.applied.LoadOrStore(on, sync.OnceValue(func() []byte {
		failure, left := start(t, m.tree(t, on, "base", change{}), nil, "")
		require.Empty(t, failure)
		return left
	}))
	return once.(func() []byte)()
}

// TestMutations compares the gate's verdict with a JVM's. Only `make mutations` starts every one of them.
func TestMutations(t *testing.T) {
	t.Parallel()
	const sampled = 33
	all := slices.Concat(wiringMutations, refinedMutations, routeMutations, fileMutations, libraryMutations, migrationMutations, beanMutations)
	require.GreaterOrEqual(t, len(all), 60)
	m := newMutator(t, all)
	for i, mutation := range all {
		for id, c := range map[string]change{"bad": mutation.bad, "twin": mutation.twin} {
			t.Run(mutation.name+"/"+id, func(t *testing.T) {
				t.Parallel()
				target := m.tree(t, mutation.on, fmt.Sprint(id, i), c)
				in := realInput(t, m.tree(t, mutation.on, "base", change{}), target)
				in.Host = func() gate.Host { return gate.Host{} }
				findings := realGate.Check(in)
				if errors := realOf(findings, fault.SeverityError); id == "twin" {
					assert.Empty(t, errors)
				} else {
					assert.Contains(t, "\n"+strings.Join(errors, "\n"), "\n"+mutation.code+" ", realOf(findings, ""))
					t.Log(errors)
				}
				if os.Getenv("OODREL_ALL_MUTATIONS") != "" || i%sampled == 0 {
					failure, _ := start(t, target, m.database(t, mutation.on), c.asks)
					assert.Equal(t, id == "bad", failure != "", "what the JVM did: %.3000s", failure[max(0, len(failure)-3000):])
				}
			})
		}
	}
}
