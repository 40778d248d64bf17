package front

import (
	"bytes"
	"net/http"
)

type answer struct {
	head
	status          int
	statusAndReason []byte
}

func (a *answer) parse(block []byte) error {
	line, block := cutLine(block)
	version, rest, _ := bytes.Cut(line, []byte(" "))
	digits, reason, _ := bytes.Cut(rest, []byte(" "))
	http10, knownVersion := parseVersion(version)
	status, isNumber := parseDecimal(digits)
	if !knownVersion || !isNumber || len(digits) != 3 || status < 100 || !isText(reason) {
		return errMalformed
	}
	a.status, a.statusAndReason = int(status), rest
	return a.head.parse(block, http10)
}

func (a *answer) isInterim() bool { return a.status < http.StatusOK && !a.isTunnel() }

func (a *answer) isTunnel() bool { return a.status == http.StatusSwitchingProtocols }

func (a *answer) bodyLength(to *request) int64 {
	switch {
	case a.isTunnel():
		return untilClose
	case to.isHEAD || a.isInterim() || a.status == http.StatusNoContent || a.status == http.StatusNotModified:
		return 0
	}
	return a.length
}

// appendTo writes the status line and the end-to-end fields, and leaves the head open.
func (a *answer) appendTo(out []byte) []byte {
	out = append(append(append(out, "HTTP/1.1 "...), a.statusAndReason...), crlf...)
	for _, f := range a.fields {
		switch f.kind {
		case hopByHop, connectionField, contentLengthField, transferEncodingField, upgradeField:
		default:
			out = f.appendTo(out)
		}
	}
	return out
}

func appendConnection(out []byte, to *request, keepAlive bool) []byte {
	switch {
	case !keepAlive:
		return append(out, "Connection: close\r\n"...)
	case to.http10:
		return append(out, "Connection: keep-alive\r\n"...)
	}
	return out
}
