package doctor

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"

	"oodrel/internal/codes"
	"oodrel/internal/disk"
	"oodrel/internal/fault"
	"oodrel/release"
)

func (p Subject) permissions() Result {
	result := Result{Name: "permissions", Detail: "home, state and tokens"}
	home, state := p.App.Home, p.Config.StateDir
	if err := unix.Access(home, unix.W_OK|unix.X_OK); err != nil {
		result.add(fault.SeverityError, codes.HomeUnusable, home, "make it, or run oodrel as root or as its owner", "oodrel cannot put its links into %s: %v",
			home, err)
	}
	for _, dir := range []string{home, p.Trees} {
		if barrier := p.barrier(dir); barrier != "" {
			result.add(fault.SeverityError, codes.NotTraversable, barrier, "run `chmod o+x "+barrier+"`, unless an ACL grants it",
				"%s cannot pass through %s to reach %s", p.App.User(), barrier, dir)
		}
	}
	exposed := func(path string, bits fs.FileMode, severity fault.Severity, code, danger, chmod string) {
		if info, err := os.Stat(path); err == nil && info.Mode()&bits != 0 {
			result.add(severity, code, path, "run `chmod "+chmod+" "+path+"`", "%s has mode %o, so %s", path, info.Mode().Perm(), danger)
		}
	}
	exposed(state, 0o022, fault.SeverityError, codes.StateExposed, "others can replace releases", "go-w")
	for _, private := range []string{state + "/objects", release.RunDir(state)} {
		exposed(private, 0o077, fault.SeverityError, codes.StateExposed, "others can reach what is private", "700")
	}
	for _, token := range p.Config.Tokens {
		exposed(token.SecretFile, 0o007, fault.SeverityWarning, codes.TokenExposed, "every user can act as "+token.Name, "o=")
	}
	if os.Geteuid() == 0 && p.App.User() != "" && p.Account.User == nil {
		result.add(fault.SeverityWarning, codes.RunsAsRoot, "", "give the application an account of its own", "every jar that is released runs as root")
	}
	return result
}

// barrier returns the first directory on the way to dir that the application's user may not enter.
func (p Subject) barrier(dir string) (barrier string) {
	user := p.Account.User
	if user == nil {
		return ""
	}
	for dir = filepath.Clean(dir); dir != "/"; dir = filepath.Dir(dir) {
		info, err := os.Stat(dir)
		if err != nil {
			continue // oodrel makes it, with the right mode
		}
		enter := fs.FileMode(0o001)
		if uid, gid := disk.Owner(info); uid == user.UID {
			enter = 0o100
		} else if gid == user.GID || slices.Contains(user.Groups, gid) {
			enter = 0o010
		}
		if info.Mode()&enter == 0 {
			barrier = dir
		}
	}
	return barrier
}
