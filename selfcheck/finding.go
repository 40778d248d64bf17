package selfcheck

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"oodrel/internal/codes"
	"oodrel/internal/fault"
)

// kind is a finding's stable code with its severity.
type kind struct {
	code     string
	severity fault.Severity
}

var (
	noProcess    = kind{codes.NoProcess, fault.SeverityError}
	notAJVM      = kind{codes.NotAJVM, fault.SeverityError}
	notPermitted = kind{codes.PermissionDenied, fault.SeverityError}
	cannotLook   = kind{codes.CannotLook, fault.SeverityError}

	restartDue     = kind{codes.RestartDue, fault.SeverityError}
	jarOverwritten = kind{codes.JarOverwritten, fault.SeverityError}
	jarReplaced    = kind{codes.JarReplaced, fault.SeverityError}
	jarDeleted     = kind{codes.JarDeleted, fault.SeverityError}
	jarAdded       = kind{codes.JarAdded, fault.SeverityError}
	jarTouched     = kind{codes.JarTouched, fault.SeverityWarning}
	oldCodeRuns    = kind{codes.OldCodeRuns, fault.SeverityError}
	jarForbidden   = kind{codes.JarForbidden, fault.SeverityError}
	inputChanged   = kind{codes.LaunchInputChanged, fault.SeverityWarning}

	jarMissing      = kind{codes.JarMissing, fault.SeverityError}
	jarUndeclared   = kind{codes.JarUndeclared, fault.SeverityError}
	wrongBytes      = kind{codes.WrongBytes, fault.SeverityError}
	wrongVersion    = kind{codes.WrongVersion, fault.SeverityError}
	versionUnproven = kind{codes.VersionUnproven, fault.SeverityError}
	expectMalformed = kind{codes.ExpectMalformed, fault.SeverityError}
	jarUnreached    = kind{codes.JarUnreached, fault.SeverityWarning}
	jarUnmanaged    = kind{codes.JarUnmanaged, fault.SeverityWarning}
	jarUnexpected   = kind{codes.JarUnexpected, fault.SeverityWarning}

	gaveNothing = kind{codes.JarGaveNothing, fault.SeverityWarning}

	duplicateArtifact = kind{codes.DuplicateArtifact, fault.SeverityError}
	backupDirectory   = kind{codes.BackupOnClassPath, fault.SeverityError}
	backupLookalike   = kind{backupDirectory.code, fault.SeverityWarning}
	shadowedJar       = kind{codes.JarShadowed, fault.SeverityWarning}
	implicitSource    = kind{codes.LoaderPathImplicit, fault.SeverityWarning}
	loaderPathUnset   = kind{codes.LoaderPathUnset, fault.SeverityWarning}
	otherLauncher     = kind{codes.NoPropertiesLauncher, fault.SeverityWarning}
)

// brokenFile names loader's errors about what a file holds.
var brokenFile = map[string]bool{codes.CorruptJar: true, codes.DanglingJar: true, codes.MalformedManifest: true}

// isUntidiness names the errors that are no mismatch. Any other error is one, so a new code fails closed.
func isUntidiness(f fault.Finding) bool {
	return f.Code == duplicateArtifact.code || f.Code == backupDirectory.code || brokenFile[f.Code]
}

// isDrift names the errors that say that the JVM's jars are not those on the disk.
func isDrift(f fault.Finding) bool {
	return slices.Contains([]kind{restartDue, jarOverwritten, jarReplaced, jarDeleted, jarAdded}, kind{f.Code, f.Severity})
}

func (k kind) at(path, hint, format string, args ...any) fault.Finding {
	return fault.Finding{Code: k.code, Severity: k.severity, Path: path, Message: fmt.Sprintf(format, args...), Hint: hint}
}

// foldAbove is how many findings of one code are still worth reading one by one.
const foldAbove = 10

// fold turns a flood of one code into one finding, since a flood has one cause, such as `chown -R`.
func fold(findings []fault.Finding) []fault.Finding {
	paths := map[kind][]string{}
	for _, f := range findings {
		k := kind{f.Code, f.Severity}
		paths[k] = append(paths[k], f.Path)
	}
	var folded []fault.Finding
	told := map[kind]bool{}
	for _, f := range findings {
		k := kind{f.Code, f.Severity}
		if count := len(paths[k]); count > foldAbove {
			if told[k] {
				continue
			}
			told[k] = true
			f.Path = commonDir(paths[k])
			f.Message += fmt.Sprintf("; likewise %d more", count-1)
		}
		folded = append(folded, f)
	}
	return folded
}

func commonDir(paths []string) string {
	dir := paths[0]
	for _, p := range paths {
		for !within(p, dir) {
			if dir == "." || dir == "/" {
				return ""
			}
			dir = path.Dir(dir)
		}
	}
	return dir
}

// some lists as many names as are worth reading.
func some(names []string) string {
	if len(names) > foldAbove {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:foldAbove], ", "), len(names)-foldAbove)
	}
	return strings.Join(names, ", ")
}

// quote makes a path safe to paste into a shell.
func quote(p string) string { return "'" + strings.ReplaceAll(p, "'", `'\''`) + "'" }
