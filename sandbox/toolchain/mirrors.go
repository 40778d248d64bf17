package toolchain

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"oodrel/internal/codes"
	"oodrel/internal/fault"
	"oodrel/internal/text"
)

const (
	centralID  = "central"
	centralURL = "https://repo.maven.apache.org/maven2"
)

// Mirrors is where the host's Maven fetches from. It does not change once it relays.
type Mirrors struct {
	sources []*source
	// public is what a build may know. In place of each URL it holds the route of a source.
	public settings
	host   settings
	// withheld names properties.
	withheld []string
	// jdk is the home of the JDK whose authorities are trusted.
	jdk string
	// portal is set for a Gradle project.
	portal *source
}

// ReadMirrors reads the given settings, else ~/.m2/settings.xml, and Maven's global ones. Only a given file must exist.
func ReadMirrors(settings string, tools Tools) (*Mirrors, error) {
	host, err := readSettings(cmp.Or(settings, filepath.Join(userHome(), ".m2", "settings.xml")), settings == "")
	if err != nil {
		return nil, err
	}
	if tools.Maven != "" {
		global, err := readSettings(filepath.Join(tools.Maven, "conf", "settings.xml"), true)
		if err != nil {
			return nil, err
		}
		host.merge(global)
	}
	m := newMirrors(host)
	m.jdk = tools.JDK
	return m, nil
}

func readSettings(path string, optional bool) (parsed settings, err error) {
	content, err := text.ReadFile(path)
	if err == nil {
		parsed, err = parseSettings(content)
	}
	if err == nil || optional && errors.Is(err, fs.ErrNotExist) {
		return parsed, nil
	}
	return parsed, fault.New(codes.BadMavenSettings, "cannot read the Maven settings %s: %w", path, err).
		WithHint("mend that file, or configure another one")
}

func newMirrors(host settings) *Mirrors {
	m := &Mirrors{host: host, public: settings{PluginGroups: host.PluginGroups, ActiveProfiles: host.ActiveProfiles}}
	for _, one := range host.Mirrors {
		m.addMirror(host, one)
	}
	for _, p := range host.Profiles {
		m.public.Profiles = append(m.public.Profiles, m.relayedProfile(host, p))
	}
	m.addCentral(host)
	secrets := m.secrets(host)
	for i, p := range m.public.Profiles {
		m.public.Profiles[i].Properties = m.shareable(p.Properties, secrets)
	}
	return m
}

func (m *Mirrors) relayedProfile(host settings, p profile) profile {
	p.ID, p.Activation = cmp.Or(p.ID, "default"), p.Activation.inSandbox()
	p.Repositories, p.PluginRepositories = m.addRepositories(host, p, p.Repositories), m.addRepositories(host, p, p.PluginRepositories)
	return p
}

func isCentral(r repository) bool { return r.ID == centralID }

// addCentral relays Central, unless a mirror does. A mirror would hide a profile's repository of that id,
// so then a first profile stands in wherever that one is not active.
func (m *Mirrors) addCentral(host settings) {
	central := repository{ID: centralID, URL: centralURL, Snapshots: &policy{Enabled: "false"}}
	base := profile{ID: "oodrel-central", Activation: activation{ByDefault: "true"}}
	base.Repositories, base.PluginRepositories = []repository{central}, []repository{central}
	named := false
	for _, p := range host.Profiles {
		own, ownForPlugins := slices.ContainsFunc(p.Repositories, isCentral), slices.ContainsFunc(p.PluginRepositories, isCentral)
		named = named || own || ownForPlugins
		if own && host.alwaysActive(p) {
			base.Repositories = nil
		}
		if ownForPlugins && host.alwaysActive(p) {
			base.PluginRepositories = nil
		}
	}
	switch {
	case mirrorFor(host.Mirrors, central) >= 0:
	case named:
		m.public.Profiles = slices.Insert(m.public.Profiles, 0, m.relayedProfile(host, base))
	default:
		m.addMirror(host, mirror{ID: centralID, MirrorOf: centralID, URL: centralURL})
	}
}

func (m *Mirrors) addMirror(host settings, one mirror) {
	one.ID = cmp.Or(one.ID, "default")
	one.URL = m.addSource(host, one, "mirror of "+string(one.MirrorOf))
	m.public.Mirrors = append(m.public.Mirrors, one)
}

// addRepositories chooses each repository's mirror here, since external:* does not match the relay's address.
func (m *Mirrors) addRepositories(host settings, p profile, repositories []repository) (routed []repository) {
	for _, one := range repositories {
		one.URL = host.withProperties(p, one.URL)
		if i := mirrorFor(host.Mirrors, one); i >= 0 {
			one.URL = m.public.Mirrors[i].URL
		} else {
			one.URL = m.addSource(host, mirror{ID: one.ID, URL: one.URL}, "repository")
		}
		routed = append(routed, one)
	}
	return routed
}

// addSource returns the source's route. That is its id, numbered if the id serves several URLs.
func (m *Mirrors) addSource(host settings, one mirror, role string) value {
	route := string(one.ID)
	for n := 2; ; n++ {
		taken := m.source(route)
		if taken != nil && taken.from == one {
			return value(route)
		}
		if taken == nil && strings.Trim(route, ".") != "" {
			m.sources = append(m.sources, newSource(host, one, route, role))
			return value(route)
		}
		route = fmt.Sprintf("%s-%d", one.ID, n)
	}
}

func (m *Mirrors) source(route string) *source {
	if i := slices.IndexFunc(m.sources, func(s *source) bool { return s.route == route }); i >= 0 {
		return m.sources[i]
	}
	return nil
}

// mirrorFor returns the index of the mirror that Maven would choose, or -1.
func mirrorFor(mirrors []mirror, r repository) int {
	if i := slices.IndexFunc(mirrors, func(m mirror) bool { return m.MirrorOf == r.ID }); i >= 0 {
		return i
	}
	address, err := url.Parse(string(r.URL))
	external := err == nil && address.Scheme != "file" && address.Hostname() != "localhost" && address.Hostname() != loopback
	return slices.IndexFunc(mirrors, func(m mirror) (matches bool) {
		// Maven does not trim these either.
		for pattern := range strings.SplitSeq(string(m.MirrorOf), ",") {
			switch pattern {
			case string(r.ID):
				return true
			case "!" + string(r.ID):
				return false
			case "*":
				matches = true
			case "external:*":
				matches = matches || external
			case "external:http:*":
				matches = matches || external && address.Scheme == "http"
			}
		}
		return matches
	})
}

// Describe returns one line for each mirror and repository, with no secret.
func (m *Mirrors) Describe() (lines []string) {
	for _, s := range m.sources {
		lines = append(lines, text.Escape(s.describe(), ""))
	}
	return lines
}
