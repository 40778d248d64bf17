package rig

import (
	"encoding/json"
	"fmt"
	"net"
	"os"
	"time"

	"github.com/stretchr/testify/require"

	"oodrel/internal/proc"
)

// KeeperRecord is what the keeper has written down of its JVM.
type KeeperRecord struct {
	JVM, Keeper proc.ID
	Phase       string
	Supervised  bool
	Next        struct{ Release string }
	Beside      struct {
		JVM    proc.ID
		Phase  string
		Served bool
	}
}

// KeeperRecord is zero while there is no record.
func (h *Host) KeeperRecord() (record KeeperRecord) {
	boot, err := proc.BootID()
	require.NoError(h.T, err)
	data, err := os.ReadFile(h.AppPath("run", "jvm-"+boot+".json"))
	if !os.IsNotExist(err) {
		require.NoError(h.T, err)
		require.NoError(h.T, json.Unmarshal(data, &record))
	}
	return record
}

// AwaitSteps returns once the command has ended, or has been seen to take that many steps. Counting
// steps, not time, reaches the short stages of an operation on a machine of any speed.
func (h *Host) AwaitSteps(command *Process, steps int) {
	deadline := time.Now().Add(3 * time.Minute)
	for last := h.traces(); steps > 0 && !command.Ended(); time.Sleep(time.Millisecond) {
		require.True(h.T, time.Now().Before(deadline), "%s is stuck", command.Args)
		if now := h.traces(); now != last {
			last, steps = now, steps-1
		}
	}
}

// traces changes with each step of an operation. Whatever cannot be read is a state like any other.
func (h *Host) traces() string {
	var journal int64
	if info, err := os.Stat(h.AppPath("journal")); err == nil {
		journal = info.Size()
	}
	trees, _ := os.ReadDir(h.AppPath("releases"))
	pointer, _ := os.Readlink(h.AppPath("current"))
	conn, err := net.DialTimeout("tcp", fmt.Sprint("127.0.0.1:", h.Port), 50*time.Millisecond)
	if err == nil {
		conn.Close()
	}
	return fmt.Sprint(journal, trees, pointer, h.KeeperRecord(), err == nil)
}
