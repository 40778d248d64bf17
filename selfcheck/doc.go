// Package selfcheck says what a running JVM has loaded. From outside, through /proc, it reconciles
// three views: what was declared, what the launcher would load from the disk now, and what the JVM
// holds open. It needs no agent, and never signals or attaches to the JVM. Where the JVM has oodrel's
// runtime, it adds what Spring took from each jar.
//
// Files are compared by digest, and their time stamps with the start of the JVM's first Java thread, less 10 ms of
// grace. A jar that is not open yet, one replaced by the same bytes, a new link to a read-only file, and jars held
// outside the class path raise nothing. A cause hides its knock-on effects.
//
// `cp -p` leaves the stamps of a chmod. Without a manifest or an earlier look, the version in the jar's name is held
// against its pom: a difference is an overwrite, else the jar is only touched, and each counts for less if the file
// ends up read-only. A jar that was replaced after the start but before its first use cannot be told from an
// overwrite.
//
// A bean counts for the jar of its component and for that of its @Bean method. A jar that gave nothing is reported
// only for components that are beans under any settings: none with a condition or an unknown library's annotation, and
// none beside a conditional @Import or @ComponentScan.
package selfcheck
