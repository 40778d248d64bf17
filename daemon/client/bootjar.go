package client

import (
	"path"
	"path/filepath"
	"strings"

	"oodrel/daemon/api"
	"oodrel/release"
)

// AddBootJar opens an executable jar. See also Locate.
func (f *Files) AddBootJar(jar string) error {
	local, err := f.Locate(jar)
	if err != nil {
		return err
	}
	return f.addSigned(api.RoleBootJar, filepath.Base(local), local)
}

// AddShipped opens a file of configuration, given as FILE or as PATH=FILE.
func (f *Files) AddShipped(given string) error {
	name, local, named := strings.Cut(given, "=")
	if !named || exists(given) {
		local, name = given, strings.TrimPrefix(path.Clean("/"+filepath.ToSlash(given)), "/")
	}
	return f.addSigned(api.RoleFile, name, local)
}

// AddJavaOptions opens a file of the JVM's options.
func (f *Files) AddJavaOptions(local string) error {
	return f.addSigned(api.RoleJavaOptions, release.JavaOptions, local)
}

// isBootJar leaves it to the host to say what is wrong with a file.
func (f *file) isBootJar() bool {
	_, err := release.SplitBootJar(f, f.size, f.name)
	return err == nil
}

// inParts puts a boot jar's parts in its place, so that the libraries which the host has need not be sent.
func inParts(files []*file) (parted []*file, err error) {
	for _, whole := range files {
		if whole.role != api.RoleBootJar {
			parted = append(parted, whole)
			continue
		}
		parts, err := release.SplitBootJar(whole, whole.size, whole.name)
		if err != nil {
			return nil, err
		}
		for _, part := range parts {
			parted = append(parted, whole.section(api.RoleBootJarPart, part))
		}
	}
	return parted, nil
}

func (f *file) section(role api.Role, part release.Part) *file {
	section := *f
	section.role, section.name, section.size, section.part = role, part.Path, part.Size(), part
	return &section
}

// ReadAt reads the part that this stands for, or else the file.
func (f *file) ReadAt(p []byte, at int64) (int, error) {
	if f.part != nil {
		return f.part.ReadAt(p, at)
	}
	return f.File.ReadAt(p, at)
}
