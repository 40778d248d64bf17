package jvm

import (
	"fmt"
	"os"
	"strings"
	"syscall"

	"oodrel/daemon/config"
	"oodrel/daemon/internal/jvm/applog"
)

// OpenAppFile opens a regular file that the configuration names. The application's user may own
// its home, so a link there must not lead a root daemon to a file outside it.
func OpenAppFile(app *config.App, path string) (*os.File, error) {
	open := os.OpenFile
	if inside, ok := strings.CutPrefix(path, app.Home+"/"); ok {
		root, err := os.OpenRoot(app.Home)
		if err != nil {
			return nil, err
		}
		defer root.Close()
		open, path = root.OpenFile, inside
	}
	file, err := open(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		file.Close()
		return nil, fmt.Errorf("%s is not a regular file", file.Name())
	}
	return file, nil
}

const (
	tailLines  = 25
	keptFrames = 3
	lineBytes  = 400
)

// tailOf notes where a log ends now, and returns a function that quotes the end of what came after.
func tailOf(app *config.App, path string) func() string {
	before, _ := lastLines(app, path, 20) // a log that is not there yet has no lines
	return func() string {
		written, err := lastLines(app, path, 2000)
		if err != nil {
			return "(the log cannot be read: " + err.Error() + ")"
		}
		// An offset would not do: a start script may have truncated the file, or written the same again.
		if _, after, appended := strings.Cut(written, before); appended && after != "" {
			written = after
		}
		return excerpt(written)
	}
}

func lastLines(app *config.App, path string, count int) (string, error) {
	file, err := OpenAppFile(app, path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	lines, _, err := applog.Tail(file, count)
	return lines, err
}

// excerpt keeps the last lines. Of each stack trace it keeps the top, or the frames alone would
// crowd out the exception that explains them.
func excerpt(log string) string {
	var lines []string
	frames := 0
	for line := range strings.Lines(log) {
		frames++
		if !strings.HasPrefix(strings.TrimLeft(line, " \t"), "at ") {
			frames = 0
		}
		line = strings.TrimRight(line, "\r\n")
		if len(line) > lineBytes {
			line = strings.ToValidUTF8(line[:lineBytes], "") + "…"
		}
		if frames == keptFrames+1 {
			line = "\t…"
		}
		if frames <= keptFrames+1 && line != "" {
			lines = append(lines, line)
		}
	}
	return strings.Join(lines[max(0, len(lines)-tailLines):], "\n")
}
