package config

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"net"
	"net/netip"
	"strings"

	"oodrel/internal/codes"
	"oodrel/internal/fault"
	"oodrel/internal/text"
)

// TLS protects the TCP listener.
type TLS struct {
	CertFile     string `yaml:"cert_file"`
	KeyFile      string `yaml:"key_file"`
	ClientCAFile string `yaml:"client_ca_file"`
}

func (c *Config) resolveTLS(dir string) {
	if c.TLS != nil {
		absolute(&c.TLS.CertFile, dir)
		absolute(&c.TLS.KeyFile, dir)
		absolute(&c.TLS.ClientCAFile, dir)
	}
}

func (c *Config) checkTLS(check checks) {
	if c.TLS == nil {
		return
	}
	check.require(c.Listen != "", "tls", "needs `listen`")
	check.require(c.TLS.CertFile != "", "tls.cert_file", "is required")
	check.require(c.TLS.KeyFile != "", "tls.key_file", "is required")
}

// CheckExposure refuses a listener that would take tokens in the clear. It is for the daemon alone:
// a rollback on the host does not depend on it.
func (c *Config) CheckExposure() error {
	host, _, _ := net.SplitHostPort(c.Listen) // Load has checked it
	if c.Listen == "" || c.TLS != nil || c.AllowPlainHTTP || IsLoopback(host) {
		return nil
	}
	return fault.New(codes.PlainHTTP, "listen: %s reaches beyond loopback, where tokens would travel in the clear", c.Listen).
		WithHint("set tls.cert_file and tls.key_file, or listen on 127.0.0.1; on a network that you trust, set `allow_plain_http: true`")
}

// IsLoopback judges a host as it is written. Any other name could resolve elsewhere the next time.
func IsLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || (err == nil && address.IsLoopback())
}

func badPEM(format string, args ...any) error {
	return fault.New(codes.BadTLSFile, format, args...).
		WithHint("give files in PEM, and a key without a passphrase; docs/access.md shows how to make them")
}

// ReadKeyPair reads a certificate, with its chain, and its key.
func ReadKeyPair(certFile, keyFile string) (*tls.Certificate, error) {
	chain, err := text.ReadFile(certFile)
	if err != nil {
		return nil, badPEM("cannot read the certificate: %w", err)
	}
	key, err := text.ReadFile(keyFile)
	if err != nil {
		return nil, badPEM("cannot read the certificate's key: %w", err)
	}
	if strings.Contains(key, "ENCRYPTED PRIVATE KEY") || strings.Contains(key, "Proc-Type: 4,ENCRYPTED") {
		return nil, badPEM("the key in %s has a passphrase", keyFile)
	}
	pair, err := tls.X509KeyPair([]byte(chain), []byte(key))
	if err != nil {
		return nil, badPEM("%s and %s are not a certificate and its key: %w", certFile, keyFile, err)
	}
	return &pair, nil
}

// Authorities are the certificates that others must be signed by.
type Authorities []*x509.Certificate

// ReadAuthorities reads one certificate or more. Unlike x509.CertPool, it passes over no damaged one.
func ReadAuthorities(path string) (authorities Authorities, err error) {
	source, err := text.ReadFile(path)
	if err != nil {
		return nil, badPEM("cannot read the CA's certificate: %w", err)
	}
	for block, rest := pem.Decode([]byte(source)); block != nil; block, rest = pem.Decode(rest) {
		if block.Type != "CERTIFICATE" {
			continue
		}
		certificate, err := x509.ParseCertificate(block.Bytes)
		if err != nil {
			return nil, badPEM("%s holds a damaged certificate: %w", path, err)
		}
		authorities = append(authorities, certificate)
	}
	switch begun := strings.Count(source, "-----BEGIN CERTIFICATE-----"); {
	case begun == 0:
		return nil, badPEM("%s holds no certificate in PEM", path)
	case begun != len(authorities):
		return nil, badPEM("%s holds a damaged certificate", path)
	}
	return authorities, nil
}

// Pool is the form that crypto/tls takes.
func (a Authorities) Pool() *x509.CertPool {
	pool := x509.NewCertPool()
	for _, certificate := range a {
		pool.AddCert(certificate)
	}
	return pool
}
