package loader

import (
	"archive/zip"
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"slices"
	"strings"

	"oodrel/internal/digest"
)

// A boot jar is stored as its libraries and its shell. The shell is the jar's own bytes less the libraries', and then a
// second zip directory that leaves them out. So it reads as a jar, and the parts join to the very bytes that were built.

const (
	// RecipeName is the entry that only a shell has.
	RecipeName     = "META-INF/oodrel/boot-jar.json"
	maxRecipeBytes = 8 << 20
	// MaxBootJarBytes keeps every offset of a shell within a plain zip directory.
	MaxBootJarBytes = 2<<30 - 1
)

// ErrNoBootJar marks a sound jar of another kind.
var ErrNoBootJar = errors.New("it is not an executable Spring Boot jar")

// Recipe says how a shell and its libraries join.
type Recipe struct {
	SHA256 string `json:"sha256"`
	Size   int64  `json:"size"`
	// Libraries are in the order of the class path.
	Libraries []Library `json:"libraries"`
}

// Library is one jar of BOOT-INF/lib.
type Library struct {
	Name string `json:"name"`
	// Own is set if it has classes of the organisation that wrote the Start-Class.
	Own     bool   `json:"own,omitempty"`
	At      int64  `json:"at"`
	Size    int64  `json:"size"`
	Entries string `json:"entries"`
}

// Organisation returns "com/acme/" for com.acme.app.Main, or "" if the class names none.
func Organisation(class string) string {
	parts := strings.Split(strings.TrimSpace(class), ".")
	if len(parts) < 2 || strings.HasPrefix(class, "org.springframework.") {
		return ""
	}
	return strings.Join(parts[:min(2, len(parts)-1)], "/") + "/"
}

// SplitBootJar makes the shell. A library stays in it if it is no sound jar, or if its name does not fit.
func SplitBootJar(whole *io.SectionReader, fits func(name string) bool) (shell *io.SectionReader, recipe Recipe, err error) {
	if whole.Size() > MaxBootJarBytes {
		return nil, recipe, fmt.Errorf("it is %w: %d bytes, where %d are allowed", ErrLimit, whole.Size(), MaxBootJarBytes)
	}
	archive, err := openZip(whole, whole.Size())
	if err != nil {
		return nil, recipe, err
	}
	if recipe.Libraries, err = archive.libraries(fits); err != nil {
		return nil, recipe, err
	}
	recipe.Size = whole.Size()
	if recipe.SHA256, err = digest.Reader(io.NewSectionReader(whole, 0, whole.Size())); err != nil {
		return nil, recipe, err
	}
	var kept joined
	var from int64
	for _, library := range recipe.byPlace() {
		if library.At < from {
			return nil, recipe, damaged("two of its libraries overlap")
		}
		kept.add(whole, from, library.At-from)
		from = library.At + library.Size
	}
	kept.add(whole, from, whole.Size()-from)
	directory, err := archive.shellDirectory(recipe, kept.size)
	kept.add(bytes.NewReader(directory), 0, int64(len(directory)))
	return kept.reader(), recipe, err
}

func (r Recipe) byPlace() []Library {
	return slices.SortedFunc(slices.Values(r.Libraries), func(a, b Library) int { return int(a.At - b.At) })
}

func (z *zipArchive) libraries(fits func(name string) bool) (libraries []Library, err error) {
	facts, err := readFacts(z, "")
	if err != nil {
		return nil, err
	}
	own, named := Organisation(facts.manifest["start-class"]), map[string]bool{}
	var hasClasses, isShell bool
	err = z.each(func(raw []byte, entry zipEntry) {
		hasClasses = hasClasses || bytes.HasPrefix(raw, []byte(bootClasses))
		isShell = isShell || string(raw) == RecipeName
		name, nested := strings.CutPrefix(string(raw), bootLibraries)
		if !nested || named[name] || !fits(name) {
			return
		}
		if library, err := z.library(name, entry, own); err == nil {
			libraries, named[name] = append(libraries, library), true
		}
	})
	switch {
	case err != nil:
		return nil, err
	case facts.manifestErr != nil:
		return nil, fmt.Errorf("its manifest is malformed: %w", facts.manifestErr)
	case isShell:
		return nil, fmt.Errorf("%w, but the part of one that a release's tree holds", ErrNoBootJar)
	case facts.manifest["start-class"] == "" || facts.manifest["main-class"] == "":
		return nil, fmt.Errorf("%w: its manifest lacks Start-Class or Main-Class", ErrNoBootJar)
	case !hasClasses && len(libraries) == 0:
		return nil, fmt.Errorf("%w: it has no BOOT-INF", ErrNoBootJar)
	}
	return libraries, nil
}

