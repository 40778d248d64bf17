package reloadable

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"oodrel/internal/lazy"
	"oodrel/loader"
	"oodrel/release"
)

// stayingClasses lists the classes that a new boot jar has as the old one had them. They count as part of the platform does.
func stayingClasses(leaving, coming []release.File, open release.Opener) (map[string]bool, error) {
	before, err := classContents(leaving, open)
	after, afterErr := classContents(coming, open)
	staying := map[string]bool{}
	for name, content := range before {
		staying[name] = after[name] == content
	}
	return staying, cmp.Or(err, afterErr)
}

func classContents(files []release.File, open release.Opener) (map[string]string, error) {
	s := &shelf{open: open}
	defer s.close()
	contents := map[string]string{}
	for _, file := range files {
		if file.Layer() != release.Platform {
			continue
		}
		jars, err := s.read(file)
		if err != nil {
			return nil, err
		}
		for _, j := range jars {
			for name, members := range j.classes {
				for _, member := range members {
					contents[name] += member.Content()
				}
			}
		}
	}
	return contents, nil
}

func (j *jar) without(classes map[string]bool) *jar {
	rest := *j
	rest.classes = maps.Clone(j.classes)
	maps.DeleteFunc(rest.classes, func(name string, _ []loader.Member) bool { return classes[name] })
	return &rest
}

var (
	// readAtLaunch matches the entries of a boot jar that the JVM or the launcher reads, and no generation.
	readAtLaunch = lazy.Regexp(`^(BOOT-INF/classes/)?loader\.properties$|^META-INF/services/.|^BOOT-INF/lib/.`)

	launchAttributes = []string{
		"main-class", "start-class", "class-path", "add-exports", "add-opens", "enable-native-access", "launcher-agent-class", "multi-release",
		"loader-path", "loader-home", "loader-args",
	}
)

// whyOtherLaunch reports two boot jars that differ in what is read before the application's main method.
func whyOtherLaunch(from, to release.Manifest, open release.Opener) string {
	if from.BootJar() == to.BootJar() {
		return ""
	}
	before, err := launchOf(from, open)
	after, afterErr := launchOf(to, open)
	if err = cmp.Or(err, afterErr); err != nil {
		return err.Error()
	}
	for _, name := range slices.Concat(slices.Sorted(maps.Keys(before)), slices.Sorted(maps.Keys(after))) {
		if before[name] != after[name] {
			return fmt.Sprintf("%.200s changes, which is read once for a JVM", name)
		}
	}
	return ""
}

func launchOf(files release.Manifest, open release.Opener) (map[string]string, error) {
	app := files.Named(release.AppJar)[0]
	file, err := open(app)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	archive, err := loader.OpenArchive(file, app.Size)
	if err != nil {
		return nil, err
	}
	launch := map[string]string{}
	err = archive.Each(func(raw []byte, member loader.Member) {
		switch name := string(raw); {
		case name == "META-INF/MANIFEST.MF":
			attributes, _ := archive.Attributes(member, launchAttributes...) // it has been read for the split
			launch["how the manifest starts it"] = fmt.Sprint(attributes)
		case readAtLaunch().MatchString(name), strings.HasSuffix(name, ".class") && !strings.HasPrefix(name, appClasses):
			launch[name] = member.Content()
		}
	})
	recipe, recipeErr := archive.Recipe()
	for _, library := range recipe.Libraries {
		if !library.Own { // the shared libraries keep the order that they began with
			launch["the order of the libraries"] += library.Name + "/"
		}
	}
	return launch, cmp.Or(err, recipeErr)
}
