package front

import (
	"bytes"
	"strconv"
)

const (
	maxFields            = 256
	maxConnectionOptions = 32
)

// A body's length is a number of bytes, or one of these.
const (
	chunked    = -1
	untilClose = -2
)

type fieldKind uint8

const (
	endToEnd fieldKind = iota
	hopByHop
	connectionField
	contentLengthField
	transferEncodingField
	upgradeField
	hostField
	expectField
)

var knownFields = [...]struct {
	name string
	kind fieldKind
}{
	{"host", hostField},
	{"connection", connectionField},
	{"content-length", contentLengthField},
	{"transfer-encoding", transferEncodingField},
	{"upgrade", upgradeField},
	{"expect", expectField},
	{"keep-alive", hopByHop},
	{"te", hopByHop},
	{"http2-settings", hopByHop},
	{"proxy-connection", hopByHop},
	{"proxy-authenticate", hopByHop},
	{"proxy-authorization", hopByHop},
}

func kindOf(name []byte) fieldKind {
	for i := range knownFields {
		if equalFold(name, knownFields[i].name) {
			return knownFields[i].kind
		}
	}
	return endToEnd
}

type field struct {
	name, value []byte
	kind        fieldKind
}

// head is what requests and answers share. Its slices point into a buffer; its other members last.
type head struct {
	fields    []field
	http10    bool
	length    int64 // as declared; untilClose if nothing is
	codings   int   // how often "chunked" is declared
	keepAlive bool
	websocket bool
}

func parseFields(fields []field, block []byte) ([]field, error) {
	for len(block) > 0 {
		if len(fields) == maxFields {
			return nil, errTooLarge
		}
		var line []byte
		line, block = cutLine(block)
		colon := bytes.IndexByte(line, ':')
		// A folded line and a space before the colon both fail as tokens.
		if colon < 0 || !isToken(line[:colon]) || !isText(line[colon+1:]) {
			return nil, errMalformed
		}
		fields = append(fields, field{line[:colon], trimSpace(line[colon+1:]), kindOf(line[:colon])})
	}
	return fields, nil
}

func (h *head) parse(block []byte, http10 bool) error {
	fields, err := parseFields(h.fields[:0], block)
	if err != nil {
		return err
	}
	*h = head{fields: fields, http10: http10, length: untilClose}
	if err := h.parseFraming(); err != nil {
		return err
	}
	return h.parseConnection()
}

func (h *head) parseFraming() error {
	for _, f := range h.fields {
		switch f.kind {
		case contentLengthField:
			length, ok := parseDecimal(f.value)
			if !ok || h.length != untilClose && h.length != length {
				return errMalformed
			}
			h.length = length
		case transferEncodingField:
			if h.http10 || h.length >= 0 || !equalFold(f.value, "chunked") {
				return errMalformed
			}
			h.length = chunked
			h.codings++
		}
	}
	return nil
}

func (h *head) parseConnection() error {
	var closes, keepAlive, upgrade, websocket bool
	options := 0
	for _, f := range h.fields {
		websocket = websocket || f.kind == upgradeField && equalFold(f.value, "websocket")
		if f.kind != connectionField {
			continue
		}
		for option := range bytes.SplitSeq(f.value, []byte(",")) {
			options++
			if options > maxConnectionOptions {
				return errTooLarge
			}
			option = trimSpace(option)
			switch {
			case equalFold(option, "close"):
				closes = true
			case equalFold(option, "keep-alive"):
				keepAlive = true
			case equalFold(option, "upgrade"):
				upgrade = true
			default:
				h.markHopByHop(option)
			}
		}
	}
	h.keepAlive = !closes && (keepAlive || !h.http10)
	h.websocket = upgrade && websocket && !h.http10
	return nil
}

// markHopByHop spares the fields with a meaning here, so that a client cannot strip Host or the framing.
func (h *head) markHopByHop(name []byte) {
	for i, f := range h.fields {
		if f.kind == endToEnd && len(f.name) == len(name) && bytes.EqualFold(f.name, name) {
			h.fields[i].kind = hopByHop
		}
	}
}

func (f *field) appendTo(out []byte) []byte {
	out = append(append(out, f.name...), ": "...)
	return append(append(out, f.value...), crlf...)
}

func appendFraming(out []byte, length int64) []byte {
	switch length {
	case untilClose:
		return out
	case chunked:
		return append(out, "Transfer-Encoding: chunked\r\n"...)
	}
	return append(strconv.AppendInt(append(out, "Content-Length: "...), length, 10), crlf...)
}

const upgradeFields = "Connection: Upgrade\r\nUpgrade: websocket\r\n"
