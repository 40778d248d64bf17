package text

import (
	"bytes"
	"encoding/xml"

	"golang.org/x/net/html/charset"
)

// XML returns a decoder for a file in any encoding. It reads version 1.1, which Liquibase writes, as 1.0.
func XML(data []byte) *xml.Decoder {
	declaration, rest, _ := bytes.Cut(bytes.TrimPrefix(data, []byte("\uFEFF")), []byte(">"))
	decoder := xml.NewDecoder(bytes.NewReader(bytes.Join([][]byte{bytes.Replace(declaration, []byte("1.1"), []byte("1.0"), 1), rest}, []byte(">"))))
	decoder.CharsetReader = charset.NewReaderLabel
	return decoder
}
