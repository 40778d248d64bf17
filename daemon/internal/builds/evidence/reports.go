// Package evidence reads what a build says of its tests, and writes the diff of its sources.
package evidence

import (
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"syscall"

	"oodrel/internal/digest"
	"oodrel/internal/lazy"
	"oodrel/internal/text"
	"oodrel/release"
	"oodrel/sandbox/files"
)

const maxReportBytes, maxAllReportBytes, maxFailures = 64 << 20, 1 << 30, 10

// Reports has the stamp of each report of Surefire, Failsafe or Gradle, by its path.
type Reports map[string]digest.Stamp

// FindReports lists those in a workspace.
func FindReports(ctx context.Context, root *os.Root) (Reports, error) {
	found := Reports{}
	err := files.Walk(ctx, root, ".", func(name string, entry fs.DirEntry) error {
		if entry.IsDir() && files.IsForeign(name) {
			return fs.SkipDir
		}
		if entry.IsDir() || !isReport(name) {
			return nil
		}
		info, err := entry.Info()
		if err == nil {
			found[name] = digest.StampOf(info)
		}
		return err
	})
	return found, err
}

var (
	reportPath = lazy.Regexp(`(^|/)(target|build)/(.*/)?TEST-[^/]*\.xml$`)
	// These hold copied resources, and what the tests themselves have written.
	noReportPath = lazy.Regexp(`(^|/)(target/(classes|test-classes|it)|build/(classes|resources|tmp))/`)
)

func isReport(name string) bool {
	return reportPath().MatchString(name) && !noReportPath().MatchString(name)
}

// Since leaves out the reports that were there before, and have not been written again.
func (r Reports) Since(before Reports) Reports {
	fresh := maps.Clone(r)
	maps.DeleteFunc(fresh, func(name string, stamp digest.Stamp) bool { return before[name] == stamp })
	return fresh
}

// Count leaves the result open. A report that cannot be read counts as a failure, since it may hide one.
func (r Reports) Count(root *os.Root) (tests release.Tests) {
	room := int64(maxAllReportBytes)
	for _, name := range slices.Sorted(maps.Keys(r)) {
		data, err := readReport(root, name, min(room, maxReportBytes))
		room -= int64(len(data))
		if err == nil {
			err = count(data, &tests)
		}
		if err != nil {
			fail(&tests, fmt.Sprintf("%s cannot be read: %v", path.Base(name), err))
		}
	}
	return tests
}

func readReport(root *os.Root, name string, limit int64) ([]byte, error) {
	file, err := root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil || !info.Mode().IsRegular() || info.Size() > limit {
		return nil, errors.New("it is no regular file, or beyond 64 MiB, or 1 GiB with the others")
	}
	return io.ReadAll(io.LimitReader(file, limit))
}

func fail(tests *release.Tests, name string) {
	tests.Failed++
	if len(tests.Failures) < maxFailures {
		tests.Failures = append(tests.Failures, fmt.Sprintf("%.200s", name))
	}
}

// count goes by the cases, since a suite's own totals count a test again each time that it is retried.
func count(data []byte, tests *release.Tests) error {
	decoder, suites := text.XML(data), 0
	for {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) && suites > 0 {
			return nil
		}
		if err != nil {
			return err
		}
		switch start, _ := token.(xml.StartElement); start.Name.Local {
		case "testsuite":
			suites++
		case "testcase":
			if err := countCase(decoder, start, tests); err != nil {
				return err
			}
		}
	}
}

func countCase(decoder *xml.Decoder, start xml.StartElement, tests *release.Tests) error {
	var c struct {
		Class   string    `xml:"classname,attr"`
		Name    string    `xml:"name,attr"`
		Failure *struct{} `xml:"failure"`
		Error   *struct{} `xml:"error"`
		Skipped *struct{} `xml:"skipped"`
	}
	switch err := decoder.DecodeElement(&c, &start); {
	case err != nil:
		return err
	case c.Failure != nil || c.Error != nil:
		fail(tests, c.Class+"#"+c.Name)
	case c.Skipped != nil:
		tests.Skipped++
	default:
		tests.Passed++
	}
	return nil
}
