package inventory

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"syscall"

	"oodrel/loader"
)

// ReadDir searches a directory of classes for the Maven records of jars that were unpacked into it. It follows no link out of there.
// A directory is no artifact itself, so its component has no identity.
func ReadDir(dir, shownAs string) Component {
	contents := readRecords(dir)
	return Component{Path: shownAs, Problems: contents.problems, Parts: contents.shaded(shownAs, loader.Identity{})}
}

func readRecords(dir string) *Contents {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return Unreadable("", err)
	}
	defer root.Close()
	contents, seen := &Contents{}, 0
	err = fs.WalkDir(root.FS(), path.Clean(recordsDir), func(name string, _ fs.DirEntry, err error) error {
		seen++
		switch {
		case errors.Is(err, fs.ErrNotExist):
		case err != nil:
			return err
		case seen > maxItems:
			return fmt.Errorf("it is %w: more than %d files in %s", loader.ErrLimit, maxItems, recordsDir)
		case isRecord(name):
			contents.addRecord(name, func() (*io.SectionReader, error) { return readLoose(root, name) })
		}
		return nil
	})
	if err != nil {
		contents.problems = append(contents.problems, err.Error())
	}
	return contents
}

func readLoose(root *os.Root, name string) (*io.SectionReader, error) {
	file, err := root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.NewSectionReader(file, 0, maxRecordBytes+1)) // a pipe refuses to be read at an offset
	return io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data))), err
}
