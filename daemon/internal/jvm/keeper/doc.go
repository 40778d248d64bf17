// Package keeper is the small process that owns an application's JVM and outlives the daemon.
//
// A keeper may be years older than the daemon that talks to it. The types in protocol.go are the
// whole protocol: they only gain fields, and a change of meaning needs a new version.
//
// It is the oodrel binary in a session of its own. It reads no configuration and no store, and never changes release.
// It restarts a dead JVM after 1 s, doubling up to a minute, but only one that has proved healthy or was started at
// boot, so a failed fallback is not tried again. The JVM writes straight to its log, and so never waits for oodrel.
//
// # Handing over a port
//
//  1. Before a web server binds, its runtime asks the keeper, and sets SO_REUSEPORT if the answer is "shared". A
//     second JVM that wants another address is refused.
//  2. The keeper attaches package steer's program before the second JVM starts, and holds a copy of each listener, so
//     that no index moves.
//  3. Probes reach the second JVM by its mark, through the real port and TLS.
//  4. The flip replaces the program. The old JVM is stopped once it has no connection, none is queued, and its work
//     has moved.
//
// The record says who has the traffic and the work. One routine, reconcile, brings all in line with it, so a new
// keeper carries on alike. The front joins a port for a canary, and ends a share that nobody has renewed for 10 s.
package keeper
