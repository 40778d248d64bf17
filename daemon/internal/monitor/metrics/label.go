package metrics

import (
	"strings"

	"oodrel/internal/digest"
	"oodrel/internal/text"
)

const (
	maxLabelBytes = 100
	markDigits    = 8
)

// label makes any bytes a short value that is valid UTF-8, and harmless in a terminal or a pager's
// message. A value that had to change ends in a digest of the original, so that two stay two.
func label(value string) string {
	shown := text.Escape(value[:min(len(value), maxLabelBytes)], "")
	if shown == value {
		return value
	}
	mark := "~" + digest.Bytes([]byte(value))[:markDigits]
	// The cut may fall inside a character.
	return strings.ToValidUTF8(shown[:min(len(shown), maxLabelBytes-len(mark))], "") + mark
}
