package placement

import (
	"slices"
	"strings"

	"oodrel/daemon/api"
	"oodrel/internal/codes"
	"oodrel/internal/fault"
	"oodrel/release"
)

// OriginalPrefix marks the jar that Maven's shade plugin started from.
const OriginalPrefix = "original-"

// neverRun are the classifiers of what a build leaves for people and for other builds.
var neverRun = []string{"sources", "javadoc", "tests", "test-sources", "test-javadoc", "test-fixtures", "groovydoc", "scaladoc"}

// LeaveOutByProducts takes out what `target/*.jar` or `build/libs/*.jar` matches besides the jars that are meant.
func LeaveOutByProducts(items []Item, open release.Opener) (kept []Item, ignored []fault.Finding, err error) {
	for _, item := range items {
		why, err := whyByProduct(item, items, open)
		if err != nil {
			return nil, nil, err
		}
		if why == "" {
			kept = append(kept, item)
		} else {
			ignored = append(ignored, fault.Finding{
				Code: codes.FileIgnored, Severity: fault.SeverityInfo, Path: item.Path, Message: item.Name() + " is left out: " + why,
			})
		}
	}
	if len(kept) == 0 && len(ignored) > 0 {
		return nil, nil, fault.New(codes.NoCode, "%s", ignored[0].Message).WithHint("send the compiled jar, which has no such classifier")
	}
	return kept, ignored, nil
}

// whyByProduct returns "" for a jar that is meant.
func whyByProduct(item Item, all []Item, open release.Opener) (string, error) {
	if !item.Role.IsLayer() {
		return "", nil
	}
	// Two jars whose pom.properties differ are not of one build, however they are named.
	sibling := func(name string) (Item, bool) {
		i := slices.IndexFunc(all, func(other Item) bool {
			return other.Role == item.Role && other.Name() == name && (item.Group == "" || other.Group == "" || item.Same(other.Identity))
		})
		if i < 0 || name == item.Name() {
			return Item{}, false
		}
		return all[i], true
	}
	stem := strings.TrimSuffix(item.Name(), ".jar")
	for _, classifier := range neverRun {
		_, besideMain := sibling(strings.TrimSuffix(stem, "-"+classifier) + ".jar")
		if besideMain || item.Variant(item.Name()) == classifier {
			return "it holds " + classifier + ", which an application does not run", nil
		}
	}
	if shaded, found := sibling(strings.TrimPrefix(item.Name(), OriginalPrefix)); found {
		return shaded.Name() + " was made from it", nil
	}
	if main, found := sibling(strings.TrimSuffix(stem, "-plain") + ".jar"); found {
		plainWins, err := needsPlain(main, open)
		if err != nil || plainWins {
			return "", err
		}
		return main.Name() + " has the same code", nil
	}
	if plain, found := sibling(stem + "-plain.jar"); found {
		plainWins, err := needsPlain(item, open)
		if err != nil || !plainWins {
			return "", err
		}
		return "it is an executable jar, whose classes no launcher finds in lib/, and " + plain.Name() + " has the same code", nil
	}
	return "", nil
}

// needsPlain chooses between the two jars that Gradle builds with Spring Boot's plugin.
func needsPlain(main Item, open release.Opener) (bool, error) {
	contents, err := open.Contents(main.File)
	return contents.StartClass != "" && main.Role != api.RolePlatform, err
}
