package egress

import (
	"errors"
	"fmt"
	"net/netip"
	"strconv"
	"strings"

	"oodrel/internal/lazy"

	"golang.org/x/net/idna"
)

const maxNameBytes = 253

var (
	namePattern = lazy.Regexp(`^[a-z0-9_-]{1,63}(\.[a-z0-9_-]{1,63})*$`)
	// Some resolvers read 127.1 and 0x7f000001 as addresses.
	numberPattern = lazy.Regexp(`(^|\.)([0-9]+|0x[0-9a-f]*)$`)

	errForm = errors.New("write NAME, *.NAME, IP or CIDR, each with an optional :PORT")
)

// rule is an entry of allow_hosts. It has a name or a prefix.
type rule struct {
	name       string
	subdomains bool
	prefix     netip.Prefix
	port       uint16 // 0 stands for 80 and 443
}

// CheckHost checks an entry of allow_hosts: NAME, *.NAME, IP or CIDR, each with an optional :PORT.
// Without a port, an entry allows 80 and 443.
func CheckHost(entry string) error {
	if _, err := parseRule(entry); err != nil {
		return fmt.Errorf("%q is not a host: %w", entry, err)
	}
	return nil
}

func parseRule(entry string) (r rule, err error) {
	if strings.Contains(entry, "://") {
		return r, errors.New("leave out the scheme and the path")
	}
	host := entry
	// The colons of a bare IPv6 address start no port.
	if i := strings.LastIndexByte(entry, ':'); i >= 0 && (i == strings.IndexByte(entry, ':') || strings.ContainsAny(entry[:i], "]/")) {
		host = entry[:i]
		if r.port, err = parsePort(entry[i+1:]); err != nil {
			return r, err
		}
	}
	if strings.HasPrefix(host, "[") && strings.HasSuffix(host, "]") && strings.Contains(host, ":") {
		host = host[1 : len(host)-1]
	}
	if address, err := netip.ParseAddr(host); err == nil && address.Zone() == "" {
		r.prefix = netip.PrefixFrom(address.Unmap(), address.Unmap().BitLen())
		return r, nil
	}
	r.prefix, err = netip.ParsePrefix(host)
	if err == nil {
		switch {
		case r.prefix.Addr().Is4In6():
			return r, errors.New("write the range in its IPv4 form")
		case r.prefix != r.prefix.Masked():
			return r, fmt.Errorf("write %s for the range, or %s for the one address", r.prefix.Masked(), r.prefix.Addr())
		}
		return r, nil
	}
	host, r.subdomains = strings.CutPrefix(host, "*.")
	r.name, err = parseName(host)
	return r, err
}

func parsePort(port string) (uint16, error) {
	number, err := strconv.ParseUint(port, 10, 16)
	if err != nil || number == 0 {
		return 0, errors.New("the port must be a number from 1 to 65535")
	}
	return uint16(number), nil
}

// parseName returns the one spelling in which names are compared and resolved.
func parseName(host string) (string, error) {
	if len(host) > 4*maxNameBytes {
		return "", errForm
	}
	name, err := idna.New(idna.MapForLookup(), idna.StrictDomainName(false), idna.CheckHyphens(false)).ToASCII(host)
	name = strings.TrimSuffix(name, ".")
	if err != nil || len(name) > maxNameBytes || !namePattern().MatchString(name) || numberPattern().MatchString(name) {
		return "", errForm
	}
	return name, nil
}

func (r rule) allowsPort(port uint16) bool {
	return port == r.port || r.port == 0 && (port == 80 || port == 443)
}

func (r rule) allowsName(name string, port uint16) bool {
	if r.subdomains {
		return r.allowsPort(port) && strings.HasSuffix(name, "."+r.name)
	}
	return r.allowsPort(port) && r.name != "" && name == r.name
}

// allowsAddress takes a range of everything to mean the internet, not this host and its neighbours.
func (r rule) allowsAddress(address netip.Addr, port uint16, local bool) bool {
	return r.allowsPort(port) && r.prefix.Contains(address) && (!local || r.prefix.Bits() > 0)
}
