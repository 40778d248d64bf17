// Package phase names how far an activation has come, which decides how a failure is undone.
package phase

// Phase only ever grows.
type Phase int

// The phases, in order. An activation may skip some.
const (
	// Checked has passed every rule, and changed nothing that serves.
	Checked Phase = iota
	// Staged has its intent in the journal. What served before still does, as it did.
	Staged
	// Switched has stopped or replaced what served before.
	Switched
	// Baking is active, and only watched.
	Baking
	// Committed has no way back: the release is irreversible and may have started, or it bakes with nothing earlier.
	Committed
	// Done has passed its bake.
	Done
)

// Advance moves on to a later phase, and never back.
func (p *Phase) Advance(to Phase) { *p = max(*p, to) }
