package release

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"oodrel/internal/codes"
	"oodrel/internal/digest"
	"oodrel/internal/fault"
	"oodrel/loader"
)

// In the release of a boot jar, app.jar is the shell and the libraries lie here. No launcher reads them: the JVM starts from the joined jar.
const (
	nestedDir = "nested/"
	ownDir    = nestedDir + "own/"
)

// NestedPath is where a tree has a library of its boot jar.
func NestedPath(library loader.Library) string {
	if library.Own {
		return ownDir + library.Name
	}
	return nestedDir + library.Name
}

// Nested reports a library of a boot jar. It changes only along with the application jar.
func (f File) Nested() bool { return strings.HasPrefix(f.Path, nestedDir) }

// OwnCode reports a file in which teams have their code: any above the platform, and of a boot jar the shell and their modules.
func (f File) OwnCode() bool {
	return f.Layer() != Platform || f.BootJar != "" || strings.HasPrefix(f.Path, ownDir)
}

// BootJar returns the digest of the jar that the release was made of, or "".
func (m Manifest) BootJar() string {
	app, _ := m.at(AppJar)
	return app.BootJar
}

// Part is one file of a boot jar.
type Part struct {
	Path string
	*io.SectionReader
}

// SplitBootJar returns the parts, the shell first. Name is for messages.
func SplitBootJar(whole io.ReaderAt, size int64, name string) ([]Part, error) {
	shell, recipe, err := loader.SplitBootJar(io.NewSectionReader(whole, 0, size), func(name string) bool { return CheckJarName(name) == nil })
	if errors.Is(err, loader.ErrNoBootJar) {
		return nil, fault.New(codes.NotABootJar, "%s: %w", name, err).
			WithHint("send the jar that `mvn package` with spring-boot-maven-plugin, or `gradle bootJar`, makes; not a war, *-plain.jar or *.jar.original")
	}
	if err != nil {
		return nil, badJar(name, err)
	}
	parts := []Part{{AppJar, shell}}
	for _, library := range recipe.Libraries {
		parts = append(parts, Part{NestedPath(library), io.NewSectionReader(whole, library.At, library.Size)})
	}
	return parts, nil
}

// ReadBootJar hands the joined jar to read.
func (open Opener) ReadBootJar(m Manifest, read func(whole *io.SectionReader) error) error {
	var opened []*os.File
	defer func() {
		for _, file := range opened {
			file.Close()
		}
	}()
	take := func(treePath string) (io.ReaderAt, error) {
		part, found := m.at(treePath)
		if !found {
			return nil, fmt.Errorf("%.300q is missing", treePath)
		}
		file, err := open(part)
		if err != nil {
			return nil, fmt.Errorf("reading %s: %w", treePath, err)
		}
		opened = append(opened, file)
		return file, nil
	}
	shell, err := take(AppJar)
	if err != nil {
		return err
	}
	app, _ := m.at(AppJar)
	archive, err := loader.OpenArchive(shell, app.Size)
	if err != nil {
		return err
	}
	recipe, err := archive.Recipe()
	if err != nil {
		return err
	}
	whole, err := recipe.Join(shell, func(library loader.Library) (io.ReaderAt, error) { return take(NestedPath(library)) })
	if err != nil {
		return err
	}
	return read(whole)
}

// checkParts splits the joined jar again. Else a client could show the gate one thing, and have the JVM run another.
func (open Opener) checkParts(m Manifest) error {
	nested := m.where(File.Nested)
	if m.BootJar() == "" && len(nested) == 0 {
		return nil
	}
	err := open.ReadBootJar(m, func(whole *io.SectionReader) error {
		parts, err := SplitBootJar(whole, whole.Size(), AppJar)
		if err != nil {
			return err
		}
		sum, err := digest.Reader(parts[0])
		app, _ := m.at(AppJar)
		differs := func(part Part) bool { file, _ := m.at(part.Path); return file.Size != part.Size() }
		if err == nil && (sum != app.SHA256 || len(parts) != 1+len(nested) || slices.ContainsFunc(parts, differs)) {
			return errors.New("they join to another")
		}
		return err
	})
	if err != nil {
		return fault.New(codes.NotABootJar, "app.jar and %s are not the parts of one boot jar: %w", nestedDir, err).WithHint("send the whole jar with --boot-jar")
	}
	return nil
}

func changesOnlyWhole(file File) error {
	return fault.New(codes.PartOfBootJar, "%s lies in the boot jar, and changes only with it", file.Name()).
		WithHint("build the jar again and send it with --boot-jar; `oodrel rollback` goes back to the earlier one")
}

// IsOwnLibrary reports a nested jar of that tree which holds the team's code.
func IsOwnLibrary(tree, name string) bool {
	_, err := os.Lstat(tree + "/" + ownDir + name)
	return err == nil
}
