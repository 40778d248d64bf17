package egress

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"time"
)

const (
	resolveLimit = 15 * time.Second
	dialLimit    = 10 * time.Second
	maxAttempts  = 4
)

// verdict is what became of one request.
type verdict struct {
	status  int // 0 when allowed
	address netip.Addr
	reason  string
}

func refuse(status int, format string, args ...any) verdict {
	return verdict{status: status, reason: fmt.Sprintf(format, args...)}
}

// connect dials only addresses that decide has checked, so a second answer from DNS changes nothing.
func (p *Proxy) connect(ctx context.Context, host, portText string) (net.Conn, verdict) {
	port, err := parsePort(portText)
	if err != nil {
		return nil, refuse(http.StatusBadRequest, "%v", err)
	}
	addresses, v := p.decide(ctx, host, port)
	for _, address := range addresses[:min(len(addresses), maxAttempts)] {
		v.address = address
		var upstream net.Conn
		upstream, err = p.dial(ctx, "tcp", netip.AddrPortFrom(address, port).String())
		if err == nil {
			return upstream, v
		}
	}
	if err != nil {
		v.status, v.reason = http.StatusBadGateway, "allowed, but not reachable: "+err.Error()
	}
	return nil, v
}

// decide returns the addresses that may be dialled, which are none after a refusal.
func (p *Proxy) decide(ctx context.Context, host string, port uint16) ([]netip.Addr, verdict) {
	own, err := p.own()
	if err != nil {
		return nil, refuse(http.StatusBadGateway, "this host's own addresses are unknown: %v", err)
	}
	if address, err := netip.ParseAddr(host); err == nil && address.Zone() == "" {
		address = address.Unmap()
		if p.lists(address, port, isLocal(address, own)) {
			return []netip.Addr{address}, verdict{reason: "the address is listed"}
		}
		return nil, verdict{http.StatusForbidden, address, fmt.Sprintf("not allowed: add %q to allow_hosts", netip.AddrPortFrom(address, port))}
	}
	name, err := parseName(host)
	if err != nil {
		return nil, refuse(http.StatusForbidden, "not a host name or address that allow_hosts can list")
	}
	// An unlisted name is not even resolved: the question itself could carry data out.
	if !slices.ContainsFunc(p.rules, func(r rule) bool { return r.allowsName(name, port) }) {
		return nil, refuse(http.StatusForbidden, `not allowed: add "%s:%d" to allow_hosts`, name, port)
	}
	ctx, cancel := context.WithTimeout(ctx, resolveLimit)
	defer cancel()
	resolved, err := p.resolve(ctx, "ip", name)
	if len(resolved) == 0 {
		cause := "no address"
		// The whole error would tell the build the address of the name server.
		if failure, ok := errors.AsType[*net.DNSError](err); ok && !failure.IsNotFound {
			cause = "the name server does not answer"
		}
		return nil, refuse(http.StatusBadGateway, "allowed, but %s does not resolve: %s", name, cause)
	}
	var addresses []netip.Addr
	for _, address := range resolved {
		address = address.Unmap()
		if !isLocal(address, own) || p.lists(address, port, true) {
			addresses = append(addresses, address)
		}
	}
	if len(addresses) == 0 {
		address := resolved[0].Unmap()
		return nil, verdict{http.StatusForbidden, address,
			fmt.Sprintf("%s resolves to a local address: add %q to allow_hosts too", name, netip.AddrPortFrom(address, port))}
	}
	return addresses, verdict{reason: "the name is listed"}
}

func (p *Proxy) lists(address netip.Addr, port uint16, local bool) bool {
	return slices.ContainsFunc(p.rules, func(r rule) bool { return r.allowsAddress(address, port, local) })
}
