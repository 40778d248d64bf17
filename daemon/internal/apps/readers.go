package apps

import (
	"os"
	"os/user"
	"path/filepath"
	"strconv"

	"oodrel/daemon/config"
	"oodrel/daemon/internal/jvm"
	"oodrel/internal/disk"
)

// readersOf returns the group that may read an app's releases, or nil.
func readersOf(cfg *config.App, account jvm.Account) *int {
	switch {
	case account.User != nil:
		return &account.User.GID
	case cfg.Run != nil || cfg.User() != "": // the JVM is oodrel's own user's
		return new(os.Getegid())
	}
	return guardingGroup(cfg.Home)
}

// guardingGroup is for an app whose user is not configured. If its home is closed to others, its
// releases are for the group of whoever may enter. It returns nil where that cannot be told.
func guardingGroup(home string) *int {
	for dir := home; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		info, err := os.Stat(dir)
		if err != nil || info.Mode()&0o001 != 0 {
			continue
		}
		uid, gid := disk.Owner(info)
		owner, err := user.LookupId(strconv.Itoa(uid))
		if err == nil && owner.Gid == strconv.Itoa(gid) && (os.Geteuid() == 0 || os.Getegid() == gid) {
			return &gid
		}
	}
	return nil
}
