package server

import (
	"bufio"
	"encoding/base64"
	"io"
	"math"
	"mime"
	"mime/multipart"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/labstack/echo/v4"

	"oodrel/daemon/api"
	"oodrel/daemon/internal/auth"
	"oodrel/daemon/internal/releases/signing"
	"oodrel/daemon/internal/releases/upload"
	"oodrel/release"
)

const (
	maxFields     = 1000
	maxFieldBytes = 4 << 10
	// maxPartHeaders stands in for the multipart reader's own 10 MB, which it holds several times over.
	maxPartHeaders = 32 << 10
)

// form is an input that goes with files, and its two fields that are more than text.
type form struct {
	input      any
	meta       *map[string]string
	signatures *[]api.Signature
}

func formOf(input *api.PrepareInput) form { return form{input, &input.Meta, &input.Signatures} }

func (s *server) prepare(c echo.Context, caller auth.Caller) (any, error) {
	var input api.PrepareInput
	files, err := s.receive(c, caller, formOf(&input))
	if err != nil {
		return nil, err
	}
	return s.Releases.Prepare(caller, input, files)
}

// receive takes multipart as well as JSON, so that `curl -F` is enough for CI.
func (s *server) receive(c echo.Context, caller auth.Caller, into form) (*upload.Upload, error) {
	if err := caller.RequireUploads(); err != nil {
		return nil, err
	}
	request, limit := c.Request(), int64(s.Apps.Config.Limits.Upload)
	if request.ContentLength > limit {
		return nil, s.explainRead(&http.MaxBytesError{Limit: limit})
	}
	files, err := s.Releases.NewUpload(caller)
	if err != nil {
		return nil, err
	}
	body := http.MaxBytesReader(c.Response().Writer, request.Body, limit)
	if kind, parameters, _ := mime.ParseMediaType(request.Header.Get("Content-Type")); kind == "multipart/form-data" {
		// The multipart reader asks for 4 KB at a time, which would be one system call each.
		err = readParts(bufio.NewReaderSize(body, 128<<10), parameters["boundary"], into, files.Receive)
	} else {
		err = decodeJSON(into.input, body)
	}
	if err != nil {
		files.Close()
		return nil, s.explainRead(err)
	}
	return files, nil
}

// readParts takes fields and files in any order.
func readParts(from io.Reader, boundary string, into form, receive func(api.Role, string, io.Reader) error) error {
	fields, limited := url.Values{}, &io.LimitedReader{R: from}
	parts := multipart.NewReader(limited, boundary)
	for count := 0; ; {
		limited.N = maxPartHeaders
		part, err := parts.NextRawPart()
		if limited.N == 0 {
			return api.BadRequest("the headers of a part do not end within %d bytes", maxPartHeaders).
				WithHint("check the boundary in Content-Type; with curl, leave that header to -F")
		}
		limited.N = math.MaxInt64
		if err == io.EOF { //nolint:errorlint // a wrapped EOF means that the closing boundary is missing
			return applyFields(into, fields)
		}
		if err != nil {
			return cutShort{err}
		}
		// Part.FileName would drop directories in silence. A tree needs them, and elsewhere they are an error.
		_, disposition, _ := mime.ParseMediaType(part.Header.Get("Content-Disposition"))
		name, body := part.FormName(), markedReader{part}
		if strings.EqualFold(part.Header.Get("Content-Transfer-Encoding"), "base64") { // as Ansible sends a file
			body = markedReader{base64.NewDecoder(base64.StdEncoding, part)}
		}
		fileName, isFile := disposition["filename"]
		switch role := api.Role(name); {
		case name == api.RequestField && count == 0:
			count, err = 1, decodeJSON(into.input, body)
		case name == api.SignatureField && isFile && count < maxFields:
			var text []byte
			text, err = readAtMost(body, signing.MaxSize, "a signature")
			*into.signatures = append(*into.signatures, api.Signature{Name: strings.TrimSuffix(fileName, release.SignatureSuffix), Text: string(text)})
			count++
		case isFile:
			err = receive(role, fileName, body)
		case slices.Contains(api.Roles(), role) || name == api.SignatureField:
			err = api.BadRequest("the field %s must be a file", name).WithHint("the host opens no path that a client names; with curl, write -F %s=@FILE", name)
		case count >= maxFields:
			err = api.BadRequest("there are more than %d fields", maxFields)
		default:
			var value []byte
			value, err = readAtMost(body, maxFieldBytes, "a field")
			fields.Add(name, strings.TrimRight(string(value), "\r\n"))
			count++
		}
		if err != nil {
			return err
		}
	}
}

func applyFields(into form, fields url.Values) (err error) {
	if fields.Has("meta") {
		if *into.meta, err = api.ParseMeta(fields["meta"]); err != nil {
			return err
		}
		fields.Del("meta")
	}
	for _, name := range []string{"stored", "signatures"} {
		if fields.Has(name) {
			return api.BadRequest("`%s` belongs in the JSON of the field %s", name, api.RequestField)
		}
	}
	return api.DecodeForm(into.input, fields)
}

func (s *server) fleetDeploy(c echo.Context, caller auth.Caller) (any, error) {
	var input api.FleetDeployInput
	files, err := s.receive(c, caller, form{&input, &input.Meta, &input.Signatures})
	if err != nil {
		return nil, err
	}
	return s.Fleet.Deploy(caller, input, files)
}
