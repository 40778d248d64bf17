package maven

import (
	"errors"
	"os/exec"
	"regexp"
	"strings"

	"oodrel/internal/codes"
	"oodrel/internal/fault"
)

var (
	errorLine = regexp.MustCompile(`(?m)\[(?:ERROR|FATAL)\] +(\S.*)$`)
	preamble  = regexp.MustCompile(`^Failed to execute goal \S+ \(default-cli\) on project download: (Unable to find/resolve artifact\.:? )?`)
	// A URL may have a password before its host, and a token after it.
	address = regexp.MustCompile(`(\w+://)(?:\S*@)?([\w.:\[\]-]*)[^\s)]*`)
	// Maven quotes the text around a fault in the settings, which may be a password.
	badSettings = regexp.MustCompile(`(?:Non-parseable|Non-readable) settings (.+?): `)
	position    = regexp.MustCompile(`line \d+, column \d+`)
)

func explain(c Coordinates, output string, err error) error {
	if _, ran := errors.AsType[*exec.ExitError](err); !ran {
		return fault.New(codes.NoMaven, "%s: cannot run Maven: %w", c, err).WithHint("put mvn 3.6.3 or later on the PATH, or name the jar's file")
	}
	if match := badSettings.FindStringSubmatch(output); match != nil {
		return fault.New(codes.BadMavenSettings, "%s: Maven cannot read %s", c, strings.TrimSpace(match[1]+" "+position.FindString(output))).
			WithHint("`mvn help:effective-settings` says what is wrong with it")
	}
	cause := causeIn(output, err)
	code, hint := codes.NotResolved, "check the coordinates, and the repositories, mirrors and proxies in settings.xml; --maven-settings names another file"
	switch {
	case strings.Contains(cause, "Checksum validation failed"):
		code, hint = codes.BadChecksum, "publish it again with its checksum; a copy in the local repository is never taken in its place"
	case strings.Contains(cause, "JAVA_HOME"):
		code, hint = codes.NoMaven, "make `mvn --version` work, or name the jar's file"
	case strings.Contains(cause, "offline mode"):
		hint = "a checksum is compared with the repository's, so turn off <offline> in settings.xml, or name the jar's file"
	case strings.Contains(cause, "Unauthorized"), strings.Contains(cause, "Forbidden"):
		hint = "in settings.xml, give a <server> with the repository's id the credentials"
	}
	return fault.New(code, "%s: %.1000s", c, cause).WithHint("%s", hint)
}

// causeIn returns Maven's first error. A script that finds no Java has no such line, and its own words are short.
func causeIn(output string, err error) string {
	cause := err.Error() + ": " + output
	if match := errorLine.FindStringSubmatch(output); match != nil {
		cause = preamble.ReplaceAllString(match[1], "")
	}
	cause, _, _ = strings.Cut(cause, " -> [Help")
	return address.ReplaceAllString(strings.TrimSpace(cause), "$1$2")
}
