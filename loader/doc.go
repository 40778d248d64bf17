// Package loader works out what a JVM that Spring Boot's PropertiesLauncher starts would load:
// where loader.path comes from, the class path in order, and the identity of each jar. It only
// reads files, and never runs Java.
//
// # The launcher's rules
//
// "Classic" is the launcher of Boot up to 3.1 and of spring-boot-loader-classic; "new" is that of 3.2 and later.
//
// The first loader.path found wins, even an empty one: a system property (_JAVA_OPTIONS, the command line,
// JDK_JAVA_OPTIONS, JAVA_TOOL_OPTIONS), the environment, the first loader.properties that exists, then Loader-Path in
// a manifest. loader.system=true makes that file beat them all.
//
// The JVM's own class path comes first, then each entry of loader.path, then BOOT-INF/classes and BOOT-INF/lib. What a
// jar's Class-Path names follows straight after it, unless the jar is nested. A directory adds itself, then its
// archives, depth first and by name; classic goes only one level down. A relative entry is also looked for inside the
// application. Classic stops at a named jar that is missing or corrupt, and new only at a relative one that is
// corrupt.
//
// # What the model cannot know
//
// It reads files as they are now, with this process's permissions, and of a jar only the directory, the manifest and
// the pom. A Class-Path URL of an unknown kind counts as a skipped jar, although two of them can stop a JVM. An empty
// loader.home, a relative one with -Duser.dir, and INDEX.LIST beside a Class-Path are reported as not modelled. In
// another mount namespace, a process that swaps a link between its resolution and the opening can have another file
// hashed; no content is shown.
//
// TestDifferential holds the model against the real launchers, on random installations. A case's number is its seed.
package loader
