package runtime

import (
	"archive/zip"
	"bytes"
	"embed"
	"errors"
	"io/fs"
	"sync"
)

//go:embed all:classes
var classes embed.FS

const manifest = "Manifest-Version: 1.0\r\nPremain-Class: dev.oodrel.runtime.Agent\r\nCan-Redefine-Classes: true\r\n\r\n"

// Jar packs the compiled runtime. The same classes give the same bytes.
var Jar = sync.OnceValues(func() ([]byte, error) {
	names, err := fs.Glob(classes, "classes/dev/oodrel/runtime/*.class")
	if err != nil || len(names) == 0 {
		return nil, errors.New("this oodrel was built without it, by something else than `make build`")
	}
	var jar bytes.Buffer
	archive := zip.NewWriter(&jar)
	err = store(archive, "META-INF/MANIFEST.MF", []byte(manifest))
	for _, name := range names {
		class, readErr := classes.ReadFile(name)
		err = errors.Join(err, readErr, store(archive, name[len("classes/"):], class))
	}
	err = errors.Join(err, archive.Close())
	return jar.Bytes(), err
})

// store does not compress, since every start would pay for that.
func store(archive *zip.Writer, name string, content []byte) error {
	entry, err := archive.CreateHeader(&zip.FileHeader{Name: name, Method: zip.Store})
	if err == nil {
		_, err = entry.Write(content)
	}
	return err
}
