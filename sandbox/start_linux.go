package sandbox

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"oodrel/internal/codes"
	"oodrel/internal/fault"
)

const startTimeout = 30 * time.Second

// Start runs a command in a new sandbox. If any wall cannot be built, nothing runs.
func Start(spec Spec) (*Box, error) {
	if len(spec.Argv) == 0 {
		return nil, unavailable("name a command", "there is nothing to run")
	}
	if isRoot() && spec.UID <= 0 {
		return nil, unavailable(hintUID, "a build must not run as uid %d", spec.UID)
	}
	b := &Box{looks: make(chan chan struct{}), done: make(chan struct{}), sockets: make(chan []*os.File, 1), meter: meter{limits: spec.Limits}}
	err := b.launch(spec)
	if err == nil {
		err = b.disk.open(spec.Disk)
	}
	if limit := b.disk.exceeded(); limit != "" {
		b.end()
		return nil, DiskError{limit}
	}
	if err == nil {
		err = b.configure(spec)
	}
	if err != nil {
		b.end()
		return nil, asUnavailable(err)
	}
	if b.listener != nil {
		go spec.Serve(b.listener)
	}
	go b.supervise()
	return b, nil
}

// selfCommand goes through /proc, which still leads to this binary after an upgrade replaced it.
func selfCommand(args ...string) *exec.Cmd {
	return &exec.Cmd{Path: "/proc/self/exe", Args: append([]string{"oodrel", Verb}, args...), Env: []string{"GOMAXPROCS=1"}, Dir: "/"}
}

// launch starts pid 1, which then waits for its plan.
func (b *Box) launch(spec Spec) error {
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_SEQPACKET|unix.SOCK_CLOEXEC|unix.SOCK_NONBLOCK, 0)
	if err != nil {
		return err
	}
	b.wire = wire{os.NewFile(uintptr(pair[0]), "sandbox")}
	theirs := os.NewFile(uintptr(pair[1]), "caller")
	defer theirs.Close()

	cmd := selfCommand()
	cmd.ExtraFiles, cmd.SysProcAttr = []*os.File{theirs}, namespaces()
	if err := b.streams.connect(cmd, spec); err != nil {
		return err
	}
	if err := cmd.Start(); errors.Is(err, unix.EAGAIN) || errors.Is(err, unix.ENOMEM) || errors.Is(err, unix.EMFILE) {
		return err
	} else if err != nil {
		return unavailable(hintNamespaces, "namespaces cannot be created: %w", err)
	}
	b.first = cmd
	return nil
}

// namespaces leaves out the cgroup namespace, which pid 1 makes once it is in the box's cgroup.
func namespaces() *syscall.SysProcAttr {
	attr := &syscall.SysProcAttr{
		Setsid:     true,
		Cloneflags: unix.CLONE_NEWUSER | unix.CLONE_NEWNS | unix.CLONE_NEWPID | unix.CLONE_NEWNET | unix.CLONE_NEWIPC | unix.CLONE_NEWUTS,
	}
	if isRoot() {
		// Pid 1 stays root until it has mounted what lies below closed directories.
		attr.UidMappings, attr.GidMappings = swapped("uid_map", 0, 0), swapped("gid_map", 0, 0)
		attr.GidMappingsEnableSetgroups = true
		return attr
	}
	attr.UidMappings = []syscall.SysProcIDMap{{ContainerID: os.Geteuid(), HostID: os.Geteuid(), Size: 1}}
	attr.GidMappings = []syscall.SysProcIDMap{{ContainerID: os.Getegid(), HostID: os.Getegid(), Size: 1}}
	attr.AmbientCaps = []uintptr{unix.CAP_SYS_ADMIN, unix.CAP_NET_ADMIN, unix.CAP_SETPCAP}
	return attr
}

// configure hands pid 1 its plan and waits until the walls stand.
func (b *Box) configure(spec Spec) error {
	p, err := newPlan(spec)
	defer func() { closeAll(p.passed) }()
	if err != nil {
		return err
	}
	b.uid, b.idMapped = p.UID, p.idMapped
	b.streams.handOver(p.UID)
	b.meter.prepare(p, b.first.Process.Pid)

	_ = b.wire.SetDeadline(time.Now().Add(startTimeout))
	if err := p.sendTo(b.wire); err != nil {
		return fmt.Errorf("its first process takes no orders: %w", err)
	}
	answer, files, err := b.wire.receive()
	_ = b.wire.SetDeadline(time.Time{})
	switch {
	case err != nil:
		return fmt.Errorf("its first process gave no answer: %w", err)
	case answer.Kind != sayReady:
		return fault.New(codes.SandboxUnavailable, "%s", answer.Text).WithHint("%s", answer.Hint)
	case len(files) != answer.Number:
		closeAll(files)
		return unix.EMFILE
	}
	b.meter.proc, b.meter.scratch = files[0], files[1]
	b.disk.scratch = files[1]
	b.disk.look() // the first figure of its temporary files
	if p.Listen {
		defer files[2].Close()
		b.listener, err = net.FileListener(files[2])
	}
	return err
}
