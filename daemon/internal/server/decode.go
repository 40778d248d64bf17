package server

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"net/url"
	"os"

	"oodrel/daemon/api"
	"oodrel/daemon/config"
	"oodrel/daemon/internal/releases/upload"
	"oodrel/internal/codes"
	"oodrel/internal/fault"
)

const (
	// maxJSON leaves room for 10,000 files named by digest.
	maxJSON = 4 << 20
	// maxJSONValues is more than real input of that size has. Decoded, `{},` takes 16 times its bytes.
	maxJSONValues = maxJSON / 32
)

func decodeQuery(input any, query string) error {
	values, err := url.ParseQuery(query)
	if err != nil {
		return api.BadRequest("the query cannot be read: %w", err)
	}
	return api.DecodeForm(input, values)
}

func readAtMost(body io.Reader, limit int64, what string) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(body, limit+1))
	if int64(len(data)) > limit {
		return nil, fault.New(codes.TooLarge, "%s is longer than %d bytes", what, limit).WithHint("a file goes in a file field: -F biz=@tax.jar")
	}
	return data, err
}

// decodeJSON takes an empty body for an empty object, and pays no heed to the content type that `curl -d` makes up.
func decodeJSON(input any, body io.Reader) error {
	limit := int64(maxJSON)
	if large, isLarge := input.(interface{ MaxJSON() int64 }); isLarge {
		limit = large.MaxJSON()
	}
	data, err := readAtMost(body, limit, "the JSON input")
	data = bytes.TrimSpace(bytes.TrimPrefix(data, []byte("\uFEFF")))
	if err != nil || len(data) == 0 {
		return err
	}
	if bytes.Count(data, []byte(",")) >= maxJSONValues {
		return fault.New(codes.TooLarge, "the JSON input has more than %d values", maxJSONValues).WithHint("name fewer files in one request")
	}
	if config.HoldsSecret(string(data)) {
		return api.StraySecret()
	}
	return api.DecodeJSON(input, data)
}

// explainRead names the limit or the accident that ended a request's body.
func (s *server) explainRead(err error) error {
	limits := s.Apps.Config.Limits
	_, tooLarge := errors.AsType[*http.MaxBytesError](err)
	_, cut := errors.AsType[cutShort](err)
	guard, _ := errors.AsType[*fault.Error](err)
	switch {
	case guard != nil:
		return guard
	case tooLarge:
		return upload.TooLarge(limits.Upload)
	case errors.Is(err, os.ErrDeadlineExceeded):
		return fault.New(codes.TooSlow, "the request did not arrive within %s", limits.RequestTime).
			WithHint("raise limits.request_time in the host's configuration; nothing was stored")
	case cut, errors.Is(err, io.ErrUnexpectedEOF):
		return fault.New(codes.BadUpload, "the upload was cut short or is malformed: %.200s", err.Error()).WithHint("send it again; nothing was stored")
	}
	return err
}

// cutShort marks an error of the request's body, as opposed to one of the disk.
type cutShort struct{ error }

func (c cutShort) Unwrap() error { return c.error }

type markedReader struct{ io.Reader }

func (m markedReader) Read(p []byte) (int, error) {
	n, err := m.Reader.Read(p)
	if err != nil && err != io.EOF { // only a bare EOF is the end
		err = cutShort{err}
	}
	return n, err
}
