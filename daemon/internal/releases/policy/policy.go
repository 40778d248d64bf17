// Package policy holds every reason to refuse a release, as ordered lists of rules. A rule reads a
// proposal, and changes nothing.
package policy

// Rule returns nil, or the refusal.
type Rule func(Proposal) error

// Rules are asked in order. The cheap ones come first, and the first refusal ends it.
type Rules []Rule

var (
	// Sending applies to every request that brings files.
	Sending = Rules{checkPermission}
	// Creating applies once, to a release that does not exist yet. It keeps a request from undoing what came later than its jars.
	Creating = Rules{checkShipped, checkPipeline, checkDropped, checkReplaced}
	// Preparing applies to a release that is stored without going into service.
	Preparing = Rules{checkSignatures, checkGate, noteNoReload}
	// Activating applies whenever a release is to go into service, also by a rollback.
	Activating = Rules{
		checkPermission,
		checkFreeze,
		checkBase,
		checkBarrier,
		checkWithdrawn,
		checkTree,
		checkSentAgain,
		checkHome,
		checkKeepsShipped,
		checkObjects,
		checkSignatures,
		checkGate,
		checkGateAgain,
	}
)

// Check returns the first refusal.
func (rules Rules) Check(p Proposal) error {
	for _, rule := range rules {
		if err := rule(p); err != nil {
			return err
		}
	}
	return nil
}