func (z *zipArchive) library(name string, entry zipEntry, own string) (Library, error) {
	library := Library{Name: name}
	nested, err := (&Archive{z}).Nested(Member{entry})
	if err != nil {
		return library, err
	}
	_, library.At, library.Size = nested.zip.r.(*io.SectionReader).Outer()
	if library.At+library.Size > z.directory {
		return library, damaged("it reaches into the zip directory")
	}
	if _, err := nested.Identity(name); err != nil {
		return library, err
	}
	if library.Entries, err = nested.EntriesDigest(); err != nil {
		return library, err
	}
	err = nested.Each(func(entry []byte, _ Member) {
		library.Own = library.Own || (own != "" && bytes.HasPrefix(entry, []byte(own)) && bytes.HasSuffix(entry, []byte(".class")))
	})
	return library, err
}

// shellDirectory returns what follows the kept bytes: the recipe as an entry, and the directory.
func (z *zipArchive) shellDirectory(recipe Recipe, kept int64) ([]byte, error) {
	text, err := json.Marshal(recipe)
	if err != nil {
		return nil, err
	}
	local, directory := storedEntry(RecipeName, text, kept)
	count := 1
	gone := map[string]bool{}
	for _, library := range recipe.Libraries {
		gone[bootLibraries+library.Name] = true
	}
	err = z.eachHeader(func(header, name []byte, entry zipEntry) {
		if gone[string(name)] {
			return
		}
		at := z.base + int64(entry.offset)
		moved := at
		for _, library := range recipe.Libraries {
			if library.At < at {
				moved -= library.Size
			}
		}
		directory = append(directory, header...)
		binary.LittleEndian.PutUint32(directory[len(directory)-len(header)+42:], uint32(moved))
		count++
	})
	end := littleEndian(endSignature, uint32(0), uint16(count), uint16(count), uint32(len(directory)), uint32(kept)+uint32(len(local)), uint16(0))
	return slices.Concat(local, directory, end), err
}

// storedEntry does not compress, since another version of Go might give other bytes.
func storedEntry(name string, data []byte, at int64) (local, central []byte) {
	const version, noFlags, midnight, february1980 = uint16(10), uint16(0), uint16(0), uint16(2<<5 | 1)
	size := uint32(len(data))
	fields := littleEndian("", version, noFlags, zip.Store, midnight, february1980, crc32.ChecksumIEEE(data), size, size, uint16(len(name)), uint16(0))
	local = slices.Concat([]byte(localSignature), fields, []byte(name), data)
	return local, littleEndian(centralSignature, version, fields, [10]byte{}, uint32(at), []byte(name))
}

func littleEndian(signature string, values ...any) []byte {
	record := []byte(signature)
	for _, value := range values {
		record, _ = binary.Append(record, binary.LittleEndian, value) // each has a fixed size
	}
	return record
}

// Recipe returns the zero value for a jar that is no shell.
func (a *Archive) Recipe() (recipe Recipe, err error) {
	var found *Member
	err = a.Each(func(name []byte, member Member) {
		if string(name) == RecipeName {
			found = new(member)
		}
	})
	if err != nil || found == nil {
		return recipe, err
	}
	return a.readRecipe(*found)
}

func (a *Archive) readRecipe(member Member) (recipe Recipe, err error) {
	data, err := a.Read(member, maxRecipeBytes)
	if err == nil {
		err = json.Unmarshal(data, &recipe)
	}
	if err != nil || !digest.Valid(recipe.SHA256) || recipe.Size > MaxBootJarBytes {
		return Recipe{}, damaged(RecipeName + " is malformed")
	}
	return recipe, nil
}

// entries leaves out what differs between two builds of the same code.
func (r Recipe) entries() (text string) {
	for _, library := range r.Libraries {
		text += fmt.Sprintln(library.Name, library.Entries)
	}
	return text
}

// Join reads as the boot jar. It does not check the digest.
func (r Recipe) Join(shell io.ReaderAt, open func(Library) (io.ReaderAt, error)) (*io.SectionReader, error) {
	var whole joined
	var taken int64
	for _, library := range r.byPlace() {
		between := library.At - whole.size
		if library.At < whole.size || library.At > r.Size || library.Size < 0 || library.Size > r.Size-library.At {
			return nil, damaged(RecipeName + " is malformed")
		}
		content, err := open(library)
		if err != nil {
			return nil, err
		}
		whole.add(shell, taken, between)
		whole.add(content, 0, library.Size)
		taken += between
	}
	whole.add(shell, taken, max(0, r.Size-whole.size))
	return whole.reader(), nil
}
