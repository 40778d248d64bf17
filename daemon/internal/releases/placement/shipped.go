package placement

import (
	"path"
	"slices"
	"strings"

	"oodrel/internal/codes"
	"oodrel/internal/fault"
	"oodrel/release"
)

// shippedPath finds the one of the host's shipped files that is meant: by its path, by the end of the sender's, or by its name.
func shippedPath(sent string, shipped []string) (string, error) {
	name := strings.TrimPrefix(sent, release.ShippedDir)
	for _, fits := range []func(string) bool{
		func(known string) bool { return known == name },
		func(known string) bool { return strings.HasSuffix(name, "/"+known) },
		func(known string) bool { return path.Base(known) == path.Base(name) },
	} {
		found := slices.DeleteFunc(slices.Clone(shipped), func(known string) bool { return !fits(known) })
		if len(found) == 1 {
			return release.ShippedDir + found[0], nil
		}
		if len(found) > 1 {
			return "", fault.New(codes.NotShipped, "%s could be any of %s", name, strings.Join(found, ", ")).WithHint("write --file PATH=FILE")
		}
	}
	return "", fault.New(codes.NotShipped, "%s is not among the app's shipped_files %v", name, shipped).
		WithHint("add its path in the home to that key on the host; if it has another name there, write --file PATH=FILE")
}
