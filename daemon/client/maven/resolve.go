// Package maven has the user's own mvn download one jar, so that all of settings.xml means what it means to Maven.
package maven

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"oodrel/internal/codes"
	"oodrel/internal/fault"
)

// The jar goes through an empty local repository. From the user's, Maven would take unverified whatever
// `mvn install` or an earlier download has left, and an old snapshot when the server is down. The plugin does come from there.
const project = `<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>oodrel</groupId><artifactId>download</artifactId><version>0</version><packaging>pom</packaging>
  <build><plugins><plugin>
    <artifactId>maven-dependency-plugin</artifactId><version>3.8.1</version>
    <configuration>
      <skip>false</skip>
      <localRepositoryDirectory>${project.basedir}/repository</localRepositoryDirectory>
      <outputDirectory>${project.basedir}</outputDirectory>
      <artifactItems><artifactItem>
        <groupId>%s</groupId><artifactId>%s</artifactId><version>%s</version><classifier>%s</classifier><destFileName>%s</destFileName>
      </artifactItem></artifactItems>
    </configuration>
  </plugin></plugins></build>
</project>
`

const goal = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy"

// Jar is a download that matched its published checksum.
type Jar struct {
	Path string
	// Published is its name in the repository, which for a snapshot has the build's time.
	Published string
	// Repository is the id of the repository or mirror.
	Repository string
}

// Resolve downloads a jar into an empty directory. Without settings, Maven finds the user's own.
func Resolve(ctx context.Context, c Coordinates, settings, dir string) (Jar, error) {
	args := []string{"--batch-mode", "--quiet", "--strict-checksums", "--update-snapshots", "-Dstyle.color=never", goal}
	if settings != "" {
		path, err := settingsPath(settings)
		if err != nil {
			return Jar{}, err
		}
		args = append(args, "--settings", path)
	}
	pom := fmt.Sprintf(project, c.group, c.artifact, c.version, c.classifier, c.fileName())
	// Without a .mvn here, Maven would take options and extensions from one above, such as a stranger's /tmp/.mvn.
	if err := errors.Join(os.Mkdir(filepath.Join(dir, ".mvn"), 0o700), os.WriteFile(filepath.Join(dir, "pom.xml"), []byte(pom), 0o600)); err != nil {
		return Jar{}, err
	}
	mvn := exec.CommandContext(ctx, "mvn", args...)
	mvn.Dir = dir
	mvn.WaitDelay = time.Second // a wrapper's child may outlive it, and hold its output open
	if output, err := mvn.CombinedOutput(); err != nil {
		return Jar{}, explain(c, string(output), err)
	}
	return downloaded(c, dir)
}

func settingsPath(settings string) (string, error) {
	if _, err := os.Stat(settings); err != nil {
		return "", fault.New(codes.BadFile, "--maven-settings: %w", err).WithHint("check the path; nothing was changed")
	}
	return filepath.Abs(settings)
}

var origin = regexp.MustCompile(`(?m)^(.+\.jar)>(.+)=\r?$`)

// downloaded reads Maven's record of the download. It is also the proof that the jar is the one named, and came from no local repository.
func downloaded(c Coordinates, dir string) (Jar, error) {
	path := filepath.Join(dir, "repository", strings.ReplaceAll(c.group, ".", "/"), c.artifact, baseVersion(c.version), "_remote.repositories")
	record, _ := os.ReadFile(path) // without one, nothing matches
	match := origin.FindSubmatch(record)
	if match == nil {
		return Jar{}, fault.New(codes.NotResolved, "%s: Maven downloaded no jar with these coordinates", c).
			WithHint("if its POM relocates it, give the new coordinates; else check MAVEN_OPTS and MAVEN_ARGS for options that change the local repository")
	}
	return Jar{Path: filepath.Join(dir, c.fileName()), Published: string(match[1]), Repository: string(match[2])}, nil
}

var snapshotBuild = regexp.MustCompile(`-\d{8}\.\d{6}-\d+$`)

func baseVersion(version string) string { return snapshotBuild.ReplaceAllString(version, "-SNAPSHOT") }
