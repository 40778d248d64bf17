package toolchain

import (
	"cmp"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"oodrel/internal/lazy"
)

// Maven lets a comment stand around the braces.
var encrypted = lazy.Regexp(`\{(\[.*\])?[A-Za-z0-9+/=]{20,}\}`)

// source is a real mirror or repository, with all that the build must not see.
type source struct {
	from        mirror
	route, role string
	base        *url.URL
	header      http.Header // the credentials
	proxies     []hostProxy
	first       *source  // is asked before this one
	unusable    string   // why nothing can be fetched
	caveats     []string // why the credentials are incomplete
}

type hostProxy struct {
	protocol value
	address  *url.URL
	except   []string
}

func newSource(host settings, from mirror, route, role string) *source {
	s := &source{from: from, route: route, role: role, header: http.Header{}}
	var err error
	s.base, err = url.Parse(string(from.URL))
	switch unset := placeholder().FindString(string(from.URL)); {
	case from.Blocked.is("true"):
		s.unusable = "blocked by the Maven settings"
	case unset != "":
		s.unusable = "its URL holds " + unset + ", which has no value in the daemon"
	case err == nil && s.base.Scheme == "file" && s.base.Path != "" && (s.base.Host == "" || s.base.Host == "localhost"):
	case err == nil && (s.base.Scheme == "http" || s.base.Scheme == "https") && s.base.Host != "":
		s.takeCredentials(host.Servers)
		s.takeProxies(host.Proxies)
	default:
		s.unusable = "its URL is not of the form http://HOST/PATH, https://HOST/PATH or file:///PATH"
	}
	return s
}

func (s *source) takeCredentials(servers []server) {
	request := http.Request{Header: s.header}
	if user := s.base.User; user != nil {
		password, _ := user.Password()
		request.SetBasicAuth(user.Username(), password)
		s.base.User = nil
	}
	i := slices.IndexFunc(servers, func(one server) bool { return one.ID == s.from.ID })
	if i < 0 {
		return
	}
	one, owner := servers[i], "<server> "+string(s.from.ID)
	if one.Username != "" && s.usable(owner, one.Username, one.Password) {
		request.SetBasicAuth(string(one.Username), string(one.Password))
	}
	for _, header := range one.Headers {
		if s.usable(owner, header.Value, "") {
			s.header.Set(string(header.Name), string(header.Value))
		}
	}
}

func (s *source) takeProxies(proxies []proxy) {
	for _, one := range proxies {
		if one.Active != "" && !one.Active.is("true") {
			continue
		}
		// The protocol says which URLs the proxy is for; Maven speaks plain HTTP to it either way.
		address := &url.URL{Scheme: "http", Host: net.JoinHostPort(string(one.Host), string(cmp.Or(one.Port, "8080")))}
		if one.Username != "" && s.usable("<proxy> "+string(one.ID), one.Username, one.Password) {
			address.User = url.UserPassword(string(one.Username), string(one.Password))
		}
		except := strings.FieldsFunc(strings.ToLower(string(one.NonProxyHosts)), func(r rune) bool { return strings.ContainsRune("|, \t\n", r) })
		s.proxies = append(s.proxies, hostProxy{cmp.Or(one.Protocol, "http"), address, except})
	}
}

// usable notes why credentials are not. Sending them anyway could lock the account, and reading may need none.
func (s *source) usable(owner string, plain, password value) bool {
	switch unset := placeholder().FindString(string(plain + " " + password)); {
	case strings.HasPrefix(unset, "${env."):
		s.caveats = append(s.caveats, fmt.Sprintf("%s holds %s, which is not set in the daemon's environment", owner, unset))
	case encrypted().MatchString(string(password)):
		s.caveats = append(s.caveats, owner+" has an encrypted password, which oodrel cannot use: write ${env.NAME} and give the daemon that variable")
	default:
		return true
	}
	return false
}

// proxyFor chooses as Maven does: https falls back on a proxy for http.
func (s *source) proxyFor(target *url.URL) *url.URL {
	for _, protocol := range []string{target.Scheme, "http"} {
		for _, one := range s.proxies {
			if one.protocol.is(protocol) && !slices.ContainsFunc(one.except, func(pattern string) bool {
				matches, _ := path.Match(pattern, strings.ToLower(target.Hostname()))
				return matches
			}) {
				return one.address
			}
		}
	}
	return nil
}

// dir returns the directory of a file: URL, which on Windows has a slash before the drive.
func (s *source) dir() string {
	if dir := strings.TrimPrefix(s.base.Path, "/"); filepath.VolumeName(dir) != "" {
		return dir
	}
	return s.base.Path
}

// describe leaves out the path of an HTTP URL, where some services keep a token.
func (s *source) describe() string {
	line := fmt.Sprintf("%s (%s): ", s.route, s.role)
	switch {
	case s.unusable != "":
		return line + s.unusable
	case s.base.Scheme == "file":
		return line + s.dir()
	}
	line += s.base.Scheme + "://" + s.base.Host
	if len(s.header) > 0 {
		line += ", with credentials"
	}
	if proxy := s.proxyFor(s.base); proxy != nil {
		line += ", through the proxy " + proxy.Host
	}
	return s.explain(line)
}

func (s *source) explain(line string) string {
	return strings.Join(append([]string{line}, s.caveats...), "; ")
}
