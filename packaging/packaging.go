// Package packaging holds the files that both the packages and the binary install.
package packaging

import _ "embed" // for the files below

// The systemd units, as the packages install them.
var (
	//go:embed systemd/oodrel.service
	Service string
	//go:embed systemd/oodrel-recovered.target
	Target string
)
