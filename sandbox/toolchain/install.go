package toolchain

import (
	"archive/zip"
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"oodrel/internal/digest"
)

// Download is a distribution to be unpacked as Dir. A project chooses it, so Install belongs inside a sandbox.
type Download struct {
	Sources          []string
	SHA256, Dir, JDK string
	// Port is the gateway's.
	Port int
}

// Install takes the first source that answers. One that gives the wrong file ends the search.
func (d Download) Install() error {
	roots, _ := trusted(d.JDK) // the relay reports a store that cannot be read
	gateway := &url.URL{Scheme: "http", Host: fmt.Sprint(loopback, ":", d.Port)}
	transport := &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, Proxy: func(r *http.Request) (*url.URL, error) {
		if r.URL.Host == gateway.Host {
			return nil, nil
		}
		return gateway, nil
	}}
	defer transport.CloseIdleConnections()
	transport.RegisterProtocol("file", http.NewFileTransport(http.Dir("/")))
	var causes []string
	for _, source := range d.Sources {
		response, err := (&http.Client{Transport: transport}).Get(source)
		if err != nil {
			causes = append(causes, err.Error())
			continue
		}
		defer response.Body.Close()
		if response.StatusCode == http.StatusOK {
			return d.unpack(response.Body)
		}
		said, _ := io.ReadAll(io.LimitReader(response.Body, 300)) // a part serves as far as it goes
		cause := response.Status
		if own, ok := strings.CutPrefix(string(said), "oodrel: "); ok {
			cause = strings.TrimSpace(own)
		}
		causes = append(causes, strings.Replace(response.Request.URL.Redacted(), gateway.String()+relayPrefix, "the mirror ", 1)+": "+cause)
	}
	return errors.New(strings.Join(causes, "; "))
}

// unpack leaves Dir whole, or not at all.
func (d Download) unpack(body io.Reader) error {
	work := d.Dir + ".partial"
	if err := cmp.Or(os.RemoveAll(work), os.MkdirAll(work, 0o755)); err != nil {
		return err
	}
	defer os.RemoveAll(work) //nolint:errcheck // the next attempt removes it
	file, err := os.Create(filepath.Join(work, "archive"))
	if err != nil {
		return err
	}
	defer file.Close()
	sum, err := digest.Reader(io.TeeReader(body, file))
	if err != nil {
		return err
	}
	if d.SHA256 != "" && sum != d.SHA256 {
		return fmt.Errorf("the file has the SHA-256 %s, which is not the wrapper's distributionSha256Sum", sum)
	}
	archive, err := zip.OpenReader(file.Name())
	if err != nil {
		return fmt.Errorf("distributionUrl must name a zip file: %w", err)
	}
	defer archive.Close()
	programs, _ := fs.Glob(archive, "*/bin")
	if len(programs) != 1 {
		return errors.New("the zip file does not hold one directory with bin/")
	}
	if err := os.CopyFS(filepath.Join(work, "files"), archive); err != nil {
		return err
	}
	home := filepath.Join(work, "files", filepath.Dir(programs[0]))
	// A zip file that was repacked on Windows has no modes.
	for _, name := range []string{"mvn", "gradle"} {
		if err := os.Chmod(filepath.Join(home, "bin", name), 0o755); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return os.Rename(home, d.Dir)
}
