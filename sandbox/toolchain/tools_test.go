package toolchain

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"oodrel/internal/fixture"
)

func install(t *testing.T, files ...string) string {
	home := fixture.PublicDir(t)
	for _, name := range files {
		fixture.WriteFile(t, filepath.Join(home, name), []byte("JAVA_VERSION=\"21.0.1\"\r\n"))
		require.NoError(t, os.Chmod(filepath.Join(home, name), 0o755))
	}
	return home
}

func TestFind(t *testing.T) {
	jdk, maven := install(t, "bin/java", "bin/javac", "release"), install(t, "bin/mvn", "lib/maven-core-3.9.9.jar")
	links := t.TempDir()
	t.Setenv("PATH", links)
	t.Setenv("JAVA_HOME", "")
	t.Setenv("MAVEN_HOME", "")
	tools, findings := Find("", "")
	assert.Zero(t, tools)
	require.Len(t, findings, 2)
	assert.Equal(t, []string{"no_jdk", "no_maven"}, []string{findings[0].Code, findings[1].Code})

	require.NoError(t, os.Symlink(filepath.Join(jdk, "bin/javac"), filepath.Join(links, "javac")))
	require.NoError(t, os.Symlink(filepath.Join(maven, "bin/mvn"), filepath.Join(links, "mvn")))
	tools, findings = Find("", "")
	assert.Empty(t, findings)
	assert.Equal(t, Tools{JDK: jdk, JavaVersion: "21.0.1", Maven: maven, MavenVersion: "3.9.9"}, tools)

	for home, cause := range map[string]string{
		install(t, "bin/java", "release"):   "is a JRE",
		install(t, "bin/java", "bin/javac"): "no release file",
		filepath.Join(links, "absent"):      "cannot be opened",
	} {
		t.Setenv("JAVA_HOME", home)
		tools, findings = Find("", "")
		assert.Empty(t, tools.JDK)
		require.Len(t, findings, 1)
		assert.Contains(t, findings[0].Message, cause)
		_, findings = Find(jdk, "")
		assert.Empty(t, findings)
	}
}

func TestEnv(t *testing.T) {
	assert.Equal(t, []string{"MAVEN_OPTS=-Djansi.noreset=true", "PATH=/usr/local/bin:/usr/bin:/bin"}, Env(Tools{}, 81, false))
	assert.Subset(t, Env(Tools{JDK: "/j", Maven: "/m"}, 81, true), []string{
		"JAVA_HOME=/j", "PATH=/j/bin:/m/bin:/usr/local/bin:/usr/bin:/bin", "http_proxy=http://127.0.0.1:81", "HTTPS_PROXY=http://127.0.0.1:81",
		"GRADLE_OPTS=-Dhttp.proxyHost=127.0.0.1 -Dhttp.proxyPort=81 -Dhttps.proxyHost=127.0.0.1 -Dhttps.proxyPort=81",
	})
}
