package doctor

import (
	"archive/zip"
	"encoding/binary"
	"fmt"
	"io"
	"strings"

	"oodrel/daemon/internal/jvm"
	"oodrel/internal/codes"
	"oodrel/internal/fault"
)

func (p Subject) jdk(pid int) Result {
	result := Result{Name: "jdk"}
	jdk, err := jvm.FindJDK(p.App, p.Account, pid)
	switch {
	case err != nil:
		result.failed(err)
		return result
	case jdk.Path == "":
		result.Detail = "unknown, since oodrel does not start the JVM and none runs"
		return result
	}
	result.Detail = fmt.Sprintf("Java %d at %s", jdk.Release, jdk.Path)
	jar, _ := p.files()
	if needed := p.javaNeededBy(jar); needed > jdk.Release {
		result.add(fault.SeverityError, codes.JDKTooOld, jdk.Path, "install a newer JDK, and name it in run.java or in the start command",
			"%s needs Java %d, but %s is Java %d", jar, needed, jdk.Path, jdk.Release)
	}
	return result
}

// classVersionOffset turns a class file's major version into the Java release that brought it.
const classVersionOffset = 44

// javaNeededBy returns the newest Java release among a jar's own classes, or 0 if there is no jar to tell.
func (p Subject) javaNeededBy(jar string) (needed int) {
	file, err := jvm.OpenAppFile(p.App, jar)
	if err != nil {
		return 0
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return 0
	}
	archive, err := zip.NewReader(file, info.Size())
	if err != nil {
		return 0
	}
	for _, entry := range archive.File {
		if !strings.HasSuffix(entry.Name, ".class") || strings.HasPrefix(entry.Name, "META-INF/") || strings.HasSuffix(entry.Name, "module-info.class") {
			continue
		}
		var head [8]byte
		if class, err := entry.Open(); err == nil {
			if _, err := io.ReadFull(class, head[:]); err == nil {
				needed = max(needed, int(binary.BigEndian.Uint16(head[6:]))-classVersionOffset)
			}
			class.Close()
		}
	}
	return needed
}
