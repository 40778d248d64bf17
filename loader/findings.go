package loader

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"syscall"

	"oodrel/internal/codes"
	"oodrel/internal/fault"
)

// maxFindings bounds the findings of each severity, so that warnings never crowd out an error.
const maxFindings = 200

// kind is what all findings with one code share.
type kind struct {
	code     string
	severity fault.Severity
	hint     string
}

var (
	corruptJar          = kind{codes.CorruptJar, fault.SeverityError, "replace the file with a whole jar, or remove it"}
	danglingJar         = kind{codes.DanglingJar, fault.SeverityError, "restore the link's target, or remove the link"}
	jarNameLocale       = kind{codes.JarNameLocale, fault.SeverityError, "start the JVM with LC_ALL=C.UTF-8, or use an ASCII name"}
	launchFails         = kind{codes.LaunchFails, fault.SeverityError, "correct this before the next start"}
	malformedManifest   = kind{codes.MalformedManifest, fault.SeverityError, "correct the manifest; in a jar, by building it again"}
	malformedOptions    = kind{codes.MalformedOptions, fault.SeverityError, "close the quote"}
	malformedProperties = kind{codes.MalformedProperties, fault.SeverityError, `correct the file; a plain backslash is written \\`}
	tooLarge            = kind{codes.TooLarge, fault.SeverityError, "look for links or placeholders that multiply, and name narrower directories in loader.path"}
	unreadable          = kind{codes.Unreadable, fault.SeverityError, "check that it is there, and run oodrel as root or as the JVM's user"}
	compressedJar       = kind{codes.NestedJarCompressed, fault.SeverityWarning,
		"if its classes are needed, store it uncompressed, or put it beside the other jars"}
	deadEntry = kind{codes.LoaderPathDeadEntry, fault.SeverityWarning,
		"create it, or take it out of loader.path; entries are separated by commas and take no patterns"}
	ignoredLoaderPath = kind{codes.LoaderPathIgnored, fault.SeverityWarning,
		"start the application through PropertiesLauncher, for example with the ZIP layout of Spring Boot's build plugin"}
	linkLoop     = kind{codes.LinkLoop, fault.SeverityWarning, "remove the link"}
	malformedPom = kind{codes.MalformedPom, fault.SeverityWarning, "build the jar again"}
	notModelled  = kind{codes.NotModelled, fault.SeverityWarning, "compare the class path with the output of a start with -Dloader.debug=true"}
)

func (s *resolution) report(k kind, path, format string, args ...any) {
	if s.reported[k.severity] == maxFindings {
		return
	}
	finding := fault.Finding{Code: k.code, Severity: k.severity, Path: path, Message: fmt.Sprintf(format, args...), Hint: k.hint}
	if !slices.Contains(s.model.Findings, finding) {
		s.model.Findings = append(s.model.Findings, finding)
		s.reported[k.severity]++
	}
}

var errNotRegular = errors.New("it is not a regular file")

// absent reports whether err means that the JVM finds nothing at a path either.
func absent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) ||
		errors.Is(err, syscall.ELOOP) || errors.Is(err, syscall.ENAMETOOLONG) || errors.Is(err, syscall.EINVAL)
}

// couldNotLook reports whether err is about this process, and says nothing about the file.
func couldNotLook(err error) bool {
	_, fromSystem := errors.AsType[syscall.Errno](err)
	return fromSystem && !absent(err)
}
