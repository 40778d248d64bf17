// Package gate reads the bytecode of a release, and finds what would fail in a JVM or breaks the
// layering. It runs no Java. docs/gate.md has the rules.
//
// A use that catch (LinkageError), Class.forName or @ConditionalOnClass guards is no error, nor is a class that an
// unreadable part of loader.path might hold. However published a domain or business jar looks, its references to the
// teams' code count, and the rule `domain` holds for it if it uses that code or the teams build on it. A library's
// other faults are warnings, unless the release breaks one that linked before.
//
// A platform library that changes is linked against those that stay, both ways. A new failure is an error only if the
// two were released together, or one is known to need the other.
package gate
