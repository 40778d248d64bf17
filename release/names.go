package release

import (
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"oodrel/internal/codes"
	"oodrel/internal/fault"
	"oodrel/internal/lazy"
	"oodrel/internal/text"
)

// AppJar is the application jar's name inside every tree.
const AppJar = "app.jar"

// Layer is one of the three parts of an application.
type Layer string

// The layers, from the one that changes least to the one that changes most.
const (
	Platform Layer = "platform"
	Domain   Layer = "domain"
	Biz      Layer = "biz"
)

// Layers lists every layer.
func Layers() []Layer { return []Layer{Platform, Domain, Biz} }

// Dir is the layer's directory inside a tree.
func (l Layer) Dir() string {
	if l == Platform {
		return "lib"
	}
	return "lib/" + string(l)
}

// LayerOf tells which layer a path inside a tree belongs to.
func LayerOf(treePath string) Layer {
	switch {
	case strings.HasPrefix(treePath, "lib/biz/"):
		return Biz
	case strings.HasPrefix(treePath, "lib/domain/"):
		return Domain
	}
	return Platform
}

const idSyntax = `[A-Za-z0-9][A-Za-z0-9._+-]{0,63}`

var idPattern = lazy.Regexp(`^` + idSyntax + `$`)

// CheckID refuses a release id that could not be a directory's name everywhere.
func CheckID(id string) error {
	if idPattern().MatchString(id) {
		return nil
	}
	return fault.New(codes.BadID, "%.80q is not a release id", id).
		WithHint("an id matches %s, such as v12 or 2026.05.22-1", idSyntax)
}

const (
	maxNameBytes = 255
	maxPathDepth = 16
)

// CheckName refuses what cannot be the name of a file in a release.
func CheckName(name string) error {
	if problem := nameProblem(name); problem != "" {
		return badName(name, problem)
	}
	return nil
}

// CheckJarName refuses a name under which a jar cannot be added to a layer.
func CheckJarName(name string) error {
	problem := nameProblem(name)
	switch {
	case problem != "":
	case !strings.HasSuffix(name, ".jar"):
		problem = "does not end in .jar, so not every launcher would load it"
	case strings.HasPrefix(name, "."):
		problem = "starts with a dot, which would hide live code"
	default:
		return nil
	}
	return badName(name, problem)
}

// CheckPath refuses a path that has no place in a tree.
func CheckPath(treePath string) error {
	if treePath == AppJar || treePath == JavaOptions {
		return nil
	}
	parts := strings.Split(treePath, "/")
	switch {
	case len(parts) < 2 || !slices.Contains([]string{"lib/", nestedDir, ShippedDir}, parts[0]+"/"):
		return badName(treePath, "is neither app.jar nor below lib/")
	case len(parts) > maxPathDepth:
		return badName(treePath, "is nested too deeply")
	case treePath == Domain.Dir() || treePath == Biz.Dir():
		return badName(treePath, "must be a directory")
	}
	for _, part := range parts {
		if problem := nameProblem(part); problem != "" {
			return badName(treePath, problem)
		}
	}
	return nil
}

func nameProblem(name string) string {
	switch {
	case name == "" || name == "." || name == ".." || strings.ContainsAny(name, `/\`):
		return "is not a plain file name"
	case len(name) > maxNameBytes:
		return "is longer than 255 bytes"
	case !utf8.ValidString(name):
		return "is not UTF-8"
	case strings.ContainsFunc(name, text.IsControl):
		return "holds a control character"
	case strings.Contains(name, ","), strings.HasSuffix(name, "!"), strings.Contains(name, "${"):
		return "holds a comma, `${` or a final `!`, which the launcher reads as syntax"
	case name != strings.TrimSpace(name):
		return "starts or ends with a space"
	}
	return ""
}

func badName(name, problem string) error {
	return fault.New(codes.BadFileName, "%.300q %s", name, problem).
		WithHint("rename the file, for example to tax-1.2.jar")
}

// parentDirs lists the directories above a tree path, outermost first.
func parentDirs(treePath string) []string {
	dir := path.Dir(treePath)
	if dir == "." {
		return nil
	}
	return append(parentDirs(dir), dir)
}
