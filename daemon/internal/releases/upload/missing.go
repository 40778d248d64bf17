package upload

import (
	"slices"

	"oodrel/daemon/api"
	"oodrel/daemon/internal/apps"
	"oodrel/daemon/internal/auth"
	"oodrel/release"
)

// Missing tells a client which files it must send.
func Missing(set *apps.Set, caller auth.Caller, in api.MissingInput) (api.MissingOutput, error) {
	if limit := set.Config.Limits.Files; len(in.SHA256) > limit {
		return api.MissingOutput{}, tooManyFiles(limit)
	}
	if limit := set.Config.Limits.Upload; in.Largest > int64(limit) {
		return api.MissingOutput{}, TooLarge(limit)
	}
	missing, err := set.Store.Lacking(in.SHA256)
	if err != nil {
		return api.MissingOutput{}, err
	}
	hidden, err := hiddenFrom(set, caller, true)
	for _, sum := range in.SHA256 {
		if err == nil && hidden(sum) && !slices.Contains(missing, sum) {
			missing = append(missing, sum)
		}
	}
	return api.MissingOutput{Missing: missing}, err
}

// hiddenFrom tells the objects that only other apps have. A token for some apps can neither find nor use those.
func hiddenFrom(set *apps.Set, caller auth.Caller, needed bool) (func(sum string) bool, error) {
	if caller.SeesAllApps() || !needed {
		return func(string) bool { return false }, nil
	}
	own := map[string]bool{}
	for _, app := range set.Visible(caller) {
		releases, err := app.Releases()
		if err != nil {
			return nil, err
		}
		for _, info := range slices.DeleteFunc(releases, func(info release.Info) bool { return info.State == release.Pruned }) {
			manifest, _ := app.Manifest(info) // the files of a damaged one are sent again
			for _, file := range manifest {
				own[file.SHA256] = true
			}
		}
	}
	return func(sum string) bool { return !own[sum] }, nil
}
