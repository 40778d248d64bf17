package toolchain

import (
	"cmp"
	"encoding/xml"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"oodrel/internal/lazy"
)

type profile struct {
	ID                 value        `xml:"id"`
	Activation         activation   `xml:"activation"`
	Properties         properties   `xml:"properties"`
	Repositories       []repository `xml:"repositories>repository"`
	PluginRepositories []repository `xml:"pluginRepositories>pluginRepository"`
}

type activation struct {
	ByDefault value `xml:"activeByDefault,omitempty"`
	JDK       value `xml:"jdk,omitempty"`
	OS        *struct {
		Name    value `xml:"name,omitempty"`
		Family  value `xml:"family,omitempty"`
		Arch    value `xml:"arch,omitempty"`
		Version value `xml:"version,omitempty"`
	} `xml:"os"`
	Property *propertyCondition `xml:"property"`
	File     *fileCondition     `xml:"file"`
}

type propertyCondition struct {
	Name  string `xml:"name"`
	Value string `xml:"value,omitempty"`
}

type fileCondition struct {
	Exists  value `xml:"exists,omitempty"`
	Missing value `xml:"missing,omitempty"`
}

type properties struct {
	All []property `xml:",any"`
}

// property keeps its placeholders, so that it is known where a value comes from.
type property struct {
	XMLName xml.Name
	Value   string `xml:",chardata"`
}

var (
	credentialName = lazy.Regexp(`(?i)passw|passphrase|secret|token|credential|(pass|pwd|key|auth|authorization|login)($|[._-])`)
	// A URL with a user, a parameter such as password=, or a private key.
	credentialText = lazy.Regexp(`(?i)://[^/\s]*@|(passw\w*|pwd|secret|token|key)\s*=|PRIVATE KEY|\$\{env\.\w*(pass|pwd|secret|token|credential|key|auth)`)
)

// IsCredentialName tells whether a setting of that name is likely to hold a credential.
func IsCredentialName(name string) bool { return credentialName().MatchString(name) }

// inSandbox settles the conditions on this host's variables and files, which a build does not see. Maven judges the others.
func (a activation) inSandbox() activation {
	if a.Property != nil {
		name, absent := strings.CutPrefix(strings.TrimSpace(a.Property.Name), "!")
		if variable, ok := strings.CutPrefix(name, "env."); ok {
			wanted, differs := strings.CutPrefix(string(expand(a.Property.Value)), "!")
			holds := (os.Getenv(variable) == wanted) != differs
			if wanted == "" {
				holds = (os.Getenv(variable) == "") == absent
			}
			a.Property = &propertyCondition{Name: "oodrel.unset"}
			if holds {
				a.Property.Name = "!oodrel.unset"
			}
		}
	}
	if a.File == nil {
		return a
	}
	if file := string(cmp.Or(a.File.Exists, a.File.Missing)); filepath.IsAbs(file) && !strings.Contains(file, "${") {
		_, err := os.Stat(file)
		holds := (err == nil) == (a.File.Exists != "")
		a.File = &fileCondition{Missing: "/"}
		if holds {
			a.File = &fileCondition{Exists: "/"}
		}
	}
	return a
}

func (s *settings) alwaysActive(p profile) bool {
	return p.Activation.ByDefault.is("true") || slices.Contains(s.ActiveProfiles, p.ID)
}

// withProperties fills in a repository's URL, from its own profile and those that are always active.
func (s *settings) withProperties(own profile, address value) value {
	known := map[string]value{}
	for _, p := range append(slices.DeleteFunc(slices.Clone(s.Profiles), func(p profile) bool { return !s.alwaysActive(p) }), own) {
		for _, one := range p.Properties.All {
			known["${"+one.XMLName.Local+"}"] = expand(one.Value)
		}
	}
	return value(placeholder().ReplaceAllStringFunc(string(address), func(whole string) string { return cmp.Or(string(known[whole]), whole) }))
}

// secrets lists what no property may repeat. A URL counts, since some services keep a token in it.
func (m *Mirrors) secrets(host settings) (all []string) {
	for _, one := range host.Servers {
		all = append(all, string(one.Password), string(one.Passphrase))
		for _, header := range one.Headers {
			all = append(all, string(header.Value))
		}
	}
	for _, one := range host.Proxies {
		all = append(all, string(one.Password))
	}
	for _, s := range m.sources {
		if s.from.URL != centralURL && !strings.HasPrefix(string(s.from.URL), "file:") {
			all = append(all, strings.TrimRight(string(s.from.URL), "/"))
		}
	}
	return slices.DeleteFunc(all, func(secret string) bool { return secret == "" })
}

// shareable returns the properties that a build may have, and notes the names of the others.
func (m *Mirrors) shareable(all properties, secrets []string) (shared properties) {
	for _, one := range all.All {
		name := one.XMLName.Local
		// Inside, user.home is the build's.
		content := placeholder().ReplaceAllStringFunc(strings.TrimSpace(one.Value), func(whole string) string {
			if strings.HasPrefix(whole, "${env.") {
				return string(expand(whole))
			}
			return whole
		})
		repeats := slices.ContainsFunc(secrets, func(secret string) bool {
			return content == secret || len(secret) >= 6 && strings.Contains(content, secret)
		})
		isFlag := content == "true" || content == "false" || content == ""
		switch {
		case !isFlag && (repeats || credentialName().MatchString(name) || encrypted().MatchString(content) || credentialText().MatchString(one.Value+" "+content)):
			m.withheld = append(m.withheld, name)
		case plainName().MatchString(name):
			shared.All = append(shared.All, property{xml.Name{Local: name}, content})
		}
	}
	return shared
}

var plainName = lazy.Regexp(`^[\pL_][^:]*$`)

// Withheld names the properties of the host's profiles that no build gets, since they look like credentials.
func (m *Mirrors) Withheld() []string {
	return slices.Compact(slices.Sorted(slices.Values(m.withheld)))
}
