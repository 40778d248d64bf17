// Package fleet keeps many hosts on one release. NATS JetStream holds what is wanted, what each host reports, and the files.
//
// Each app has one record: its last releases, each known by its content digest, and the latest rollout. It is changed only by
// compare-and-swap, so two rollouts cannot interleave. Hosts act on its latest value, never on a message, and before they
// change anything they read it from a leader that has a quorum. So nothing happens twice, and nothing abandoned happens late.
//
// A rollout carries a change. Each host applies it by its own checks, and all must arrive at the same content. One of them
// then publishes that release whole, so that any host can reach it in one step, from any other or from nothing.
//
// The record lists no hosts, since every host reads it. Hosts stand in an order, and the record says through which the turn
// has come. All else follows from the reports, so whichever host holds the lease can move a rollout on.
//
// The buckets hold the records, the hosts' last reports, the leases, and the files by digest with each release's listing.
// An object that no record leads to is removed after a day.
package fleet
