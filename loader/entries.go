package loader

import (
	"archive/zip"
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"slices"
	"strings"
)

// maxComparedBytes bounds an entry that is compared by its bytes.
const maxComparedBytes = 64 << 20

// EntriesDigest is the same for two builds of the same code. It leaves out the entries' times, order
// and compression. It goes by their checksums, so it needs little more than the zip directory.
func (a *Archive) EntriesDigest() (string, error) { return a.digest(false, true) }

// BytesDigest is EntriesDigest by the entries' bytes, for where a forged checksum would do harm.
func (a *Archive) BytesDigest() (string, error) { return a.digest(true, true) }

func (a *Archive) digest(byBytes, outermost bool) (string, error) {
	type named struct {
		name string
		Member
	}
	var members []named
	start := a.zip.directory
	err := a.Each(func(name []byte, member Member) {
		members = append(members, named{string(name), member})
		start = min(start, a.zip.base+int64(member.entry.offset))
	})
	if err != nil {
		return "", err
	}
	slices.SortStableFunc(members, func(a, b named) int { return cmp.Compare(a.name, b.name) })
	sum := sha256.New()
	// What precedes the entries is a launch script.
	if _, err := io.Copy(sum, io.NewSectionReader(a.zip.r, 0, start)); err != nil {
		return "", err
	}
	for _, member := range members {
		content, err := a.contentOf(member.name, member.Member, byBytes, outermost)
		if err != nil {
			return "", fmt.Errorf("%s: %w", member.name, err)
		}
		_, _ = fmt.Fprintf(sum, "%q %s\n", member.name, content) // a hash takes everything
	}
	return hex.EncodeToString(sum.Sum(nil)), nil
}

func (a *Archive) contentOf(name string, member Member, byBytes, outermost bool) (string, error) {
	entry := member.entry
	// The launcher reads only stored jars, so for these the compression counts.
	if outermost && strings.HasSuffix(name, ".jar") && entry.method == zip.Store {
		if nested, err := a.Nested(member); err == nil {
			content, err := nested.digest(byBytes, false)
			return fmt.Sprint(content, entry.unpack), err
		}
	}
	isPOM := strings.HasPrefix(name, "META-INF/maven/") && strings.HasSuffix(name, "/pom.properties")
	if !byBytes && !isPOM {
		return fmt.Sprint(entry.crc, entry.size), nil
	}
	data, err := a.zip.read(entry, maxComparedBytes)
	if isPOM { // Maven writes the time of the build into a comment
		data = bytes.Join(slices.DeleteFunc(slices.Collect(bytes.Lines(data)), func(line []byte) bool { return line[0] == '#' }), nil)
	}
	return fmt.Sprintf("%x", sha256.Sum256(data)), err
}
