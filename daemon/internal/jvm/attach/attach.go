// Package attach asks a HotSpot JVM for its threads, as jcmd does. A host with only a JRE has no jcmd.
package attach

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/prometheus/procfs"

	"oodrel/internal/proc"
)

const (
	// patience is how long a JVM gets to open its socket, and then to answer.
	patience = 5 * time.Second
	maxDump  = 64 << 20
)

// Threads returns a JVM's thread dump.
func Threads(ctx context.Context, jvm proc.ID) (string, error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*patience)
	defer cancel()
	process, err := procfs.NewProc(jvm.PID)
	if err != nil {
		return "", err
	}
	status, err := process.NewStatus()
	if err != nil {
		return "", err
	}
	var conn net.Conn
	err = asUser(int(status.UIDs[1]), int(status.GIDs[1]), func() (err error) {
		conn, err = connect(ctx, jvm, status)
		return err
	})
	if err != nil {
		return "", err
	}
	defer conn.Close()
	_, err = io.WriteString(conn, "1\x00threaddump\x00\x00\x00\x00")
	err = cmp.Or(err, conn.SetDeadline(time.Now().Add(patience)))
	answer, readErr := io.ReadAll(io.LimitReader(conn, maxDump))
	dump, succeeded := strings.CutPrefix(string(answer), "0\n")
	if err == nil && !succeeded {
		err = fmt.Errorf("the JVM gave no thread dump: %.100q", answer)
	}
	return dump, cmp.Or(err, readErr)
}

// asUser changes one thread's user. A JVM may speak only to its own, and root must not follow that user's links.
func asUser(uid, gid int, do func() error) error {
	if os.Geteuid() != 0 {
		return do()
	}
	const keep = ^uintptr(0)
	runtime.LockOSThread()
	ownGroup := os.Getegid()
	_, _, groupErr := syscall.RawSyscall(syscall.SYS_SETRESGID, keep, uintptr(gid), keep)
	_, _, userErr := syscall.RawSyscall(syscall.SYS_SETRESUID, keep, uintptr(uid), keep)
	err := error(cmp.Or(groupErr, userErr))
	if groupErr == 0 && userErr == 0 {
		err = do()
	}
	_, _, userErr = syscall.RawSyscall(syscall.SYS_SETRESUID, keep, 0, keep)
	_, _, groupErr = syscall.RawSyscall(syscall.SYS_SETRESGID, keep, uintptr(ownGroup), keep)
	if groupErr != 0 || userErr != 0 {
		panic("a thread cannot become root again") // it must run nothing else
	}
	runtime.UnlockOSThread()
	return err
}

// connect has the JVM open its socket if need be: it does on SIGQUIT, when it finds a certain file.
func connect(ctx context.Context, jvm proc.ID, status procfs.ProcStatus) (net.Conn, error) {
	ownPID := uint64(jvm.PID)
	if len(status.NSpids) > 0 {
		ownPID = status.NSpids[len(status.NSpids)-1]
	}
	tmp := fmt.Sprintf("/proc/%d/root/tmp/", jvm.PID)
	socket, trigger := fmt.Sprint(tmp, ".java_pid", ownPID), fmt.Sprint(tmp, ".attach_pid", ownPID)
	if conn, err := new(net.Dialer).DialContext(ctx, "unix", socket); err == nil {
		return conn, nil
	}
	if err := checkTakesSignal(jvm); err != nil {
		return nil, err
	}
	if err := os.WriteFile(trigger, nil, 0o600); err != nil {
		return nil, err
	}
	defer os.Remove(trigger) //nolint:errcheck // it is empty, and means nothing without the signal
	if err := syscall.Kill(jvm.PID, syscall.SIGQUIT); err != nil {
		return nil, err
	}
	for deadline := time.Now().Add(patience); time.Now().Before(deadline) && jvm.Alive(); time.Sleep(5 * time.Millisecond) {
		if conn, err := new(net.Dialer).DialContext(ctx, "unix", socket); err == nil {
			return conn, nil
		}
	}
	return nil, errors.New("the JVM lets nothing attach")
}

// checkTakesSignal refuses a JVM that SIGQUIT would end, as with -Xrs, or have write a dump, as OpenJ9 does.
func checkTakesSignal(jvm proc.ID) error {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", jvm.PID)) // what cannot be read shows no handler
	maps, _ := os.ReadFile(fmt.Sprintf("/proc/%d/maps", jvm.PID))
	_, line, _ := strings.Cut(string(status), "SigCgt:\t")
	line, _, _ = strings.Cut(line, "\n")
	caught, _ := strconv.ParseUint(line, 16, 64)
	if caught&(1<<(syscall.SIGQUIT-1)) == 0 || strings.Contains(string(maps), "libj9") || proc.Mentions(jvm.PID, "+DisableAttachMechanism") {
		return errors.New("the JVM lets nothing attach")
	}
	return nil
}
