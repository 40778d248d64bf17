package shipping

import (
	"archive/zip"
	"bytes"
	"io"
	"slices"
	"strings"

	"oodrel/internal/lazy"
	"oodrel/loader/classfile"
)

var (
	helperName     = lazy.Regexp(`(?i)(^|[-_.])(tests?|testing|testkit|testutils?|fixtures|e2e)([-_.]|$)`)
	testFrameworks = []string{
		"org/junit/", "junit/", "org/testng/", "org/mockito/", "org/assertj/", "org/testcontainers/",
		"org/springframework/test/", "org/springframework/boot/test/",
	}
	startsProgram = lazy.Regexp(`(?im)^(Main|Start)-Class:`)
)

// whyNoModule says why a jar that is not in service is no module of the application, or returns "".
func whyNoModule(file, artifact string) (string, error) {
	jar, err := zip.OpenReader(file)
	if err != nil {
		return "", err
	}
	defer jar.Close()
	empty := true
	for _, entry := range jar.File {
		isManifest := strings.EqualFold(entry.Name, "META-INF/MANIFEST.MF")
		empty = empty && (isManifest || strings.HasSuffix(entry.Name, "/") || strings.HasPrefix(entry.Name, "META-INF/maven/"))
		if !isManifest && !strings.HasSuffix(entry.Name, ".class") {
			continue
		}
		data, err := readEntry(entry)
		switch {
		case err != nil:
			return "", err
		case isManifest && startsProgram().Match(data):
			return "is a program of its own", nil
		case !isManifest && usesTestFramework(data):
			return "uses a test framework", nil
		}
	}
	switch {
	case empty:
		return "is empty", nil
	case helperName().MatchString(artifact):
		return "is named like a helper for tests", nil
	}
	return "", nil
}

func readEntry(entry *zip.File) ([]byte, error) {
	reader, err := entry.Open()
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	var data bytes.Buffer
	_, err = io.Copy(&data, io.LimitReader(reader, classfile.MaxBytes))
	return data.Bytes(), err
}

func usesTestFramework(data []byte) bool {
	class, err := classfile.Parse(data)
	if err != nil {
		return false // the gate refuses it
	}
	for name := range class.References() {
		if slices.ContainsFunc(testFrameworks, func(prefix string) bool { return strings.HasPrefix(name, prefix) }) {
			return true
		}
	}
	return false
}
