package keeper

// Detach runs a hidden verb in a process that outlives this one, as a keeper does.
func Detach(args ...string) error {
	if err := closeInheritedOnExec(); err != nil {
		return err
	}
	process := self(args...)
	if err := process.Start(); err != nil {
		return err
	}
	go process.Wait() //nolint:errcheck // only reaps; the verb reports its own faults
	return nil
}
