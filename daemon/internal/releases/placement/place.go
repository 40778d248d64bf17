// Package placement turns the files of one request into the change of a release that they stand for.
package placement

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"oodrel/daemon/api"
	"oodrel/internal/codes"
	"oodrel/internal/fault"
	"oodrel/loader"
	"oodrel/release"
)

// Item is one file, at the path that Place gave it.
type Item struct {
	Role api.Role
	release.File
}

// Place returns where a file would lie if it were new.
func Place(role api.Role, name string) (treePath string, err error) {
	switch {
	case !slices.Contains(api.Roles(), role):
		return "", api.BadRequest("a file is sent as one of %v, not as %.80q", api.Roles(), role)
	case role == api.RoleJavaOptions:
		return release.JavaOptions, nil
	case role == api.RoleFile:
		return release.ShippedDir + name, release.CheckPath(release.ShippedDir + name)
	case role == api.RoleBootJar:
		return "", api.BadRequest("a boot jar is stored in parts, and so cannot be named by its digest")
	case role == api.RoleBootJarPart && name != release.AppJar && !(release.File{Path: name}).Nested():
		return "", api.BadRequest("%.200q is no part of a boot jar", name)
	case role.IsTree() && !strings.Contains(name, "/"):
		// Which of these is the application jar is known only once the app is.
		return name, release.CheckName(name)
	case role.IsTree():
		return name, release.CheckPath(name)
	}
	return release.Layer(role).Dir() + "/" + name, release.CheckJarName(name)
}

// Sort makes an edit of the items. The findings name the files that it leaves out.
func Sort(items []Item, remove []string, home release.Home, open release.Opener) (edit release.Edit, ignored []fault.Finding, err error) {
	edit.Remove, edit.AppName = remove, path.Base(home.Jar)
	// A repeated request names by digest what the first one sent, and so in another order.
	slices.SortStableFunc(items, func(a, b Item) int { return strings.Compare(a.Path, b.Path) })
	items, ignored, err = LeaveOutByProducts(items, open)
	if err != nil {
		return edit, nil, err
	}
	sends := func(role api.Role) bool {
		return slices.ContainsFunc(items, func(item Item) bool { return item.Role == role })
	}
	edit.Whole, edit.NewPlatform, edit.BootJar = sends(api.RoleTree), sends(api.RolePlatformTree), sends(api.RoleBootJarPart)
	inTree := applicationIn(items, home)
	for _, item := range items {
		if (item.Role.IsTree() && item.Path == inTree) || (item.Role == api.RolePlatform && item.Name() == edit.AppName) {
			item.Path = release.AppJar
		}
		finding := fault.Finding{Code: codes.FileIgnored, Severity: fault.SeverityWarning, Path: item.Path}
		switch {
		case item.Role == api.RoleFile:
			item.Path, err = shippedPath(item.Path, home.Shipped)
			edit.Shipped = append(edit.Shipped, item.File)
		case item.Role == api.RoleJavaOptions:
			edit.Shipped = append(edit.Shipped, item.File)
		case edit.Whole && item.Role != api.RoleTree, edit.BootJar && edit.NewPlatform:
			err = api.BadRequest("a whole tree and single jars cannot be mixed").WithHint("put the jar into the tree, or send it in a second release")
		case item.Path != release.AppJar && !item.Shipped() && !strings.Contains(item.Path, "/"):
			finding.Message = item.Path + " is neither " + edit.AppName + " nor below lib/, so it is not part of the release"
			finding.Hint = "if it is the application jar, set `jar` in the configuration"
			ignored = append(ignored, finding)
		case item.Role == api.RolePlatformTree && item.Layer() != release.Platform:
			finding.Message, finding.Hint = item.Path+" is no part of a platform, so it is left out", "send it with --domain or --biz if it is wanted"
			ignored = append(ignored, finding)
		case item.Role.IsTree():
			edit.Tree = append(edit.Tree, item.File)
		default:
			edit.Put = append(edit.Put, item.File)
		}
		if err != nil {
			return edit, nil, err
		}
	}
	return edit, ignored, nil
}

// applicationIn names the application jar of a tree: the configured one, else the only other version of it in its place.
func applicationIn(items []Item, home release.Home) string {
	place := cmp.Or(home.JarInLib(), path.Base(home.Jar))
	configured := loader.NameIdentity(place)
	var versions []string
	for _, item := range items {
		named := loader.NameIdentity(item.Path)
		if path.Dir(item.Path) == path.Dir(place) && named.Same(configured) && named.Variant(item.Path) == configured.Variant(place) {
			versions = append(versions, item.Path)
		}
	}
	if len(versions) == 1 {
		return versions[0]
	}
	return place
}
