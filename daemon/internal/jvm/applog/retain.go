package applog

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// Expire removes the logs in a directory that were last written before that time, unless their release is still wanted.
func Expire(dir string, before time.Time, wanted func(release string) bool) error {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, entry := range entries {
		end := strings.LastIndex(entry.Name(), ".log")
		if end < 0 || wanted(entry.Name()[:end]) {
			continue
		}
		if info, gone := entry.Info(); gone == nil && info.ModTime().Before(before) {
			err = errors.Join(err, os.Remove(filepath.Join(dir, entry.Name())))
		}
	}
	return err
}
