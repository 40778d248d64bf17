package inventory

import (
	"io"
	"os"

	"oodrel/internal/digest"
)

// Cache reads each digest once. It is for one goroutine.
type Cache map[string]*Contents

// Read searches the file with that digest, or with "" a file whose digest is not known yet.
// It fails only if the file cannot be had, and does not remember that: another copy may be intact.
func (c Cache) Read(sha256 string, open func() (*os.File, error)) (*Contents, error) {
	if known := c[sha256]; known != nil {
		return known, nil
	}
	file, err := open()
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err == nil && sha256 == "" {
		sha256, err = digest.Reader(file)
	}
	if err != nil {
		return nil, err
	}
	if c[sha256] == nil {
		c[sha256] = Read(io.NewSectionReader(file, 0, info.Size()), sha256)
	}
	return c[sha256], nil
}
