package sandbox

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// Main is the sandbox's pid 1, or with arguments one of its small helpers. It never returns.
func Main(args []string) {
	if len(args) > 0 {
		os.Exit(helper(args[0], args[1:]))
	}
	if os.Getpid() != 1 {
		fmt.Fprintln(os.Stderr, "oodrel: this verb is for oodrel's own use; see `oodrel sandbox run`")
		os.Exit(2)
	}
	// Cgroup, priority and bounding set belong to a thread, and the command inherits this one's.
	runtime.LockOSThread()
	_ = unix.SetNonblock(controlFD, true)
	caller := wire{os.NewFile(controlFD, "caller")}
	p, err := setUp(caller)
	if err != nil {
		failure := asUnavailable(err)
		_ = caller.send(message{Kind: sayFailed, Text: failure.Message, Hint: failure.Hint})
		os.Exit(1)
	}
	pid, code := p.spawn()
	go obey(caller, pid)
	if pid != 0 {
		code = reap(pid)
	}
	_ = caller.send(message{Kind: sayExit, Number: code})
	select {}
}

func setUp(caller wire) (*plan, error) {
	p := &plan{}
	var err error
	_, p.passed, err = caller.receive()
	if err != nil || len(p.passed) == 0 {
		return nil, fmt.Errorf("no plan came: %w", err)
	}
	defer closeAll(p.passed)
	if err := json.NewDecoder(p.passed[0]).Decode(p); err != nil {
		return nil, err
	}
	if err := raiseLoopback(); err != nil {
		return nil, unavailable(hintAppArmor, "its loopback interface cannot be set up: %w", err)
	}
	if err := p.buildRoot(); err != nil {
		return nil, err
	}
	if err := p.confine(); err != nil {
		return nil, err
	}
	handed, err := p.handles()
	defer closeAll(handed)
	if err != nil {
		return nil, err
	}
	return p, caller.send(message{Kind: sayReady, Number: len(handed)}, handed...)
}

func raiseLoopback() error {
	socket, err := tcpSocket()
	if err != nil {
		return err
	}
	defer socket.Close()
	request, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	request.SetUint16(unix.IFF_UP | unix.IFF_LOOPBACK | unix.IFF_RUNNING)
	return unix.IoctlIfreq(int(socket.Fd()), unix.SIOCSIFFLAGS, request)
}

func tcpSocket() (*os.File, error) {
	fd, err := unix.Socket(unix.AF_INET, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(fd), "socket"), nil
}

// handles opens what the caller needs of the inside.
func (p *plan) handles() (files []*os.File, err error) {
	for _, path := range []string{"/proc", "/tmp"} {
		dir, err := openWithoutLinks(path)
		if err != nil {
			return files, err
		}
		files = append(files, dir)
	}
	if !p.Listen {
		return files, nil
	}
	socket, err := tcpSocket()
	if err != nil {
		return files, err
	}
	fd := int(socket.Fd())
	return append(files, socket), errors.Join(unix.Bind(fd, loopback(ProxyPort)), unix.Listen(fd, 128))
}

// spawn returns the command's pid, or else the exit code that a shell would give.
func (p *plan) spawn() (pid, code int) {
	argv, env := p.Argv.strings(), p.Env.strings()
	for _, entry := range env {
		if path, ok := strings.CutPrefix(entry, "PATH="); ok {
			_ = os.Setenv("PATH", path)
		}
	}
	path, err := exec.LookPath(argv[0])
	if err == nil || errors.Is(err, exec.ErrDot) {
		pid, err = syscall.ForkExec(path, argv, &syscall.ProcAttr{Env: env, Files: []uintptr{0, 1, 2}, Sys: &syscall.SysProcAttr{Setsid: true}})
	}
	if err != nil {
		fmt.Fprintf(os.Stderr, "oodrel: %s cannot be run in the sandbox: %v\n", argv[0], err)
		code = 126
		if errors.Is(err, exec.ErrNotFound) || errors.Is(err, os.ErrNotExist) {
			code = 127
		}
	}
	// When the command closes a stream, the other end must see that.
	if null, err := unix.Open(os.DevNull, unix.O_RDWR|unix.O_CLOEXEC, 0); err == nil {
		for fd := range 3 {
			_ = unix.Dup3(null, fd, 0)
		}
	}
	return pid, code
}

// reap collects orphans too, until the command has ended.
func reap(command int) int {
	for {
		var status unix.WaitStatus
		pid, err := unix.Wait4(-1, &status, 0, nil)
		switch {
		case err != nil && !errors.Is(err, unix.EINTR):
			return killed
		case pid == command && status.Signaled():
			return 128 + int(status.Signal())
		case pid == command:
			return status.ExitStatus()
		}
	}
}

// obey serves the caller, and ends the box when the caller is gone.
func obey(caller wire, command int) {
	for {
		m, _, err := caller.receive()
		switch {
		case err != nil:
			os.Exit(1)
		case m.Kind == saySignal && command != 0:
			_ = unix.Kill(command, syscall.Signal(m.Number))
		case m.Kind == saySocket:
			if socket, err := tcpSocket(); err != nil {
				_ = caller.send(m)
			} else {
				_ = caller.send(m, socket)
				socket.Close()
			}
		}
	}
}
