// Package release is the store: objects, manifests, trees, the pointer, the journal, locks and pruning.
//
// Whatever a record keeps was synced before the record was written, and only what a record has given
// up is deleted. docs/architecture.md has the layout.
//
// # The order of writes
//
//   - A release exists once its `prepared` record does. A `storing` record announces its files first, so that they can
//     be told from a stranger's.
//   - An intent is recorded before the pointer or a process is touched. Until the `live` record is durable, recovery
//     undoes the activation.
//   - A bad last line is a write that a crash cut short, and is dropped. Any other fault puts the journal in doubt.
//
// Every such write goes through disk.FS. Logs, sockets and locks, which no promise rests on, do not.
//
// # Locks and digests
//
// An app's lock is a flock, so it goes with its holder. Reads take none, and a freeze, a vote or a pin only a short
// one on the journal. A store-wide lock is shared by uploads, and exclusive for removing objects.
//
// Digests are cached by device, inode, size, mtime and ctime. Linking moves ctime, so the store carries an entry
// across its own links; any other change means hashing again.
package release
