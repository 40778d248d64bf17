package unpack

import (
	"archive/tar"
	"archive/zip"
	"compress/gzip"
	"errors"
	"io"
	"io/fs"
	"math"
	"strings"
)

// maxHeaderBytes bounds what is read besides the files: a zip's directory, a tar's headers and padding.
const maxHeaderBytes = maxEntries * (maxNameBytes + 1024)

const zipEncrypted = 1

func (w *writer) addZip(file io.ReaderAt, size int64) error {
	bounded := &boundedZip{file, maxHeaderBytes}
	archive, err := zip.NewReader(bounded, size)
	if err != nil {
		return damaged(err)
	}
	bounded.left = math.MaxInt64
	// The directory tells the sizes, to which the reader holds each entry. So a refusal need unpack nothing.
	trial := *w
	for _, file := range archive.File {
		if err := trial.count(int64(file.UncompressedSize64)); err != nil {
			return err
		}
	}
	for _, file := range archive.File {
		if err := w.addZipEntry(file); err != nil {
			return err
		}
	}
	return nil
}

func (w *writer) addZipEntry(file *zip.File) error {
	if file.Flags&zipEncrypted != 0 {
		return refuse(file.Name, "is encrypted").WithHint("unpack the archive and name the directory")
	}
	content, err := file.Open()
	if errors.Is(err, zip.ErrAlgorithm) {
		return refuse(file.Name, "is compressed with method %d, not with deflate", file.Method).WithHint("unpack the archive and name the directory")
	}
	if err != nil {
		return damaged(err)
	}
	defer content.Close()
	e := entry{name: zipName(&file.FileHeader), size: int64(file.UncompressedSize64)}
	switch mode := file.Mode(); {
	case mode.IsDir():
		e.kind = directory
	case mode.IsRegular():
		e.kind = regular
	case mode.Type() == fs.ModeSymlink:
		var target strings.Builder
		if _, err := io.Copy(&target, io.LimitReader(content, maxNameBytes+1)); err != nil {
			return damaged(err)
		}
		e.kind, e.target = symbolicLink, target.String()
	}
	return w.add(e, content)
}

// boundedZip keeps a directory of millions of entries out of memory.
type boundedZip struct {
	file io.ReaderAt
	left int64
}

func (b *boundedZip) ReadAt(p []byte, offset int64) (int, error) {
	b.left -= int64(len(p))
	if b.left < 0 {
		return 0, tooManyEntries()
	}
	return b.file.ReadAt(p, offset)
}

var tarKinds = map[byte]kind{tar.TypeReg: regular, tar.TypeDir: directory, tar.TypeSymlink: symbolicLink, tar.TypeLink: hardLink}

func (w *writer) addTarGz(file io.Reader) error {
	unzipped, err := gzip.NewReader(file)
	if err != nil {
		return damaged(err)
	}
	stream := &io.LimitedReader{R: unzipped, N: w.limit + maxHeaderBytes}
	err = w.addTar(tar.NewReader(stream))
	if err == nil {
		// The checksum follows the last entry.
		if _, err = io.Copy(io.Discard, stream); err != nil {
			err = damaged(err)
		}
	}
	if stream.N == 0 {
		return w.tooLarge()
	}
	return err
}

func (w *writer) addTar(archive *tar.Reader) error {
	for {
		header, err := archive.Next()
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return damaged(err)
		case header.Typeflag == tar.TypeXGlobalHeader: // `git archive` notes its commit there
			continue
		}
		if err := w.add(entry{kind: tarKinds[header.Typeflag], name: header.Name, target: header.Linkname, size: header.Size}, archive); err != nil {
			return err
		}
	}
}
