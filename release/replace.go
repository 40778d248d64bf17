package release

import (
	"path"
	"slices"
	"strings"

	"oodrel/internal/codes"
	"oodrel/internal/fault"
	"oodrel/loader"
)

// replacing decides which jars of a release the jars of one request supersede.
type replacing struct {
	Edit
	open Opener
}

// replacedBy finds the files that jar supersedes. Several versions of its artifact all go.
func (r replacing) replacedBy(jar File, kept Manifest) ([]File, error) {
	if jar.Path == AppJar {
		return kept.where(func(f File) bool { return f.Path == AppJar }), nil
	}
	old, err := kept.where(jar.sameVariant), error(nil)
	if len(old) == 0 {
		old, err = r.underOtherSuffix(jar, kept)
	}
	if len(old) == 0 && err == nil {
		old, err = r.application(jar, kept)
	}
	if err != nil {
		return nil, err
	}
	for _, file := range old {
		if borrowedIdentity(jar, file) {
			return nil, fault.New(codes.AmbiguousJar, "%s and %s both say that they are %s, and neither is named so", jar.Name(), file.Path, jar.Identity).
				WithHint("if one replaces the other, add --remove %s; if both merely bundle %s, leave its pom.properties out", file.Path, jar.Artifact)
		}
		if file.Layer() != jar.Layer() && file.BootJar != "" {
			return nil, fault.New(codes.WrongLayer, "%s was sent as a %s jar, but is the application", jar.Name(), jar.Layer()).WithHint("send it with --boot-jar")
		}
		if file.Layer() != jar.Layer() {
			return nil, fault.New(codes.WrongLayer, "%s was sent as a %s jar, but %s is in the %s layer as %s",
				jar.Name(), jar.Layer(), jar.Identity, file.Layer(), file.Path).
				WithHint("send it with --%s, or move it by adding --remove %s", file.Layer(), file.Path)
		}
	}
	return old, nil
}

// underOtherSuffix goes by the entries, since a name cannot say whether its suffix marks another
// part of the artifact (-linux-x86_64, -client) or the same code once more (-hotfix, -all).
func (r replacing) underOtherSuffix(jar File, kept Manifest) (old []File, err error) {
	others := kept.where(func(f File) bool { return jar.sameArtifact(f) && !slices.ContainsFunc(r.Put, f.sameVariant) })
	if len(others) == 0 {
		return nil, nil
	}
	sent, err := r.open.Contents(jar)
	if err != nil {
		return nil, err
	}
	for _, other := range others {
		held, err := r.open.Contents(other)
		if err != nil {
			return nil, err
		}
		switch found, all := held.foundIn(sent); {
		case 2*found > all && !areClassifiers(jar, other, held):
			old = append(old, other)
		case found > 0, other.Path == AppJar:
			return nil, ambiguous(jar, []File{other})
		}
	}
	if len(old) > 1 {
		return nil, ambiguous(jar, old)
	}
	return old, nil
}

// areClassifiers suspects the natives of two platforms, which may well have the same file names.
func areClassifiers(jar, other File, held Contents) bool {
	return !held.HasCode() && jar.Variant(jar.Name()) != "" && other.Variant(other.Name()) != ""
}

func ambiguous(jar File, candidates []File) error {
	return fault.New(codes.AmbiguousJar, "%s may or may not be meant to replace %s", jar.Name(), pathList(candidates)).
		WithHint("name the ones that must go with --remove, and send the ones that stay along with it")
}

// application recognises a new version of an application jar that has no pom.properties. Its name in
// a tree says nothing, so the configured name counts, and the class that it starts.
func (r replacing) application(jar File, kept Manifest) ([]File, error) {
	app, found := kept.at(AppJar)
	if !found || app.Group != "" {
		return nil, nil
	}
	if named := loader.NameIdentity(r.AppName); jar.Same(named) && jar.Variant(jar.Name()) == named.Variant(r.AppName) {
		return []File{app}, nil
	}
	if jar.Layer() != Platform {
		return nil, nil
	}
	sent, err := r.open.Contents(jar)
	if err != nil || sent.StartClass == "" {
		return nil, err
	}
	held, err := r.open.Contents(app)
	if err != nil || held.StartClass != sent.StartClass {
		return nil, err
	}
	return []File{app}, nil
}

// checkKeepsCode refuses to put a jar without classes, such as sources under any name, in the place of one with them.
func (r replacing) checkKeepsCode(jar File, old []File) error {
	old = slices.DeleteFunc(slices.Clone(old), func(f File) bool { return f.SHA256 == jar.SHA256 })
	if len(old) == 0 {
		return nil
	}
	sent, err := r.open.Contents(jar)
	if err != nil || sent.HasCode() {
		return err
	}
	for _, file := range old {
		held, err := r.open.Contents(file)
		if err != nil {
			return fault.New(codes.ObjectDamaged, "%w", err).WithHint("run `oodrel verify --repair`, or add --remove %s", file.Path)
		}
		if held.HasCode() {
			return fault.New(codes.NoCode, "%s has no class, and would replace the code in %s", jar.Name(), file.Path).
				WithHint("send the compiled jar; if the code is meant to go, add --remove %s", file.Path)
		}
	}
	return nil
}

// checkSentOnce refuses two jars of one request that are the same code, unless the release has them both.
func (r replacing) checkSentOnce(jar, earlier File, base Manifest) error {
	twins := jar.sameVariant(earlier)
	known := slices.ContainsFunc(base, jar.sameVariant) && slices.ContainsFunc(base, earlier.sameVariant)
	if !twins && !known && jar.sameArtifact(earlier) {
		one, err := r.open.Contents(jar)
		if err != nil {
			return err
		}
		other, err := r.open.Contents(earlier)
		if err != nil {
			return err
		}
		found, all := one.foundIn(other)
		twins = one.HasCode() && found > 0 && found == min(all, len(other.classes))
	}
	if twins {
		return fault.New(codes.DuplicateJar, "%s and %s are both %s", earlier.Path, jar.Path, jar.Identity).
			WithHint("send one version of each jar")
	}
	return nil
}

// borrowedIdentity suspects two different jars that each bundle the same library, and have only its
// pom.properties. Taking them for versions of each other would make one team's jar vanish.
func borrowedIdentity(jar, old File) bool {
	named, oldNamed := loader.NameIdentity(jar.Name()).Artifact, loader.NameIdentity(old.Name()).Artifact
	return old.Path != AppJar && named != oldNamed && !strings.HasPrefix(named, jar.Artifact) && !strings.HasPrefix(oldNamed, jar.Artifact)
}

// placeOf keeps a jar in the directory of the one it replaces, and so near its rank on the class path.
func placeOf(jar, old File) string {
	if old.Path == AppJar {
		return AppJar
	}
	return path.Join(path.Dir(old.Path), jar.Name())
}
