package workbench

import (
	"bytes"
	"cmp"
	"embed"
	"slices"
	"strings"
	"text/template"

	"oodrel/daemon/api"
	"oodrel/daemon/config"
	"oodrel/daemon/internal/auth"
	"oodrel/daemon/internal/builds"
	"oodrel/daemon/internal/builds/guardrail"
	"oodrel/internal/lazy"
	"oodrel/loader"
	"oodrel/release"
	"oodrel/sandbox/files"
)

//go:embed scaffold
var templates embed.FS

var (
	coordinates = lazy.Regexp(`^([A-Za-z][\w.-]{0,99}):([A-Za-z][A-Za-z0-9]{0,39}(?:[-_.][A-Za-z0-9]{1,40}){0,4})$`)
	packageName = lazy.Regexp(`^[A-Za-z_]\w{0,99}(\.[A-Za-z_]\w{0,99}){0,9}$`)
	keywords    = strings.Fields(`abstract assert boolean break byte case catch char class const continue default do double else enum extends false final
		finally float for goto if implements import instanceof int interface long native new null package private protected public return short static
		strictfp super switch synchronized this throw throws transient true try void volatile while`)
)

// module is what the templates take.
type module struct {
	Group, Artifact, Package, Class, Route, ReleaseJar string
	Java                                               int
}

// planModule changes nothing, so that a refusal leaves no directory behind.
func (b *Bench) planModule(caller auth.Caller, in api.CreateInput) (m module, err error) {
	parts := coordinates().FindStringSubmatch(in.Artifact)
	if parts == nil {
		return m, api.BadRequest("%.80q is no GROUP:ARTIFACT", in.Artifact).WithHint("write --artifact like com.acme:rebates")
	}
	m = module{Group: parts[1], Artifact: parts[2], ReleaseJar: builds.ReleaseJar}
	active, err := b.releases.Active(caller, in.App)
	if err != nil {
		return m, err
	}
	if taken := guardrail.Counterpart(active.Files, release.File{Identity: loader.Identity{Group: m.Group, Artifact: m.Artifact}}); taken != nil {
		return m, api.BadRequest("%s is in service already, as %s", in.Artifact, taken.Path).WithHint("take another name")
	}
	scanned, java, err := b.releases.Scanned(caller, in.App)
	if err != nil {
		return m, err
	}
	if scanned == "" && in.Package == "" {
		return m, api.BadRequest("no package is known that %s scans for components", active.App).WithHint("name one with --package")
	}
	var name string
	for _, word := range strings.FieldsFunc(m.Artifact, func(r rune) bool { return strings.ContainsRune("-_.", r) }) {
		name += strings.ToUpper(word[:1]) + word[1:]
	}
	m.Package, m.Class, m.Java = cmp.Or(in.Package, scanned+"."+strings.ToLower(name)), name+"Controller", max(java, 8)
	m.Route = "/" + active.App + "/" + m.Artifact
	isKeyword := func(word string) bool { return slices.Contains(keywords, word) }
	if !packageName().MatchString(m.Package) || slices.ContainsFunc(strings.Split(m.Package, "."), isKeyword) {
		return m, api.BadRequest("%.200q cannot be a Java package", m.Package).WithHint("name one with --package")
	}
	return m, nil
}

func (b *Bench) writeModule(caller auth.Caller, dir string, m module) error {
	parsed, err := template.ParseFS(templates, "scaffold/*")
	if err != nil {
		return err
	}
	class := "/java/" + strings.ReplaceAll(m.Package, ".", "/") + "/" + m.Class
	paths := map[string]string{
		"pom.xml.tmpl": "pom.xml", "project.tmpl": config.ProjectFile, "ignore.tmpl": ".gitignore",
		"Controller.java.tmpl": "src/main" + class + ".java", "Test.java.tmpl": "src/test" + class + "Test.java",
	}
	return b.editIn(caller, dir, func(e *editing) error {
		for name, path := range paths {
			var text bytes.Buffer
			err := parsed.ExecuteTemplate(&text, name, m)
			content, err := contentOf(path, text.Bytes(), err)
			if err != nil {
				return err
			}
			if _, err := e.apply(unjudged(path, files.Content{}, content)); err != nil {
				return err
			}
		}
		return nil
	})
}
