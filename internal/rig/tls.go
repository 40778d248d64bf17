package rig

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"time"

	"github.com/stretchr/testify/require"

	"oodrel/internal/fixture"
)

// Certificate is a certificate and its key, also as files in the host's directory.
type Certificate struct {
	File, KeyFile string
	*x509.Certificate
	key *ecdsa.PrivateKey
}

// NewCA makes an authority.
func (h *Host) NewCA(name string) Certificate {
	return h.certify(nil, name, &x509.Certificate{IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign, NotAfter: time.Now().Add(time.Hour)})
}

// Issue makes a certificate for 127.0.0.1, as a server or as a client, in place of any of that name.
func (h *Host) Issue(ca Certificate, name string, until time.Time) Certificate {
	return h.certify(&ca, name, &x509.Certificate{
		DNSNames: []string{"shop.example"}, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, NotAfter: until,
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
	})
}

func (h *Host) certify(ca *Certificate, name string, template *x509.Certificate) Certificate {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	require.NoError(h.T, err)
	made := Certificate{File: h.Dir + "/" + name + ".crt", KeyFile: h.Dir + "/" + name + ".key", Certificate: template, key: key}
	if ca == nil {
		ca = &made
	}
	template.Subject, template.NotBefore = pkix.Name{CommonName: name}, time.Now().Add(-48*time.Hour)
	signed, err := x509.CreateCertificate(rand.Reader, template, ca.Certificate, key.Public(), ca.key)
	require.NoError(h.T, err)
	made.Certificate, err = x509.ParseCertificate(signed)
	require.NoError(h.T, err)
	private, err := x509.MarshalPKCS8PrivateKey(key)
	require.NoError(h.T, err)
	fixture.WriteFile(h.T, made.File, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: signed}))
	fixture.WriteFile(h.T, made.KeyFile, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private}))
	return made
}
