package doctor

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"golang.org/x/sys/unix"

	"oodrel/internal/codes"
	"oodrel/internal/fault"
)

const selinuxDir = "/sys/fs/selinux"

// labels warns if the releases are labelled otherwise than the home directory. A policy that lets
// the application read its home need not let it read the state directory, where its jars now are.
func labels(selinux, home, state, trees string, pid int) Result {
	result := Result{Name: "selinux", Detail: "not enabled"}
	enforce, err := os.ReadFile(selinux + "/enforce")
	if errors.Is(err, fs.ErrNotExist) {
		return result
	}
	labelled := trees
	if _, statErr := os.Stat(trees); statErr != nil {
		labelled = state // whose label the trees will inherit
	}
	homeType, homeErr := fileType(home)
	treeType, treeErr := fileType(labelled)
	if err := errors.Join(err, homeErr, treeErr); err != nil {
		result.Detail = "enabled"
		result.failed(fault.New(codes.SELinuxUnreadable, "the SELinux labels cannot be read: %w", err).WithHint("compare them with `ls -dZ %s %s`", home, labelled))
		return result
	}
	mode, severity := "permissive", fault.SeverityInfo
	if strings.TrimSpace(string(enforce)) == "1" {
		mode, severity = "enforcing", fault.SeverityWarning
	}
	result.Detail = fmt.Sprintf("%s; the home is %s, the releases are %s", mode, homeType, treeType)
	context, _ := os.ReadFile(fmt.Sprintf("/proc/%d/attr/current", pid)) // with no JVM, assume that it is confined
	if homeType != treeType && !strings.HasPrefix(typeOf(string(context)), "unconfined") {
		hint := fmt.Sprintf("run `semanage fcontext -a -t %s '%s(/.*)?' && restorecon -R %s`", homeType, strings.TrimSuffix(trees, "/"), state)
		result.add(severity, codes.SELinuxLabel, labelled, hint, "%s is labelled %s and %s is %s, so a confined JVM may not read its jars",
			labelled, treeType, home, homeType)
	}
	return result
}

func fileType(path string) (string, error) {
	context := make([]byte, 1024)
	size, err := unix.Getxattr(path, "security.selinux", context)
	if err != nil {
		return "", &fs.PathError{Op: "getxattr", Path: path, Err: err}
	}
	return typeOf(string(context[:size])), nil
}

// typeOf takes the type out of user:role:type:level.
func typeOf(context string) string {
	if parts := strings.Split(strings.TrimRight(context, "\x00\n"), ":"); len(parts) > 2 {
		return parts[2]
	}
	return ""
}
