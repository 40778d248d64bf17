// Package toolchain finds what a build needs from the host: a JDK, Maven, Gradle, and the mirrors
// that the host's Maven uses, which a build reaches without seeing their credentials.
package toolchain

import (
	"archive/zip"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	"oodrel/internal/codes"
	"oodrel/internal/fault"
	"oodrel/internal/lazy"
	"oodrel/internal/text"
)

var (
	javaVersionLine  = lazy.Regexp(`(?m)^JAVA_VERSION="([\w.+-]+)"`)
	mavenVersionLine = lazy.Regexp(`(?m)^version=([\w.+-]+)`)
)

// Tools holds real homes, or "" where one is missing. A version is "" if the installation does not state it.
type Tools struct{ JDK, JavaVersion, Maven, MavenVersion, Gradle, GradleVersion string }

// Find takes the configured homes, else JAVA_HOME and MAVEN_HOME, else the homes of javac and mvn on PATH.
// A home that is named but wrong is a finding: falling back would build with a tool that nobody chose.
func Find(jdk, maven string) (tools Tools, findings []fault.Finding) {
	var noJDK, noMaven []fault.Finding
	tools.JDK, tools.JavaVersion, noJDK = find(codes.NoJDK,
		"install a JDK (`apt install default-jdk-headless`, `dnf install java-17-openjdk-devel`), or name its home in the configuration or in JAVA_HOME",
		jdk, "JAVA_HOME", inspectJDK, "javac", "java")
	tools.Maven, tools.MavenVersion, noMaven = find(codes.NoMaven,
		"install Maven (`apt install maven`, `dnf install maven`), or name its home in the configuration or in MAVEN_HOME",
		maven, "MAVEN_HOME", inspectMaven, "mvn")
	return tools, append(noJDK, noMaven...)
}

func find(code, hint, configured, variable string, inspect func(string) (string, error), programs ...string) (home, version string, _ []fault.Finding) {
	named, origin := choose(configured, variable, programs)
	err := fmt.Errorf("%s is not on PATH, and %s is not set", programs[0], variable)
	if named != "" {
		home, err = realPath(named)
		if err == nil {
			version, err = inspect(home)
		}
		if err == nil {
			return home, version, nil
		}
		err = fmt.Errorf("%s (%s) %w", named, origin, err)
	}
	return "", "", []fault.Finding{{Code: code, Severity: fault.SeverityError, Path: named, Message: err.Error(), Hint: hint}}
}

func choose(configured, variable string, programs []string) (home, origin string) {
	if configured != "" {
		return configured, "configured"
	}
	if home := os.Getenv(variable); home != "" {
		return home, "from " + variable
	}
	for _, program := range programs {
		if path, err := exec.LookPath(program); err == nil {
			path, err = realPath(path)
			if err == nil {
				return filepath.Dir(filepath.Dir(path)), "from " + program + " on PATH"
			}
		}
	}
	return "", ""
}

func realPath(path string) (string, error) {
	path, err := filepath.Abs(path)
	if err == nil {
		path, err = filepath.EvalSymlinks(path)
	}
	if err != nil {
		return "", fmt.Errorf("cannot be opened: %w", cmp.Or(errors.Unwrap(err), err))
	}
	return path, nil
}

func hasProgram(home, name string) bool {
	_, err := exec.LookPath(filepath.Join(home, "bin", name))
	return err == nil
}

func inspectJDK(home string) (version string, err error) {
	if !hasProgram(home, "java") {
		return "", errors.New("is not the home of a JDK: it has no bin/java")
	}
	if !hasProgram(home, "javac") {
		return "", errors.New("is a JRE, not a JDK: it has no bin/javac")
	}
	release, err := text.ReadFile(filepath.Join(home, "release"))
	// Some builds of JDK 8 have no release file. With neither, this is a version manager's directory of scripts.
	if _, errTools := os.Stat(filepath.Join(home, "lib", "tools.jar")); err != nil && errTools != nil {
		return "", errors.New("is not the home of a JDK: it has no release file")
	}
	return firstGroup(javaVersionLine(), release), nil
}

func inspectMaven(home string) (version string, err error) {
	cores, _ := fs.Glob(os.DirFS(home), "lib/maven-core-*.jar")
	if !hasProgram(home, "mvn") || len(cores) == 0 {
		return "", errors.New("is not the home of Maven: it lacks bin/mvn or lib/maven-core-*.jar")
	}
	// Debian names the jar 3.x, so what is inside comes first.
	version = strings.TrimSuffix(strings.TrimPrefix(cores[0], "lib/maven-core-"), ".jar")
	if jar, err := zip.OpenReader(filepath.Join(home, cores[0])); err == nil {
		defer jar.Close()
		properties, _ := fs.ReadFile(jar, "META-INF/maven/org.apache.maven/maven-core/pom.properties")
		version = cmp.Or(firstGroup(mavenVersionLine(), string(properties)), version)
	}
	return version, nil
}

func firstGroup(pattern *regexp.Regexp, s string) string {
	if match := pattern.FindStringSubmatch(s); match != nil {
		return match[1]
	}
	return ""
}
