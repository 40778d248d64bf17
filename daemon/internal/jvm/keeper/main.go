package keeper

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"syscall"
	"time"
)

// Main is the hidden verb. Its one argument is the keeper's directory, or the gate's flag.
func Main(args []string) error {
	if len(args) != 1 {
		return errors.New("the keeper is started by oodrel itself")
	}
	if args[0] == gateFlag {
		return gate()
	}
	dir := args[0]
	// Started through /proc/self/exe, it would show as "exe". The name is only cosmetic.
	_ = os.WriteFile("/proc/self/comm", []byte("oodrel-keeper"), 0)
	keeper, err := takeOver(dir)
	if err != nil {
		fmt.Print(err) // to whoever waits in spawn
		return err
	}
	if keeper == nil {
		return nil
	}
	if err := signalReady(); err != nil {
		return err
	}
	keeper.loop()
	return nil
}

// takeOver returns no keeper if another one has the lock.
func takeOver(dir string) (*supervisor, error) {
	taken := &endpoint{dir: dir, calls: make(chan call)}
	if locked, err := taken.take(); !locked {
		return nil, err
	}
	return newSupervisor(taken)
}

// signalReady closes the pipe on standard output, without leaving descriptor 1 free for reuse.
func signalReady() error { return syscall.Dup3(2, 1, 0) }

type call struct {
	request
	conn net.Conn
}

func (c call) answer(answer reply, err error) {
	defer c.conn.Close()
	answer.Protocol = protocolVersion
	if err != nil {
		answer.Error = err.Error()
	}
	// A caller that has gone learns the outcome from the record.
	_ = json.NewEncoder(c.conn).Encode(answer)
}

// accept reads requests in the order of their connections, so a stop never overtakes a start.
func accept(listener net.Listener, calls chan<- call) {
	for {
		conn, err := listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err != nil {
			fmt.Fprintln(os.Stderr, err)
			time.Sleep(time.Second)
			continue
		}
		next := call{conn: conn}
		err = errors.Join(conn.SetReadDeadline(time.Now().Add(5*time.Second)), json.NewDecoder(io.LimitReader(conn, 8<<20)).Decode(&next.request))
		if err != nil {
			next.answer(reply{}, err)
			continue
		}
		calls <- next
	}
}
