// Package audit keeps one append-only, hash-chained log of every change and refusal on a host.
//
// A change is durable in its app's journal before anybody hears of it, so the log copies it from
// there, later and with no sync. Anything else exists nowhere else, and is synced.
//
// No operation writes its own entry. One that ends in a journal is copied from there, and a build job is recorded as
// it ends. For any other call, the route records each POST and each denial, and a GET if its input implements
// api.Audited.
package audit
