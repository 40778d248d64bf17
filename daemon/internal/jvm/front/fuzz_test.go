package front

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/require"
)

func FuzzRequest(f *testing.F) {
	for _, seed := range malformedRequests {
		f.Add(seed)
	}
	f.Add(postWith("Content-Length: 1\r\nConnection: close, a\r\nA: b"))
	f.Add(postWith("Transfer-Encoding: chunked"))
	f.Add(getWith(claims))
	f.Fuzz(func(t *testing.T, input string) {
		var in buffer
		var ours request
		block, err := in.readBlock(strings.NewReader(input))
		if err != nil || ours.parse(block) != nil {
			return
		}
		plain := ours.appendTo(nil, "shop", netip.Addr{})
		forwarded := ours.appendTo(nil, "shop", netip.IPv6Loopback())
		for _, message := range []string{string(block) + crlf, string(plain), string(forwarded)} {
			rest := bufio.NewReader(strings.NewReader(message))
			theirs, err := http.ReadRequest(rest)
			if errors.As(err, new(*url.Error)) || leftToTheBackend(err) {
				continue
			}
			require.NoError(t, err)
			require.Equal(t, string(ours.methodAndTarget), theirs.Method+" "+theirs.RequestURI+" ")
			require.Equal(t, ours.bodyLength(), theirs.ContentLength)
			require.Zero(t, rest.Buffered())
		}
	})
}

// leftToTheBackend knows the complaints of net/http that cannot move a message's end.
func leftToTheBackend(err error) bool {
	return err != nil && (strings.Contains(err.Error(), "bad trailer key") || strings.Contains(err.Error(), "multiple Content-Length"))
}

func FuzzAnswer(f *testing.F) {
	f.Add(ok)
	f.Add("HTTP/1.1 404\r\nTransfer-Encoding: chunked\r\nConnection: close\r\n\r\n")
	f.Fuzz(func(t *testing.T, input string) {
		var in buffer
		var ours answer
		block, err := in.readBlock(strings.NewReader(input))
		if err != nil || ours.parse(block) != nil {
			return
		}
		rest := bufio.NewReader(bytes.NewReader(append(appendFraming(ours.appendTo(nil), ours.length), crlf...)))
		theirs, err := http.ReadResponse(rest, nil)
		if leftToTheBackend(err) {
			return
		}
		require.NoError(t, err)
		defer theirs.Body.Close()
		require.Equal(t, ours.status, theirs.StatusCode)
		require.Zero(t, rest.Buffered())
		if length := ours.bodyLength(&request{}); length >= 0 && ours.length != chunked {
			require.Equal(t, length, theirs.ContentLength)
		}
	})
}

func FuzzChunks(f *testing.F) {
	f.Add("2;a=b\r\nhi\r\nA\r\n0123456789\r\n0\r\nSum: 1\r\n\r\nnext")
	f.Add("0\r\n\r\n")
	f.Fuzz(func(t *testing.T, input string) {
		var relayed bytes.Buffer
		source := strings.NewReader(input)
		copier := bodyCopier{in: new(buffer), from: iotest.OneByteReader(source), to: &relayed, asChunks: true}
		if len(input) > 2000 || copier.copy(chunked) != nil { // net/http has lower limits
			return
		}
		require.NoError(t, copier.flush())
		body, left := readChunks(t, input)
		require.Equal(t, source.Len(), left)
		relayedBody, left := readChunks(t, relayed.String())
		require.Equal(t, body, relayedBody)
		require.Zero(t, left)
	})
}

func readChunks(t *testing.T, chunks string) (body []byte, left int) {
	in := bufio.NewReader(strings.NewReader(postWith("Transfer-Encoding: chunked") + chunks))
	r, err := http.ReadRequest(in)
	require.NoError(t, err)
	body, err = io.ReadAll(r.Body)
	require.NoError(t, err)
	rest, _ := io.ReadAll(in)
	return body, len(rest)
}
