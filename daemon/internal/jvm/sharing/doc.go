// Package sharing starts a JVM from an archive of its platform's classes. A JVM that finds none lists
// the classes that it loads, and once it is healthy, a process in the background makes the archive.
//
// An archive needs a flat class path, which package loader makes: the application jar and the platform's jars first,
// then the rest in the launcher's order, and last the application's own classes. A platform jar that shares a name
// with an entry before it stays in its place, and out of the archive, so that each name keeps its providers and their
// order.
//
// The JVM verifies the archive's checksums, and starts without one that is unfit. The self-check proves the jars, and
// does not read the archive.
package sharing
