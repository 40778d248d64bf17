package toolchain

import (
	"bytes"
	"crypto/x509"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/pavlo-v-chernykh/keystore-go/v4"
	"software.sslmate.com/src/go-pkcs12"
)

const usualStorePassword = "changeit"

// trustStores are in the order in which a JDK looks. It takes the first.
var trustStores = []string{"lib/security/jssecacerts", "lib/security/cacerts", "jre/lib/security/jssecacerts", "jre/lib/security/cacerts"}

// trusted returns the system's authorities and the JDK's. With an error, it has the system's alone.
func trusted(jdk string) (*x509.CertPool, error) {
	pool, err := x509.SystemCertPool()
	if err != nil {
		pool = x509.NewCertPool() // a host may have none
	}
	if jdk == "" {
		return pool, nil
	}
	for _, name := range trustStores {
		file := filepath.Join(jdk, name)
		data, err := os.ReadFile(file)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err == nil {
			err = addStore(pool, data)
		}
		if err != nil {
			return pool, fmt.Errorf("%s cannot be read: %w", file, err)
		}
		break
	}
	return pool, nil
}

func addStore(pool *x509.CertPool, data []byte) error {
	if bytes.HasPrefix(data, []byte("\xfe\xed\xfe\xed")) {
		return addJKS(pool, data)
	}
	// Since Java 18, cacerts has no password.
	certificates, err := pkcs12.DecodeTrustStore(data, "")
	if errors.Is(err, pkcs12.ErrIncorrectPassword) {
		certificates, err = pkcs12.DecodeTrustStore(data, usualStorePassword)
	}
	for _, certificate := range certificates {
		pool.AddCert(certificate)
	}
	return err
}

func addJKS(pool *x509.CertPool, data []byte) error {
	store := keystore.New(keystore.WithCaseExactAliases())
	// The password guards only a checksum at the end, which a JDK does not check either.
	if err := store.Load(bytes.NewReader(data), []byte(usualStorePassword)); err != nil && len(store.Aliases()) == 0 {
		return err
	}
	for _, alias := range store.Aliases() {
		entry, _ := store.GetTrustedCertificateEntry(alias) // a key gives an empty one
		// Some old authorities are past what Go parses, and must not cost the others.
		if certificate, err := x509.ParseCertificate(entry.Certificate.Content); err == nil {
			pool.AddCert(certificate)
		}
	}
	return nil
}
