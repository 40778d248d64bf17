package agent

import (
	"os"
	"os/user"
	"path/filepath"
	"strconv"

	"oodrel/internal/disk"
)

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
