package server

import (
	"bytes"
	"encoding/json"
	"io"
	"mime"
	"mime/multipart"
	"net/http"
	"net/url"

	"github.com/labstack/echo/v4"

	"oodrel/daemon/api"
	"oodrel/daemon/config"
	"oodrel/release"
)

const (
	startKey  = "start"
	startSize = 4 << 10
)

// requestStart is what the first bytes of a request say it is for. A refusal is recorded with it.
type requestStart struct {
	App      string `json:"app"`
	Release  string `json:"release"`
	Activate bool   `json:"activate"`
	DryRun   bool   `json:"dry_run"`
}

// keptBody keeps the first of the bytes that a handler reads. It reads none by itself.
type keptBody struct {
	io.ReadCloser
	first []byte
}

func (k *keptBody) Read(p []byte) (int, error) {
	n, err := k.ReadCloser.Read(p)
	k.first = append(k.first, p[:min(n, startSize-len(k.first))]...)
	return n, err
}

func keepStart(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		if c.Request().Method == http.MethodPost {
			// net/http goes by the type of its own request's body, so that one stays as it is.
			request, kept := *c.Request(), &keptBody{ReadCloser: c.Request().Body}
			request.Body = kept
			c.SetRequest(&request)
			c.Set(startKey, kept)
		}
		return next(c)
	}
}

func startOf(c echo.Context) requestStart {
	if kept, ok := c.Get(startKey).(*keptBody); ok {
		return readStart(c.Request().Header.Get("Content-Type"), kept.first)
	}
	return requestStart{App: c.QueryParam("app")}
}

// readStart takes what it can from a request that may be cut short, or was refused as malformed.
func readStart(contentType string, first []byte) (o requestStart) {
	if kind, parameters, _ := mime.ParseMediaType(contentType); kind == "multipart/form-data" {
		o.readParts(multipart.NewReader(bytes.NewReader(first), parameters["boundary"]))
	} else {
		o.readJSON(bytes.TrimPrefix(first, []byte("\uFEFF")))
	}
	if release.CheckID(o.Release) != nil || config.HoldsSecret(o.Release) {
		o.Release = ""
	}
	return o
}

func (o *requestStart) readParts(parts *multipart.Reader) {
	for {
		part, err := parts.NextRawPart()
		if err != nil {
			return
		}
		value, err := io.ReadAll(part)
		if part.FormName() == api.RequestField {
			o.readJSON(value)
		} else if err == nil {
			_ = api.DecodeForm(o, url.Values{part.FormName(): {string(bytes.TrimSpace(value))}}) // most fields are not of interest
		}
	}
}

// readJSON goes field by field, since a long list of files may follow.
func (o *requestStart) readJSON(data []byte) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	if start, _ := decoder.Token(); start != json.Delim('{') {
		return
	}
	fields := map[string]json.RawMessage{}
	for decoder.More() {
		var value json.RawMessage
		token, _ := decoder.Token()
		name, isName := token.(string)
		if !isName || decoder.Decode(&value) != nil {
			break
		}
		fields[name] = value
	}
	whole, _ := json.Marshal(fields) // each value has just been decoded
	_ = json.Unmarshal(whole, o)     // a field of the wrong type stays empty
}
