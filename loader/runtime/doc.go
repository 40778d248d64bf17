// Package runtime is the Java agent that oodrel puts into a JVM, and the way to speak with it.
// The runtime reports facts and obeys a few commands. It decides nothing.
//
// It adds one call to the start of a few methods, which Hook.java lists, and reaches Spring by reflection, so it links
// to no version of any library. Its facts and commands pass through /proc/PID/fd: only root and the JVM's user reach
// them, and they outlast a keeper that is killed. Spring opens its port before the runners, so only the runtime's
// word, and no health check, shows that a start has ended.
package runtime
