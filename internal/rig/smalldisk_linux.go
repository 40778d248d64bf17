package rig

import (
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

// WithPrivateMounts runs the test again in a process with a mount namespace of its own, and calls
// body there. However that process ends, nothing stays mounted on the machine.
func WithPrivateMounts(t *testing.T, body func()) {
	if os.Getenv(privateRunKey) != "" {
		body()
		return
	}
	args := []string{"-test.v", "-test.run=^" + strings.ReplaceAll(regexp.QuoteMeta(t.Name()), "/", "$/^") + "$"}
	if deadline, set := t.Deadline(); set {
		args = append(args, "-test.timeout="+time.Until(deadline).String())
	}
	var output strings.Builder
	again := exec.Command("/proc/self/exe", args...)
	again.Env, again.Stdout, again.Stderr = append(os.Environ(), privateRunKey+"="+binary), &output, &output
	again.SysProcAttr = &syscall.SysProcAttr{Unshareflags: syscall.CLONE_NEWNS}
	if uid, gid := os.Geteuid(), os.Getegid(); uid != 0 {
		again.SysProcAttr.Cloneflags, again.SysProcAttr.AmbientCaps = syscall.CLONE_NEWUSER, []uintptr{unix.CAP_SYS_ADMIN}
		again.SysProcAttr.UidMappings = []syscall.SysProcIDMap{{ContainerID: uid, HostID: uid, Size: 1}}
		again.SysProcAttr.GidMappings = []syscall.SysProcIDMap{{ContainerID: gid, HostID: gid, Size: 1}}
	}
	if err := again.Start(); err != nil {
		t.Skipf("this user may not make a mount namespace: %v", err)
	}
	err := again.Wait()
	t.Log("\n" + output.String())
	require.NoError(t, err)
	if !strings.Contains(output.String(), "--- PASS: "+t.Name()+" ") {
		require.Contains(t, output.String(), "--- SKIP: "+t.Name()+" ")
		t.SkipNow()
	}
}

// SmallDisk is a file system that holds a host's state, and another program's files beside it.
type SmallDisk struct {
	t     testing.TB
	dir   string
	files int
}

// MountSmallDisk moves the state of a new host to a small tmpfs. It needs WithPrivateMounts.
func (h *Host) MountSmallDisk() *SmallDisk { return h.MountDisk("size=8m,nr_inodes=400") }

// MountDisk is MountSmallDisk with other options.
func (h *Host) MountDisk(options string) *SmallDisk {
	require.NotEmpty(h.T, os.Getenv(privateRunKey), "this would mount on the machine itself")
	dir := h.Dir + "/disk"
	require.NoError(h.T, os.Mkdir(dir, 0o755))
	if err := unix.Mount("tmpfs", dir, "tmpfs", 0, options+",mode=755"); err != nil {
		h.T.Skipf("this user may not mount a tmpfs: %v", err)
	}
	h.T.Cleanup(func() {
		h.killAll()
		require.NoError(h.T, unix.Unmount(dir, unix.MNT_DETACH))
	})
	h.State = dir + "/state"
	return &SmallDisk{t: h.T, dir: dir}
}

// LeaveBlocks takes or gives back room until just that many blocks of a page each are free.
func (d *SmallDisk) LeaveBlocks(free int) {
	file, err := os.OpenFile(d.dir+"/filler", os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	require.NoError(d.t, err)
	defer file.Close()
	for page := make([]byte, os.Getpagesize()); err == nil; {
		_, err = file.Write(page)
	}
	require.ErrorIs(d.t, err, syscall.ENOSPC)
	info, err := file.Stat()
	require.NoError(d.t, err)
	require.NoError(d.t, file.Truncate(info.Size()-int64(free*os.Getpagesize())))
}

// LeaveInodes takes or gives back inodes until just that many are free.
func (d *SmallDisk) LeaveInodes(free int) {
	for ; ; d.files++ {
		if err := os.WriteFile(fmt.Sprint(d.dir, "/filler", d.files), nil, 0o600); err != nil {
			require.ErrorIs(d.t, err, syscall.ENOSPC)
			break
		}
	}
	for range free {
		d.files--
		require.NoError(d.t, os.Remove(fmt.Sprint(d.dir, "/filler", d.files)))
	}
}
