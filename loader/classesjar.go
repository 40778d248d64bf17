package loader

import (
	"archive/zip"
	"bytes"
	"io"
	"strings"
)

// ClassesSuffix, after the path of an application jar, names its ClassesJar. Lying beside it, that leaves ApplicationHome as it is.
const ClassesSuffix = ".classes.jar"

// ClassesJar makes a jar of BOOT-INF/classes, which only the launcher can read where it is. It has the
// application's manifest, from which packages take their version. The same jar always gives the same bytes.
func ClassesJar(application io.ReaderAt, size int64) ([]byte, error) {
	archive, err := openZip(application, size)
	if err != nil {
		return nil, err
	}
	entries := map[string]zipEntry{}
	var names []string // a scan goes by this order
	err = archive.each(func(raw []byte, entry zipEntry) {
		name, inside := strings.CutPrefix(string(raw), bootClasses)
		_, seen := entries[name]
		if name == "" || !inside && (name != manifestName || seen) {
			return
		}
		if !seen {
			names = append(names, name)
		}
		entries[name] = entry
	})
	if err != nil {
		return nil, err
	}
	var jar bytes.Buffer
	writer := zip.NewWriter(&jar)
	for _, name := range names {
		if err := copyEntry(writer, name, archive, entries[name]); err != nil {
			return nil, err
		}
	}
	err = writer.Close()
	return jar.Bytes(), err
}

// copyEntry does not compress again, since another version of Go might give other bytes.
func copyEntry(to *zip.Writer, name string, from *zipArchive, entry zipEntry) error {
	const february1980 = 2<<5 | 1 // the date that Gradle gives to entries
	header := &zip.FileHeader{Name: name, ModifiedDate: february1980}
	if strings.HasSuffix(name, "/") {
		_, err := to.CreateRaw(header)
		return err
	}
	stored, err := from.raw(entry)
	if err != nil {
		return err
	}
	header.Method, header.CRC32 = entry.method, entry.crc
	header.CompressedSize64, header.UncompressedSize64 = entry.compressed, entry.size
	content, err := to.CreateRaw(header)
	if err != nil {
		return err
	}
	_, err = io.Copy(content, stored)
	return err
}
