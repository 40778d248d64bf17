package toolchain

import (
	"encoding/xml"
	"fmt"
	"net/url"
	"path"
	"strconv"
)

// Files returns what belongs below /.oodrel/, by path, for a build with that home and the relay on port.
func (m *Mirrors) Files(port int, home string) map[string][]byte {
	allRelayed := func(repositories []repository) (all []repository) {
		for _, one := range repositories {
			one.URL = relayed(port, one.URL)
			all = append(all, one)
		}
		return all
	}
	generated := settings{LocalRepository: value(path.Join(home, ".m2", "repository")), PluginGroups: m.public.PluginGroups}
	generated.ActiveProfiles = m.public.ActiveProfiles
	for _, one := range m.public.Mirrors {
		one.URL = relayed(port, one.URL)
		generated.Mirrors = append(generated.Mirrors, one)
	}
	for _, one := range m.public.Profiles {
		one.Repositories, one.PluginRepositories = allRelayed(one.Repositories), allRelayed(one.PluginRepositories)
		generated.Profiles = append(generated.Profiles, one)
	}
	for _, protocol := range []value{"http", "https"} {
		generated.Proxies = append(generated.Proxies,
			proxy{ID: "oodrel-" + protocol, Protocol: protocol, Host: loopback, Port: value(strconv.Itoa(port)), NonProxyHosts: loopback})
	}
	// Marshalling fails only for types that settings does not hold.
	data, _ := xml.MarshalIndent(generated, "", "  ")
	files := map[string][]byte{path.Base(SettingsPath): fmt.Appendf(nil, "%s%s\n", xml.Header, data)}
	if m.portal != nil {
		files[path.Base(InitScriptPath)] = m.gradleScript(port)
	}
	return files
}

// relayed returns the URL of a route, or "" for none.
func relayed(port int, route value) value {
	if route == "" {
		return ""
	}
	return value(fmt.Sprintf("http://%s:%d%s%s/", loopback, port, relayPrefix, url.PathEscape(string(route))))
}
