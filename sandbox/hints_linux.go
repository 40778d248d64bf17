package sandbox

import (
	"errors"

	"oodrel/internal/codes"
	"oodrel/internal/fault"
)

const (
	hintNamespaces = "allow user namespaces: `sysctl -w user.max_user_namespaces=15000`, and on older Debian " +
		"`sysctl -w kernel.unprivileged_userns_clone=1`; under systemd, unset RestrictNamespaces=; " +
		"in a container, use a seccomp profile that allows them"
	hintAppArmor = "a security module denies privileges inside user namespaces: copy the AppArmor profile " +
		"/usr/share/oodrel/apparmor/oodrel (in a clone, packaging/apparmor/oodrel) to /etc/apparmor.d/, check that it names " +
		"this binary, load it with `apparmor_parser -r /etc/apparmor.d/oodrel`, and restart the daemon"
	hintProc = "a new /proc needs one of which nothing is hidden: under systemd, unset ProtectKernelTunables=, " +
		"ProtectKernelLogs= and ProcSubset=; in Docker, pass `--security-opt systempaths=unconfined`"
	hintSeccomp = "use a kernel with CONFIG_SECCOMP_FILTER, on amd64 or arm64"
	hintIDMap   = "use Linux 5.12 or later and a file system such as ext4 or XFS, or `chown -R %d %s`"
	hintPaths   = "check that the workspace, the JDK, Maven and the state directory exist and that oodrel can reach them"
	hintUID     = "give builds a uid other than 0 that is valid on this host"
	hintRetry   = "look for a shortage of memory, processes or open files, then run `oodrel sandbox status`"
)

func unavailable(hint, format string, args ...any) *fault.Error {
	return fault.New(codes.SandboxUnavailable, "no sandbox can be made: "+format, args...).WithHint("%s", hint)
}

// asUnavailable leaves an error alone that has its hint already.
func asUnavailable(err error) *fault.Error {
	if known, ok := errors.AsType[*fault.Error](err); ok {
		return known
	}
	return unavailable(hintRetry, "%w", err)
}
