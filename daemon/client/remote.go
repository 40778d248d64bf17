package client

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"oodrel/daemon/config"
	"oodrel/internal/codes"
	"oodrel/internal/fault"
)

// Option changes how a remote host is reached.
type Option func(*security)

// security is how the connection to a remote host is protected.
type security struct {
	caFile, certFile, keyFile string
	allowPlain                bool
	// askedForCertificate explains a connection that ends after the handshake: under TLS 1.3, the
	// alert that says why can lose the race with a reset.
	askedForCertificate atomic.Bool
}

// WithCA trusts the certificates in a file in place of the system's. An empty name changes nothing.
func WithCA(file string) Option { return func(s *security) { s.caFile = file } }

// WithCertificate shows a client certificate to a host that asks for one. Empty names change nothing.
func WithCertificate(certFile, keyFile string) Option {
	return func(s *security) { s.certFile, s.keyFile = certFile, keyFile }
}

// AllowPlainHTTP says whether an http URL may lead beyond loopback.
func AllowPlainHTTP(allow bool) Option { return func(s *security) { s.allowPlain = allow } }

// Remote returns a client of the daemon at an http or https URL. It sends nothing yet.
func Remote(host, token string, options ...Option) (*Client, error) {
	secured := &security{}
	for _, option := range options {
		option(secured)
	}
	address, err := url.Parse(host)
	switch {
	case err != nil || (address.Scheme != "http" && address.Scheme != "https") || address.Hostname() == "" || strings.ContainsAny(host, "?#") ||
		address.User != nil || config.HoldsSecret(host):
		return nil, fault.New(codes.BadHost, "the host is not an http or https URL without a query or credentials").WithHint("write it like https://10.0.0.5:7878")
	case address.Scheme == "http" && !config.IsLoopback(address.Hostname()) && !secured.allowPlain:
		return nil, fault.New(codes.PlainHTTP, "http://%s is beyond loopback, so the token would travel in the clear; nothing was sent", address.Host).
			WithHint("use https; on a network that you trust, add --allow-plain-http or set OODREL_ALLOW_PLAIN_HTTP=true")
	case token != "" && !config.IsWord(token):
		return nil, fault.New(codes.BadToken, "the token must be one word of printable ASCII").WithHint("give the secret alone, without `Bearer`")
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.ExpectContinueTimeout = 2 * time.Second
	if config.IsLoopback(address.Hostname()) {
		transport.Proxy = nil
	}
	if address.Scheme == "https" {
		if transport.TLSClientConfig, err = secured.tlsConfig(); err != nil {
			return nil, err
		}
	}
	return &Client{base: strings.TrimRight(host, "/"), token: token, transport: transport, remote: true, security: secured}, nil
}

func (s *security) tlsConfig() (settings *tls.Config, err error) {
	settings, own := &tls.Config{}, &tls.Certificate{}
	if s.caFile != "" {
		authorities, err := config.ReadAuthorities(s.caFile)
		if err != nil {
			return nil, err
		}
		settings.RootCAs = authorities.Pool()
	}
	if (s.certFile == "") != (s.keyFile == "") {
		return nil, fault.New(codes.Usage, "a client certificate needs both its file and its key's").WithHint("give --cert-file and --key-file")
	}
	if s.certFile != "" {
		if own, err = config.ReadKeyPair(s.certFile, s.keyFile); err != nil {
			return nil, err
		}
	}
	// Left to itself, crypto/tls would hold back a certificate of another CA, and the host would report none.
	settings.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) {
		s.askedForCertificate.Store(true)
		return own, nil
	}
	return settings, nil
}

// explain returns nil unless TLS is what failed. Then no request has reached the daemon.
func (s *security) explain(base string, err error) error {
	verification, unverified := errors.AsType[*tls.CertificateVerificationError](err)
	refuse := func(code string) *fault.Error {
		return fault.New(code, "cannot trust %s: %w", base, verification.Err).WithExit(fault.Failed)
	}
	_, unknownCA := errors.AsType[x509.UnknownAuthorityError](err)
	_, otherName := errors.AsType[x509.HostnameError](err)
	invalid, isInvalid := errors.AsType[x509.CertificateInvalidError](err)
	_, notTLS := errors.AsType[tls.RecordHeaderError](err)
	network, _ := errors.AsType[*net.OpError](err)
	alert := network != nil && network.Op == "remote error"
	switch {
	case unverified && unknownCA:
		return refuse(codes.UnknownCA).WithHint("name the certificate of the CA that signed the host's with --ca-file or OODREL_CA_FILE")
	case unverified && otherName:
		return refuse(codes.CertificateMismatch).WithHint("use a name that the certificate has, or issue one with this name in its subjectAltName")
	case unverified && isInvalid && invalid.Reason == x509.Expired:
		return refuse(codes.CertificateExpired).WithHint("check this machine's clock; on the host, renew tls.cert_file and run `oodrel reload`")
	case unverified:
		return refuse(codes.BadCertificate).WithHint("check --ca-file, and tls.cert_file on the host")
	case notTLS:
		return fault.New(codes.WrongScheme, "%s does not speak TLS", base).WithHint("set `tls` in the host's configuration, or write http://")
	case s.askedForCertificate.Load() && s.certFile == "":
		return fault.New(codes.ClientCertificateRequired, "%s asks for a client certificate: %w", base, err).WithHint("give one with --cert-file and --key-file")
	case s.askedForCertificate.Load() && alert:
		return fault.New(codes.ClientCertificateRefused, "%s refuses the certificate in %s: %w", base, s.certFile, network).
			WithHint("it must be in date, be for client authentication, and be signed by a CA in the host's tls.client_ca_file")
	}
	return nil
}
