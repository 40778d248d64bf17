package gate

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestYAMLNeedsItsParser(t *testing.T) {
	const parser = "lib/snakeyaml-2.4.jar"
	base := layout{parser: textEntry("org/yaml/snakeyaml/Yaml.class", "")}.
		with("lib/spring-boot-3.5.0.jar", textEntry("org/springframework/boot/SpringApplication.class", ""))
	for name, needed := range map[string]bool{"application.yml": true, "application-dev.yml": false, "application.properties": false} {
		had := base.with(taxJar, textEntry(name, "a: 1"))
		assert.Equal(t, needed, strings.Contains(strings.Join(briefly(verdict(t, had, had.without(parser))), "\n"), "error broken_library"), name)
	}
}

func TestALibraryThatFewClassesUseMayBeExcluded(t *testing.T) {
	t.Parallel()
	const toml = "lib/toml-2.0.jar"
	const pom = "<project><dependencies><dependency><groupId>org.toml</groupId><artifactId>toml</artifactId></dependency></dependencies></project>"
	sources := t.TempDir()
	writeJava(t, sources, "org.toml", "", "public class Parser { }")
	writeJava(t, sources, "org.tool", "", "public class Command { Object run() { return new org.toml.Parser(); } }")
	for i := range 10 {
		writeJava(t, sources, "org.tool.core", "", fmt.Sprintf("public class Part%d { }", i))
	}
	classes, licence := compileDir(t, sources), textEntry("META-INF/LICENSE", "free")
	for want, packages := range map[string][]string{"warning": {"org.tool", "org.tool.core"}, "error": {"org.tool"}} {
		next := layout{}.with("lib/tool-1.0.jar", classes.pick(packages...), licence, textEntry("META-INF/maven/org.tool/tool/pom.xml", pom))
		assert.Regexp(t, `^\[`+want+" broken_library "+toml, fmt.Sprint(briefly(verdict(t, next.with(toml, classes.pick("org.toml"), licence), next))))
	}
}
