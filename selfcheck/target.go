package selfcheck

import "oodrel/loader"

// Target is a JVM, and what it is meant to run.
type Target struct {
	PID int
	// Generation is the candidate of a reload, or 0 for the code that serves.
	Generation int
	// Expect is checked beside the JVM's own -Dooder.biz.expect. See ParseExpect.
	Expect string
	// Declared is nil where there is no manifest.
	Declared *Declared
}

// Declared is the manifest of the active release.
type Declared struct {
	Release string
	// Tree is the real path of the release's tree. Its siblings are other trees, named ID or ID~N.
	Tree  string
	Files []File
	// Jar is the real path of a copy of the tree's app.jar, if JVMs start from one.
	Jar string
}

// File is one file of a release. Those that are no archives are passed over.
type File struct {
	// Path is relative to the tree, such as "lib/biz/tax-1.0.jar".
	Path     string
	SHA256   string
	Identity loader.Identity
}
