package sandbox

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"time"

	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"

	"oodrel/internal/fault"
)

const (
	trialTimeout = 20 * time.Second
	hintReport   = "do not build untrusted code on this host; report this, with the output of `uname -a`"
)

type trial struct {
	uid      int
	walls    []Wall
	findings []fault.Finding
}

// Trial runs real sandboxes and checks each wall from inside. It tries the limits with small ones
// of its own. If no sandbox starts, the one finding says why.
func Trial(uid int, limits Limits) ([]Wall, []fault.Finding) {
	t := &trial{uid: uid, findings: []fault.Finding{}}
	if err := t.tryWalls(limits); err != nil {
		failure := asUnavailable(err)
		t.walls = nil
		for _, name := range []string{"namespaces", "root", "seccomp", "landlock", "uid", limitMemory, limitProcesses} {
			t.walls = append(t.walls, Wall{Name: name, Detail: "no sandbox starts"})
		}
		return t.walls, []fault.Finding{{Code: failure.Code, Severity: fault.SeverityError, Message: failure.Message, Hint: failure.Hint}}
	}
	t.tryLimit(limitMemory, modeEat, Limits{Memory: trialMemory}, limits.Memory>>20, "MiB")
	t.tryLimit(limitProcesses, modeFork, Limits{Processes: trialTasks}, int64(limits.Processes), "processes and threads")
	return t.walls, t.findings
}

func (t *trial) tryWalls(limits Limits) error {
	dir, err := os.MkdirTemp("", "oodrel-trial-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir) //nolint:errcheck // a few empty files
	canary, work := filepath.Join(dir, "canary"), filepath.Join(dir, "workspace")
	if err := errors.Join(os.WriteFile(canary, nil, 0o644), os.Mkdir(work, 0o700)); err != nil {
		return err
	}
	w, err := OpenWorkspace([]string{work}, work)
	if err != nil {
		return err
	}
	defer w.Close()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	defer listener.Close()

	var out, problems bytes.Buffer
	spec := Spec{Workspace: w, Writable: true, Limits: limits, Stdout: &out, Stderr: &problems}
	args := []string{modeProbe, canary, listener.Addr().String()}
	box, mapErr := t.run(spec, args...)
	err = mapErr
	if err != nil && isRoot() {
		// It may be only the id-mapping that failed.
		spec.Workspace = nil
		box, err = t.run(spec, args...)
	}
	if err != nil {
		return err
	}
	var seen sighting
	if json.Unmarshal(out.Bytes(), &seen) != nil {
		return unavailable("raise the sandbox's limits, if one is named", "its probe ended with %+v: %.200s", box.Wait(), &problems)
	}
	t.judge(seen, box.uid)
	if isRoot() {
		detail := "an id-mapped mount lets the build write there, without chown"
		if mapErr != nil {
			detail = "no id-mapped mounts: a build runs as its workspace's owner, and is refused if that is root"
		}
		t.add("root_workspaces", box.idMapped && seen.UsedWorkspace, detail, fault.SeverityWarning, fmt.Sprintf(hintIDMap, t.uid, "WORKSPACE"))
	}
	return nil
}

func (t *trial) judge(seen sighting, uid int) {
	apart := !seen.ReachedHost
	for kind, outside := range ownNamespaces() {
		apart = apart && seen.Namespaces[kind] != "" && seen.Namespaces[kind] != outside
	}
	t.add("namespaces", apart, "user, mount, pid, net, ipc, uts and cgroup", fault.SeverityError, hintReport)
	t.add("root", !seen.SawCanary && !seen.RootWritable, "an allowlist of system directories, read-only", fault.SeverityError, hintReport)
	t.add("seccomp", seen.Filtered, "no namespaces, mounts, tracing, kernel keys, io_uring or setuid files", fault.SeverityError, hintSeccomp)

	abi, _ := ll.LandlockGetABIVersion()
	detail := fmt.Sprintf("ABI %d", abi)
	if abi < 2 {
		detail = "this kernel lacks ABI 2; the other walls do not depend on it"
	} else if abi < 9 {
		detail += "; it does not guard host sockets that appear in a workspace during a build"
	}
	t.add("landlock", seen.Landlocked, detail, fault.SeverityInfo, "for a second wall, use Linux 5.19 or later with landlock in its lsm= list")

	detail = fmt.Sprintf("host uid %d, without capabilities", uid)
	if !isRoot() {
		detail += "; it is the caller's own"
	}
	t.add("uid", seen.UID == uid && uid != 0 && !seen.Privileged, detail, fault.SeverityError, hintUID)
}

func (t *trial) tryLimit(name, mode string, small Limits, configured int64, unit string) {
	const hint = "set the limit in the configuration, and run `oodrel sandbox status` again"
	if configured <= 0 {
		t.add(name, false, "no limit is set", fault.SeverityWarning, hint)
		return
	}
	box, err := t.run(Spec{Limits: small}, mode)
	if err != nil {
		t.add(name, false, err.Error(), fault.SeverityError, hintRetry)
		return
	}
	group, mechanism := box.meter.pids, "RLIMIT_NPROC and a watchdog"
	if name == limitMemory {
		group, mechanism = box.meter.memory, "a watchdog on resident memory, which a build can overshoot for a moment"
	}
	if group != nil {
		mechanism = fmt.Sprintf("cgroup v%d", group.version)
	}
	t.add(name, box.Wait().Limit == name, fmt.Sprintf("%d %s, by %s", configured, unit, mechanism), fault.SeverityError, hintReport)
}

func (t *trial) run(spec Spec, args ...string) (*Box, error) {
	spec.Argv, spec.Env, spec.UID = append([]string{Self, Verb}, args...), []string{"GOMAXPROCS=1"}, t.uid
	box, err := Start(spec)
	if err == nil {
		defer time.AfterFunc(trialTimeout, box.Kill).Stop()
		box.Wait()
	}
	return box, err
}

func (t *trial) add(name string, inForce bool, detail string, severity fault.Severity, hint string) {
	t.walls = append(t.walls, Wall{Name: name, InForce: inForce, Detail: detail})
	if !inForce {
		message := fmt.Sprintf("the wall %q is not in force (%s)", name, detail)
		t.findings = append(t.findings, fault.Finding{Code: "sandbox_no_" + name, Severity: severity, Message: message, Hint: hint})
	}
}
