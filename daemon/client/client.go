// Package client calls the operations of daemon/api, wherever they are served.
package client

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"reflect"

	"oodrel/daemon/api"
	"oodrel/internal/codes"
	"oodrel/internal/digest"
	"oodrel/internal/fault"
)

// Client talks to one oodrel.
type Client struct {
	base, token string
	transport   http.RoundTripper
	// remote is set where bytes cost more than hashing them.
	remote   bool
	security *security
	onClose  func()
}

const localBase = "http://oodrel"

// InProcess returns a client whose requests never leave this process.
func InProcess(transport http.RoundTripper, onClose func()) *Client {
	return &Client{base: localBase, transport: transport, onClose: onClose}
}

// Close releases what the client holds.
func (c *Client) Close() {
	if c.onClose != nil {
		c.onClose()
	}
}

// Call runs one operation. A key, if given, makes it safe to repeat.
func Call[In, Out any](c *Client, endpoint api.Endpoint[In, Out], input In, key string) (output Out, err error) {
	request, err := c.request(endpoint.Spec, input)
	if err == nil {
		err = c.send(request, key, &output)
	}
	return output, err
}

// CallJSON is Call without the types. Where the host has refused or failed, its answer comes with the error.
func (c *Client) CallJSON(spec api.Spec, arguments json.RawMessage, key string) (answer json.RawMessage, err error) {
	if len(arguments) == 0 || string(arguments) == "null" {
		arguments = json.RawMessage("{}")
	}
	var input any = arguments
	if spec.Method == http.MethodGet {
		input = reflect.New(spec.Input).Interface()
		if err := api.DecodeJSON(input, arguments); err != nil {
			return nil, err
		}
	}
	request, err := c.request(spec, input)
	if err == nil {
		err = c.send(request, key, &answer)
	}
	return answer, err
}

func (c *Client) request(spec api.Spec, input any) (request *http.Request, err error) {
	address := c.base + api.Prefix + spec.Name
	var body []byte
	if spec.Method == http.MethodGet {
		var query url.Values
		query, err = api.EncodeQuery(input)
		address += "?" + query.Encode()
	} else {
		body, err = json.Marshal(input)
	}
	if err == nil {
		request, err = http.NewRequest(spec.Method, address, bytes.NewReader(body))
	}
	if err == nil {
		request.Header.Set("Content-Type", "application/json")
	}
	return request, err
}

// Download writes a file that a host sends, of which it takes the size that was announced at most.
func Download[In any](c *Client, endpoint api.Endpoint[In, api.Bytes], input In, size int64, to io.Writer) (sum string, err error) {
	request, err := c.request(endpoint.Spec, input)
	if err != nil {
		return "", err
	}
	if c.token != "" {
		request.Header.Set("Authorization", "Bearer "+c.token)
	}
	response, err := c.transport.RoundTrip(request)
	if err != nil {
		return "", c.lost(err, "")
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusOK {
		return digest.Reader(io.TeeReader(io.LimitReader(downloadBody{response.Body, c}, size), to))
	}
	if failure := new(fault.Error); json.NewDecoder(response.Body).Decode(failure) == nil && failure.Exit != 0 {
		return "", failure
	}
	return "", fault.New(codes.BadAnswer, "%s answered %d, but not as oodrel does", c.base, response.StatusCode).WithHint("check --host, and any proxy on the way")
}

// downloadBody tells a download that breaks off from a failure to store it.
type downloadBody struct {
	io.Reader
	client *Client
}

func (b downloadBody) Read(p []byte) (int, error) {
	n, err := b.Reader.Read(p)
	if err != nil && err != io.EOF { //nolint:errorlint // only a bare EOF is the end
		err = b.client.lost(fmt.Errorf("the download broke off: %w", err), "")
	}
	return n, err
}

func (c *Client) send(request *http.Request, key string, output any) error {
	if c.token != "" {
		request.Header.Set("Authorization", "Bearer "+c.token)
	}
	if key != "" {
		request.Header.Set(api.KeyHeader, key)
	}
	// The bare transport follows no redirect, so a token goes nowhere but to the named host.
	response, err := c.transport.RoundTrip(request)
	if err != nil {
		return c.lost(err, key)
	}
	if c.security != nil {
		c.security.askedForCertificate.Store(false) // the host has made do with what it got
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if err != nil {
		return c.lost(err, key)
	}
	var failure fault.Error
	switch {
	case response.StatusCode/100 == 2 && json.Unmarshal(answer, output) == nil:
		return nil
	case response.StatusCode/100 != 2 && json.Unmarshal(answer, &failure) == nil && failure.Exit != 0:
		switch output.(type) {
		case *api.Job, *json.RawMessage:
			_ = json.Unmarshal(answer, output) // a failed job is both; any other error leaves it empty
		}
		return &failure
	case response.StatusCode == http.StatusBadRequest && bytes.HasPrefix(answer, []byte("Client sent an HTTP request to an HTTPS server")):
		return fault.New(codes.WrongScheme, "%s speaks TLS", c.base).WithHint("write https:// in place of http://")
	}
	if c.token != "" { // some error pages repeat the request
		answer = bytes.ReplaceAll(answer, []byte(c.token), []byte("[secret]"))
	}
	return fault.New(codes.BadAnswer, "%s answered %d, but not as oodrel does: %.200q", c.base, response.StatusCode, answer).
		WithHint("check --host, and any proxy on the way%s", lookupHint(key))
}

func (c *Client) lost(err error, key string) error {
	if local, ok := errors.AsType[*fault.Error](err); ok {
		return local // reading a file to send failed
	}
	where := c.base
	if !c.remote {
		where = "the daemon"
	} else if refusal := c.security.explain(c.base, err); refusal != nil {
		return refusal
	}
	if failure, ok := errors.AsType[*net.OpError](err); ok && failure.Op == "dial" && c.remote {
		return fault.New(codes.Unreachable, "cannot reach %s: %w", where, err).WithHint("check --host, and that `oodrel serve` runs there with `listen` set")
	}
	return fault.New(codes.ConnectionLost, "the connection to %s was lost: %w", where, err).WithHint("`oodrel status` shows where things stand%s", lookupHint(key))
}

func lookupHint(key string) string {
	if key == "" {
		return ""
	}
	return "; the operation may have gone on: `oodrel operation --key " + key + "` looks it up"
}

// HasDaemon reports whether operations go on when this process ends.
func (c *Client) HasDaemon() bool { return c.onClose == nil }
