//go:build !linux

package front

import "net"

// Applications run only on Linux; these let the command compile elsewhere.

func isQuiet(net.Conn) bool { return false }

func peerState(net.Conn) (stoppedSending, gone bool) { return false, false }
