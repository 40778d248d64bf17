package toolchain

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"os"
	"os/user"
	"slices"
	"strings"

	"oodrel/internal/lazy"

	"golang.org/x/text/encoding/htmlindex"
)

// settings is the part of Maven's settings.xml that is read from the host, and written for a build.
type settings struct {
	XMLName         xml.Name  `xml:"settings"`
	LocalRepository value     `xml:"localRepository"`
	PluginGroups    []value   `xml:"pluginGroups>pluginGroup"`
	Servers         []server  `xml:"servers>server"`
	Mirrors         []mirror  `xml:"mirrors>mirror"`
	Proxies         []proxy   `xml:"proxies>proxy"`
	Profiles        []profile `xml:"profiles>profile"`
	ActiveProfiles  []value   `xml:"activeProfiles>activeProfile"`
}

type server struct {
	ID       value `xml:"id"`
	Username value `xml:"username"`
	Password value `xml:"password"`
	// Passphrase is read only so that no property repeats it.
	Passphrase value `xml:"passphrase"`
	Headers    []struct {
		Name  value `xml:"name"`
		Value value `xml:"value"`
	} `xml:"configuration>httpHeaders>property"`
}

type mirror struct {
	ID       value `xml:"id"`
	MirrorOf value `xml:"mirrorOf"`
	URL      value `xml:"url"`
	Blocked  value `xml:"blocked,omitempty"`
}

type proxy struct {
	ID            value `xml:"id"`
	Active        value `xml:"active,omitempty"`
	Protocol      value `xml:"protocol"`
	Host          value `xml:"host"`
	Port          value `xml:"port"`
	Username      value `xml:"username,omitempty"`
	Password      value `xml:"password,omitempty"`
	NonProxyHosts value `xml:"nonProxyHosts"`
}

type repository struct {
	ID        value   `xml:"id"`
	URL       value   `xml:"url"`
	Releases  *policy `xml:"releases"`
	Snapshots *policy `xml:"snapshots"`
}

type policy struct {
	Enabled        value `xml:"enabled,omitempty"`
	UpdatePolicy   value `xml:"updatePolicy,omitempty"`
	ChecksumPolicy value `xml:"checksumPolicy,omitempty"`
}

// value is an element's text as Maven reads it: trimmed, and with the placeholders that have a value expanded.
type value string

var placeholder = lazy.Regexp(`\$\{[\w.-]+\}`)

func (v *value) UnmarshalText(data []byte) error {
	*v = expand(string(data))
	return nil
}

func expand(text string) value {
	return value(placeholder().ReplaceAllStringFunc(strings.TrimSpace(text), func(whole string) string {
		name := whole[2 : len(whole)-1]
		if name == "user.home" {
			return userHome()
		}
		if variable, ok := strings.CutPrefix(name, "env."); ok {
			if expanded, set := os.LookupEnv(variable); set {
				return expanded
			}
		}
		return whole
	}))
}

func (v value) is(word string) bool { return strings.EqualFold(string(v), word) }

// userHome also serves a service that was started without HOME.
func userHome() string {
	home, err := os.UserHomeDir()
	if err != nil {
		if account, err := user.Current(); err == nil {
			return account.HomeDir
		}
	}
	return home
}

// parseSettings takes what text.ReadFile returns, which has decoded UTF-16 already.
func parseSettings(content string) (parsed settings, err error) {
	decoder := xml.NewDecoder(strings.NewReader(content))
	decoder.Entity = xml.HTMLEntity
	decoder.CharsetReader = func(label string, input io.Reader) (io.Reader, error) {
		if strings.HasPrefix(strings.ToLower(label), "utf-16") {
			return input, nil
		}
		encoding, err := htmlindex.Get(label)
		if err != nil {
			return nil, err
		}
		return encoding.NewDecoder().Reader(input), nil
	}
	err = decoder.Decode(&parsed)
	if errors.Is(err, io.EOF) {
		return parsed, errors.New("it has no <settings> element")
	}
	// This message would quote the rest of what is most likely a password.
	if syntax, ok := errors.AsType[*xml.SyntaxError](err); ok && strings.Contains(syntax.Msg, "entity") {
		return parsed, fmt.Errorf("line %d has an & that must be written as &amp;", syntax.Line)
	}
	return parsed, err
}

// merge adds the global settings. As in Maven, the user's entries come first and hide those of the same id.
func (s *settings) merge(global settings) {
	s.Servers = mergeByID(s.Servers, global.Servers, func(e server) value { return e.ID })
	s.Mirrors = mergeByID(s.Mirrors, global.Mirrors, func(e mirror) value { return e.ID })
	s.Proxies = mergeByID(s.Proxies, global.Proxies, func(e proxy) value { return e.ID })
	s.Profiles = mergeByID(s.Profiles, global.Profiles, func(e profile) value { return e.ID })
	s.PluginGroups = append(s.PluginGroups, global.PluginGroups...)
	s.ActiveProfiles = append(s.ActiveProfiles, global.ActiveProfiles...)
}

func mergeByID[T any](dominant, recessive []T, id func(T) value) []T {
	return append(dominant, slices.DeleteFunc(recessive, func(entry T) bool {
		return slices.ContainsFunc(dominant, func(other T) bool { return id(other) == id(entry) })
	})...)
}
