package jvm

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"

	"oodrel/daemon/config"
	"oodrel/daemon/internal/jvm/applog"
	"oodrel/internal/codes"
	"oodrel/internal/disk"
	"oodrel/internal/fault"
)

// script is a command from the configuration. It runs in the app's home, without a shell.
type script struct {
	key     string
	argv    []string
	timeout time.Duration
	app     *config.App
	account Account
}

// keepsRights tells the commands that need oodrel's own rights: they run none of the app's code.
func (s script) keepsRights() bool {
	return s.key == nginxKey || s.argv[0] == "systemctl" || strings.HasSuffix(s.argv[0], "/bin/systemctl")
}

// program finds the file to run, and refuses to run as root what somebody else could have written.
func (s script) program() (string, error) {
	name := s.argv[0]
	if strings.Contains(name, "/") && !filepath.IsAbs(name) {
		name = filepath.Join(s.app.Home, name)
	}
	program, err := exec.LookPath(name)
	if err != nil {
		return "", fault.New(codes.BadCommand, "%s: %w", s.key, err).
			WithHint("write the program and each argument as an item of its own; a script in home is ./start.sh, and needs chmod +x")
	}
	if os.Geteuid() != 0 || (s.app.User() != "" && !s.keepsRights()) {
		return program, nil
	}
	paths := []string{program}
	for _, arg := range s.argv[1:] { // such as the script in [sh, start.sh]
		if !filepath.IsAbs(arg) {
			arg = filepath.Join(s.app.Home, arg)
		}
		if info, err := os.Stat(arg); err == nil && info.Mode().IsRegular() {
			paths = append(paths, arg)
		}
	}
	for _, path := range paths {
		if weak := WritableByOthers(path); weak != "" {
			hint := "set service.user to the application's account"
			if s.keepsRights() {
				hint = "keep that file where only root can change it"
			}
			return "", fault.New(codes.BadCommand, "%s would run %s as root, but others than root can change %s", s.key, path, weak).WithHint("%s", hint)
		}
	}
	return program, nil
}

// WritableByOthers returns the first place on the way to path that root alone does not control.
func WritableByOthers(path string) string {
	target, err := filepath.EvalSymlinks(path)
	if err != nil {
		return path
	}
	for _, step := range []string{path, target} {
		for ; step != "/"; step = filepath.Dir(step) {
			info, err := os.Stat(step)
			if err != nil {
				return step
			}
			if uid, _ := disk.Owner(info); uid != 0 || (info.Mode()&0o022 != 0 && info.Mode()&os.ModeSticky == 0) {
				return step
			}
		}
	}
	return ""
}

// run sends the output to the log, not to a pipe: a JVM that the script leaves behind inherits it.
func (s script) run(log string, env ...string) error { return s.runUnder(nil, log, env...) }

// runUnder sets a umask, which a JVM that the script starts inherits.
func (s script) runUnder(umask *int, log string, env ...string) error {
	program, err := s.program()
	if err != nil {
		return err
	}
	tail := tailOf(s.app, log)
	applog.Note(log, "running "+s.key)
	output, err := applog.Open(log)
	if err != nil {
		return err
	}
	defer output.Close()
	ctx, cancel := context.WithTimeout(context.Background(), s.timeout)
	defer cancel()
	command := exec.CommandContext(ctx, program, s.argv[1:]...)
	if umask != nil {
		command = exec.CommandContext(ctx, "/bin/sh", slices.Concat([]string{"-c", fmt.Sprintf(`umask %03o && exec "$0" "$@"`, *umask), program}, s.argv[1:])...)
	}
	command.Dir, command.Env = s.app.Home, append(s.account.environment(), env...)
	command.Stdout, command.Stderr = output, output
	// If oodrel is killed, a start script must not go on beside the one that recovery runs.
	command.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGKILL}
	command.Cancel = func() error { return syscall.Kill(-command.Process.Pid, syscall.SIGKILL) }
	if !s.keepsRights() {
		command.SysProcAttr.Credential = s.account.Credential()
	}
	// The death signal follows the thread that forked, so that thread must outlast the command.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	err = command.Run()
	if err == nil {
		return nil
	}
	if ctx.Err() != nil {
		err = fmt.Errorf("it did not return within %s", s.timeout)
	}
	return withLog(fmt.Errorf("%s (%s) failed: %w", s.key, strings.Join(s.argv, " "), err), tail())
}

// withLog appends the end of a log to an error.
func withLog(err error, tail string) error {
	if tail == "" {
		return err
	}
	return fmt.Errorf("%w. The log ends with:\n    %s", err, strings.ReplaceAll(tail, "\n", "\n    "))
}
