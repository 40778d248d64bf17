package javac

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"oodrel/internal/fixture"
)

func TestFinanceMatchesACleanBuild(t *testing.T) {
	w := finance(t)
	w.ReadOnly = true
	w.replace(salesTax, "final class", "final klass")
	result := w.compile()
	require.False(t, result.OK)
	assert.Equal(t, salesTax, result.Diagnostics[0].File)

	w.replace(salesTax, "final klass", "final class")
	result = w.succeeds()
	assert.Equal(t, 3, result.Compiled, "the sources of biz/tax alone")
	assert.Len(t, result.Outputs, 4)
	assert.NoDirExists(t, filepath.Join(w.Dir, "domain", "target"))
	w.matchesCleanMaven()
}

const processor = `import java.util.Set;
import javax.annotation.processing.*;
import javax.lang.model.element.*;
@SupportedAnnotationTypes("java.lang.Deprecated")
public class Twin extends AbstractProcessor {
  public boolean process(Set<? extends TypeElement> types, RoundEnvironment round) {
    for (Element e : round.getElementsAnnotatedWith(Deprecated.class)) {
      System.out.print("生成 " + e);
      try (var out = processingEnv.getFiler().createSourceFile(e + "Twin").openWriter()) {
        out.write("class " + e + "Twin { int v = 1; }");
      } catch (java.io.IOException x) { throw new RuntimeException(x); }
    }
    return false;
  }
}`

func childPOM(name, more, configuration string) string {
	return `<project><modelVersion>4.0.0</modelVersion><artifactId>` + name + `</artifactId>
<parent><groupId>t</groupId><artifactId>root</artifactId><version>1</version></parent>` + more + `
<build><plugins><plugin><artifactId>maven-compiler-plugin</artifactId>
<configuration>` + configuration + `</configuration></plugin></plugins></build></project>`
}

func TestProcessorOfAnEarlierModule(t *testing.T) {
	const twin = "<groupId>t</groupId><artifactId>twin</artifactId><version>1</version>"
	w := mavenWorkspace(t)
	w.write("pom.xml", `<project><modelVersion>4.0.0</modelVersion>
<parent><groupId>org.springframework.boot</groupId><artifactId>spring-boot-starter-parent</artifactId>
<version>`+fixture.Boot+`</version><relativePath/></parent>
<groupId>t</groupId><artifactId>root</artifactId><version>1</version><packaging>pom</packaging>
<modules><module>twin</module><module>app</module></modules></project>`)
	w.write("twin/pom.xml", childPOM("twin", "", "<proc>none</proc><fork>false</fork>"))
	w.write("twin/src/main/java/Twin.java", processor)
	w.write("twin/src/main/resources/META-INF/services/javax.annotation.processing.Processor", "Twin")
	w.write("app/pom.xml", childPOM("app", "<dependencies><dependency>"+twin+"</dependency></dependencies>",
		"<annotationProcessorPaths><path>"+twin+"</path></annotationProcessorPaths>"))
	assert.Equal(t, 1, w.succeeds().Compiled)

	w.write("app/src/main/java/A.java", "@Deprecated class A { ATwin twin; }")
	w.write("app/src/main/java/B.java", "@Deprecated class B {}")
	w.write("app/src/main/java/p/package-info.java", "package p;")
	assert.Equal(t, 3, w.succeeds().Compiled)
	assert.Contains(t, w.output.String(), "生成 A")

	w.remove("twin/target")
	w.remove("app/src/main/java/B.java")
	w.replace("twin/src/main/java/Twin.java", "v = 1", "v = 2")
	w.succeeds()
	w.matchesCleanMaven()

	w.replace("app/pom.xml", twin, strings.Replace(twin, "twin", "absent", 1))
	assert.Equal(t, "run `oodrel sandbox provision`", w.refuses("dependencies_missing"))
}
