package front

import (
	"bytes"
	"net/netip"
)

type request struct {
	head
	methodAndTarget []byte
	isHEAD, hasHost bool
}

func (r *request) parse(block []byte) error {
	line, block := cutLine(block)
	method, rest, _ := bytes.Cut(line, []byte(" "))
	target, version, _ := bytes.Cut(rest, []byte(" "))
	http10, ok := parseVersion(version)
	r.isHEAD = string(method) == "HEAD"
	if !ok || !isToken(method) || string(method) == "CONNECT" || !isTarget(target) {
		return errMalformed
	}
	if err := r.head.parse(block, http10); err != nil {
		return err
	}
	hosts := 0
	for _, f := range r.fields {
		if f.kind == hostField {
			hosts++
		}
	}
	if hosts > 1 || hosts == 0 && !http10 || r.codings > 1 {
		return errMalformed
	}
	r.methodAndTarget, r.hasHost = line[:len(line)-len(version)], hosts == 1
	r.websocket = r.websocket && string(method) == "GET" && r.bodyLength() == 0
	return nil
}

func isTarget(target []byte) bool {
	if len(target) == 0 || !isText(target) || bytes.IndexByte(target, '\t') >= 0 {
		return false
	}
	if target[0] == '/' || string(target) == "*" {
		return true
	}
	scheme, _, found := bytes.Cut(target, []byte("://"))
	return found && (equalFold(scheme, "http") || equalFold(scheme, "https"))
}

func (r *request) bodyLength() int64 {
	if r.length == untilClose {
		return 0
	}
	return r.length
}

// appendTo writes the head for the backend, always as HTTP/1.1 so that the link can be kept.
func (r *request) appendTo(out []byte, defaultHost string, forwardedFor netip.Addr) []byte {
	out = append(append(out, r.methodAndTarget...), "HTTP/1.1\r\n"...)
	for _, f := range r.fields {
		if f.kind == endToEnd || f.kind == hostField || f.kind == expectField && !r.http10 {
			out = f.appendTo(out)
		}
	}
	if !r.hasHost {
		out = append(append(append(out, "Host: "...), defaultHost...), crlf...)
	}
	if forwardedFor.IsValid() {
		out = append(forwardedFor.AppendTo(append(out, "X-Forwarded-For: "...)), crlf...)
	}
	if r.websocket {
		out = append(out, upgradeFields...)
	}
	return append(appendFraming(out, r.length), crlf...)
}
