// Package fleet rolls jars across many hosts. NATS JetStream holds what is wanted, what each host reports, and the jars.
//
// Each app has one record, which is changed only by compare-and-swap, so two rollouts cannot interleave. Hosts read its
// latest value and act on that, never on a message, so nothing happens twice and nothing that was abandoned happens late.
// Whichever host holds a lease moves a rollout on; the lease only saves work.
//
// The buckets hold the records, the hosts' last reports, the jars by digest and the leases. A jar that no record names
// is removed after a day.
//
// # At 10,000 hosts
//
// By arithmetic, for names of 20 bytes, reports of 2 KB and a jar of 1 MB:
//
//   - The record has 0.7 MB, and every host reads it: 7 GB for each change, and 700 MB/s for heartbeats. This is the
//     first limit.
//   - Reports are 1,000 replicated writes a second. A conductor holds 20 MB of them, and a status reads that twice,
//     within 3 s each.
//   - All hosts fetch 10 GB together: 80 s at 1 Gbit/s, where a download is begun again after 16 s.
//   - Each host and each download has a consumer, and all are made anew after a server fails.
package fleet
