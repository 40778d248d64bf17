package unpack

import (
	"archive/zip"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/encoding/simplifiedchinese"
)

var absolute = regexp.MustCompile(`^(/|[A-Za-z]:)`)

// entryName returns a clean path in UTF-8 that stays inside the archive.
func entryName(raw string) (string, error) {
	name, readable := decode(raw)
	switch {
	case len(raw) > maxNameBytes:
		return "", refuse(name, "has a name of more than %d bytes", maxNameBytes)
	case !readable:
		return "", refuse(raw, "has a name that is neither UTF-8 nor GBK").WithHint("pack it with names in UTF-8, as Maven, Gradle and `jar` do")
	case strings.Contains(name, `\`):
		return "", refuse(name, "has a backslash in its name").WithHint("pack it with Maven, Gradle or `jar`; an old Compress-Archive writes backslashes")
	case name == "" || strings.Contains(name, "\x00"):
		return "", refuse(name, "has no valid name")
	case absolute.MatchString(name):
		return "", refuse(name, "has an absolute path")
	case slices.Contains(strings.Split(name, "/"), ".."):
		return "", refuse(name, "has .. in its path")
	}
	return path.Clean(name), nil
}

// decode also reads GBK, in which a Chinese Windows writes names. It comes first: half of a character may look like a backslash.
func decode(raw string) (name string, readable bool) {
	if utf8.ValidString(raw) {
		return raw, true
	}
	return fromGBK(raw)
}

func fromGBK(raw string) (name string, readable bool) {
	name, err := simplifiedchinese.GBK.NewDecoder().String(raw)
	return name, err == nil && !strings.ContainsRune(name, utf8.RuneError)
}

// windowsSystems are the numbers by which a zip says that it was made on FAT, NTFS or VFAT.
var windowsSystems = []uint16{0, 10, 11, 14}

// zipName settles a name that is valid either way, as the GBK of 税 is. Windows marks a name that it writes in UTF-8.
func zipName(header *zip.FileHeader) string {
	unmarked := header.NonUTF8 && slices.Contains(windowsSystems, header.CreatorVersion>>8)
	chineseAsItIs := strings.ContainsFunc(header.Name, func(r rune) bool { return unicode.Is(unicode.Han, r) })
	if name, readable := fromGBK(header.Name); readable && unmarked && !chineseAsItIs {
		return name
	}
	return header.Name
}

// linkTarget returns the name of the entry that a link leads to.
func linkTarget(link entry) (string, error) {
	written, _ := decode(link.target) // an unreadable one matches no entry
	target := path.Clean(written)
	if link.kind == symbolicLink {
		target = path.Join(path.Dir(link.name), written)
	}
	if absolute.MatchString(written) || strings.HasPrefix(target+"/", "../") {
		return "", refuse(link.name, "is a link to %.200q, outside the archive", written)
	}
	return target, nil
}

// isFromMacOS reports what macOS adds as it packs. Its ._tax.jar is no jar.
func isFromMacOS(name string) bool {
	return slices.ContainsFunc(strings.Split(name, "/"), func(part string) bool {
		return part == "__MACOSX" || part == ".DS_Store" || strings.HasPrefix(part, "._")
	})
}
