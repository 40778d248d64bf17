// Package reloadable reads from a release's files whether a reload can equal a plain start.
// docs/reload.md has the rules.
//
// Each reason against a reload is one of three. The effect would outlast its generation, since closing a context ends
// no thread and undoes no setting of the JVM. Or a shared library would not notice the change, since it asks for a
// class or reads a file only once. Or both generations would have one thing: a package, a static field, or a
// Class-Path into the first release. The runtime refuses for the same reasons what only a running JVM shows.
//
// Libraries that Spring and the drivers do not refer to, such as MyBatis, begin anew with each generation.
package reloadable
