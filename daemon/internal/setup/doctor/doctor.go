// Package doctor looks for what would make a release fail on this host, before one does.
package doctor

import (
	"fmt"
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
	"slices"

	"github.com/dustin/go-humanize"

	"oodrel/daemon/config"
	"oodrel/daemon/internal/jvm"
	"oodrel/internal/codes"
	"oodrel/internal/disk"
	"oodrel/internal/fault"
	"oodrel/release"
)

// Subject is one application on this host.
type Subject struct {
	Config  *config.Config
	App     *config.App
	Account jvm.Account
	Runner  jvm.Runner
	// Trees is the directory of its releases, which may not exist yet.
	Trees string
	// Tree is the active release's, or "" if the home directory holds real files.
	Tree string
}

// Result is what one check saw.
type Result struct {
	Name, Detail string
	Findings     []fault.Finding
}

func (r *Result) add(severity fault.Severity, code, path, hint, format string, args ...any) {
	r.Findings = append(r.Findings, fault.Finding{Code: code, Severity: severity, Path: path, Message: fmt.Sprintf(format, args...), Hint: hint})
}

// failed reports a check that could not be made, or the refusal that an activation would meet.
func (r *Result) failed(err error) {
	cause := fault.From(err)
	r.add(fault.SeverityError, cause.Code, "", cause.Hint, "%s", cause.Message)
}

// Examine runs every check. It changes nothing but the runtime's jar, which must be there before it is advised.
func Examine(p Subject) []Result {
	running, err := p.Runner.Find()
	start := p.start(running)
	if err != nil {
		start.failed(err)
	}
	results := []Result{p.host(), p.permissions(), p.space(), p.jdk(running.PID), labels(selinuxDir, p.App.Home, p.Config.StateDir, p.Trees, running.PID), start}
	results = append(results, p.runtime(running))
	if len(p.App.Approvals) > 0 {
		results = append(results, p.approvers())
	}
	return results
}

func (p Subject) approvers() Result {
	result := Result{Name: "approvers", Detail: "each is a token with the scope approve, or a login"}
	for _, rule := range p.App.Approvals {
		for _, name := range slices.Concat(rule.Approvers, rule.EscalateTo) {
			mayApprove := func(token config.Token) bool {
				return token.Name == name && slices.Contains(token.Scopes, config.Approve)
			}
			if _, err := user.Lookup(name); err != nil && !slices.ContainsFunc(p.Config.Tokens, mayApprove) {
				result.add(fault.SeverityWarning, codes.UnknownApprover, p.Config.Path, "correct the name, or run `oodrel token create "+name+" --scopes read,approve`",
					"the approver %s is neither a token with the scope approve nor in /etc/passwd", name)
			}
		}
	}
	return result
}

func (p Subject) start(running jvm.Process) Result {
	result := Result{Name: "start", Detail: "commands and ports"}
	if p.App.Run == nil && p.App.Service == nil {
		result.Detail = "oodrel neither starts nor stops it"
		return result
	}
	// Adoption takes charge of the JVM that runs now.
	running.Foreign = running.Foreign && p.Tree != ""
	for _, err := range []error{p.Runner.Check(running), jvm.Hooks{App: p.App, Account: p.Account}.Check()} {
		if err != nil && !fault.Is(err, codes.NoJava) { // the JDK's check says that
			result.failed(err)
		}
	}
	return result
}

// files returns the application jar and lib/ as they are now.
func (p Subject) files() (jar, lib string) {
	if p.Tree != "" {
		return p.Tree + "/" + release.AppJar, p.Tree + "/lib"
	}
	return filepath.Join(p.App.Home, p.App.Jar), filepath.Join(p.App.Home, p.App.Layout().Lib)
}

// minimumSpace is room for a business jar, its journal records and a log.
const minimumSpace = 16 << 20

func (p Subject) space() Result {
	result := Result{Name: "space"}
	free, err := disk.FreeSpace(p.Config.StateDir)
	if err != nil {
		result.failed(err)
		return result
	}
	var size uint64
	jar, lib := p.files()
	for _, root := range []string{jar, lib} {
		// What cannot be read is left to the check of permissions.
		_ = filepath.WalkDir(root, func(path string, _ fs.DirEntry, _ error) error {
			if info, err := os.Lstat(path); err == nil && info.Mode().IsRegular() {
				size += uint64(info.Size())
			}
			return nil
		})
	}
	// A new file is stored twice: as an object, and in its tree.
	result.Detail = fmt.Sprintf("%s free in %s; a whole new release takes %s", humanize.IBytes(free.Bytes), p.Config.StateDir, humanize.IBytes(2*size))
	const hint = "run `oodrel prune`, lower `keep` or log.max_size, or make the file system larger"
	switch {
	case free.Bytes < minimumSpace || free.FewInodes:
		result.add(fault.SeverityError, codes.DiskFull, p.Config.StateDir, hint, "%s is out of space or inodes", p.Config.StateDir)
	case free.Bytes < 2*size+minimumSpace:
		result.add(fault.SeverityWarning, codes.DiskLow, p.Config.StateDir, hint, "%s has no room for a whole new release", p.Config.StateDir)
	}
	return result
}
