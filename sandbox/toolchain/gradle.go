package toolchain

import (
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"oodrel/internal/codes"
	"oodrel/internal/digest"
	"oodrel/internal/fault"
)

// InitScriptPath is where a build finds the script that leads Gradle to the relay.
const InitScriptPath = "/.oodrel/init.gradle"

// A <mirror> of the host's settings can name the first in its mirrorOf.
const (
	portalID  = "gradle-plugins"
	portalURL = "https://plugins.gradle.org/m2"
)

//go:embed init.gradle
var initScript string

// FindGradle takes the configured home, else the first of others that is Gradle's, else GRADLE_HOME, else the home of gradle on PATH.
func (t *Tools) FindGradle(configured string, others []string) (findings []fault.Finding) {
	if i := slices.IndexFunc(others, func(home string) bool { return hasProgram(home, "gradle") }); i >= 0 {
		configured = cmp.Or(configured, others[i])
	}
	t.Gradle, t.GradleVersion, findings = find(codes.NoGradle,
		"install Gradle 7 or later, and name its home in sandbox.gradle or put it on the daemon's PATH", configured, "GRADLE_HOME", inspectGradle, "gradle")
	return findings
}

func inspectGradle(home string) (version string, err error) {
	const prefix = "lib/gradle-core-api-"
	cores, _ := fs.Glob(os.DirFS(home), prefix+"*.jar")
	if !hasProgram(home, "gradle") || len(cores) == 0 {
		return "", errors.New("is not the home of Gradle: it lacks bin/gradle or " + prefix + "*.jar")
	}
	return strings.TrimSuffix(strings.TrimPrefix(cores[0], prefix), ".jar"), nil
}

// gradleArgs leaves a daemon to the goal. The init script adds tasks that a cached configuration could not hold.
func gradleArgs(home string, online bool) []string {
	args := []string{path.Join(home, "bin", "gradle"), "--console=plain", "--init-script", InitScriptPath, "-Dorg.gradle.configuration-cache=false"}
	if !online {
		args = append(args, "--offline")
	}
	return args
}

// AddPluginPortal lets the relay serve Gradle's plugins: from Central's mirror, which has many, and else from the portal or its mirror.
func (m *Mirrors) AddPluginPortal() {
	from := mirror{ID: portalID, URL: portalURL}
	if i := mirrorFor(m.host.Mirrors, repository{ID: portalID, URL: portalURL}); i >= 0 {
		from = m.host.Mirrors[i]
	}
	m.portal = m.source(string(m.addSource(m.host, from, "Gradle's plugins")))
	if central := m.source(string(m.centralRoute())); central != m.portal && central.unusable == "" {
		// A route of its own, since the mirror may serve Maven too.
		both := *m.portal
		both.route, both.role, both.first = both.route+"+central", "Gradle's plugins, after Central", central
		m.portal, m.sources = &both, append(m.sources, &both)
	}
}

func (m *Mirrors) centralRoute() value {
	for _, p := range slices.Backward(m.public.Profiles) {
		if i := slices.IndexFunc(p.Repositories, isCentral); i >= 0 && m.public.alwaysActive(p) {
			return p.Repositories[i].URL
		}
	}
	return m.routeFor(repository{ID: centralID, URL: centralURL})
}

// routeFor returns the route of a repository's mirror, or "".
func (m *Mirrors) routeFor(r repository) value {
	if i := mirrorFor(m.public.Mirrors, r); i >= 0 {
		return m.public.Mirrors[i].URL
	}
	return ""
}

// gradleScript names URLs by their digests, since they may hold a token.
func (m *Mirrors) gradleScript(port int) []byte {
	const elsewhere = "https://elsewhere.invalid"
	routes := map[string]value{}
	for _, s := range m.sources {
		routes[strings.TrimRight(string(s.from.URL), "/")] = value(s.route)
	}
	for _, one := range m.public.Mirrors {
		for pattern := range strings.SplitSeq(string(one.MirrorOf), ",") {
			name := strings.TrimPrefix(pattern, "!")
			routes[name] = m.routeFor(repository{ID: value(name), URL: elsewhere})
		}
	}
	routes[centralURL], routes["https://repo1.maven.org/maven2"], routes[portalURL] = m.centralRoute(), m.centralRoute(), value(m.portal.route)
	script := []byte("def routes = [\n")
	for _, key := range slices.Sorted(maps.Keys(routes)) {
		script = fmt.Appendf(script, "    '%s': '%s',\n", digest.Bytes([]byte(key)), relayed(port, routes[key]))
	}
	return fmt.Appendf(script, "]\ndef otherRoute = '%s'\n%s", relayed(port, m.routeFor(repository{ID: "?", URL: elsewhere})), initScript)
}
