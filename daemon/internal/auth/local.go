package auth

import (
	"context"
	"errors"
	"fmt"
	"math"
	"net"
	"os"
	"os/user"
	"strconv"
	"syscall"

	"oodrel/internal/codes"
	"oodrel/internal/fault"
)

type peerKey struct{}

type peer struct {
	name string
	err  error
}

// WithLocalCaller marks requests as coming from this very process.
func WithLocalCaller(ctx context.Context, name string) context.Context {
	return context.WithValue(ctx, peerKey{}, peer{name: name})
}

// LocalCaller returns who has sent a request over the unix socket, or from this very process.
func LocalCaller(ctx context.Context) (caller Caller, local bool, err error) {
	sender, local := ctx.Value(peerKey{}).(peer)
	return Caller{Name: sender.name}, local, sender.err
}

// Detached returns a context that never ends, and has the same local caller, if any.
func Detached(ctx context.Context) context.Context {
	return context.WithValue(context.Background(), peerKey{}, ctx.Value(peerKey{}))
}

// WithPeer is the ConnContext of the unix socket. The kernel says who is at the other end; that
// holds even if somebody has loosened the socket's permissions.
func WithPeer(ctx context.Context, conn net.Conn) context.Context {
	credentials, err := peerCredentials(conn.(*net.UnixConn))
	switch {
	case err != nil:
		return context.WithValue(ctx, peerKey{}, peer{err: err})
	case credentials.Uid != 0 && int(credentials.Uid) != os.Geteuid():
		refusal := fault.New(codes.Forbidden, "uid %d is neither root nor the daemon's user", credentials.Uid).WithHint("use sudo, or --host with a token")
		return context.WithValue(ctx, peerKey{}, peer{err: refusal})
	}
	return WithLocalCaller(ctx, ActorName(int(credentials.Uid), int(credentials.Pid)))
}

func peerCredentials(conn *net.UnixConn) (credentials *syscall.Ucred, err error) {
	raw, err := conn.SyscallConn()
	if err != nil {
		return nil, err
	}
	controlErr := raw.Control(func(fd uintptr) {
		credentials, err = syscall.GetsockoptUcred(int(fd), syscall.SOL_SOCKET, syscall.SO_PEERCRED)
	})
	return credentials, errors.Join(controlErr, err)
}

// ActorName names a local user for the history. Behind sudo, the kernel still knows who logged in.
func ActorName(uid, pid int) string {
	name := userName(uid)
	recorded, _ := os.ReadFile(fmt.Sprintf("/proc/%d/loginuid", pid)) // absent without kernel auditing
	if login, err := strconv.ParseUint(string(recorded), 10, 32); err == nil && login != math.MaxUint32 && int(login) != uid {
		return userName(int(login)) + " as " + name
	}
	return name
}

func userName(uid int) string {
	if account, err := user.LookupId(strconv.Itoa(uid)); err == nil {
		return account.Username
	}
	return "uid " + strconv.Itoa(uid)
}
