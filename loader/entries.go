package loader

import (
	"archive/zip"
	"bytes"
	"cmp"
	"crypto/sha256"
	"crypto/sha3"
	"encoding/binary"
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
	// Adding the entries' hashes lane by lane needs no order and no memory. Only wide ones resist forgery.
	lanes := make([]byte, 32)
	if byBytes {
		lanes = make([]byte, 2048)
	}
	var failure error
	start := a.zip.directory
	err := a.Each(func(name []byte, member Member) {
		content, err := a.contentOf(string(name), member, byBytes, outermost)
		hash := sha3.SumSHAKE128(fmt.Appendf(nil, "%q %s", name, content), len(lanes))
		for i := 0; i < len(lanes); i += 4 {
			binary.LittleEndian.PutUint32(lanes[i:], binary.LittleEndian.Uint32(lanes[i:])+binary.LittleEndian.Uint32(hash[i:]))
		}
		start, failure = min(start, a.zip.base+int64(member.entry.offset)), cmp.Or(failure, err)
	})
	if err = cmp.Or(err, failure); err != nil {
		return "", err
	}
	// What precedes the entries is a launch script.
	whole := sha256.New()
	_, err = io.Copy(whole, io.MultiReader(bytes.NewReader(lanes), io.NewSectionReader(a.zip.r, 0, start)))
	return hex.EncodeToString(whole.Sum(nil)), err
}

func (a *Archive) contentOf(name string, member Member, byBytes, outermost bool) (string, error) {
	entry := member.entry
	if outermost && name == RecipeName {
		recipe, err := a.readRecipe(member)
		return recipe.entries(), err
	}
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
