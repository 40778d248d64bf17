package release

import (
	"fmt"
	"os"
	"strings"

	"oodrel/internal/text"
)

// The configuration that travels with a release. It may be secret.
const (
	// ShippedDir holds files by their path in the home.
	ShippedDir = "files/"
	// JavaOptions has an option of the JVM on each line.
	JavaOptions = "java.options"

	maxOptionBytes = 64 << 10
)

// IsShipped reports the path of configuration, as opposed to code.
func IsShipped(treePath string) bool {
	return treePath == JavaOptions || strings.HasPrefix(treePath, ShippedDir)
}

// Shipped reports configuration, as opposed to code.
func (f File) Shipped() bool { return IsShipped(f.Path) }

// JavaOptions returns the release's, if it has any. An error names no option, since one may hold a secret.
func (open Opener) JavaOptions(m Manifest) (options []string, err error) {
	file, found := m.at(JavaOptions)
	if !found {
		return nil, nil
	}
	opened, err := open(file)
	if err != nil {
		return nil, err
	}
	defer opened.Close()
	if file.Size > maxOptionBytes {
		return nil, fmt.Errorf("it has more than %d bytes", maxOptionBytes)
	}
	content, err := text.Read(opened)
	if err != nil {
		return nil, err
	}
	return parseJavaOptions(content)
}

func parseJavaOptions(content string) (options []string, err error) {
	for i, line := range strings.Split(content, "\n") {
		switch line = strings.TrimSpace(line); {
		case line == "" || line[0] == '#':
		case line[0] != '-' || strings.ContainsFunc(line, text.IsControl):
			return nil, fmt.Errorf("line %d is no option", i+1)
		case strings.Contains(line, " -D") || strings.Contains(line, " -X") || strings.Contains(OptionName(line), " "):
			return nil, fmt.Errorf("line %d is several words", i+1)
		default:
			options = append(options, line)
		}
	}
	return options, nil
}

// OptionName leaves out the value, which may be a secret.
func OptionName(option string) string {
	name, _, _ := strings.Cut(option, "=")
	return name
}

// InTree opens the files of a tree as they are.
func InTree(tree string) Opener {
	return func(file File) (*os.File, error) { return os.Open(tree + "/" + file.Path) }
}
