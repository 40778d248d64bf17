package jvm

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"oodrel/daemon/internal/jvm/keeper"
	"oodrel/daemon/internal/jvm/sharing"
)

func (k *Kept) archives() sharing.Store { return sharing.StoreOf(filepath.Dir(k.keeper.Dir)) }

// shared returns the spec with class sharing, or as it is if anything stands in the way.
func (k *Kept) shared(spec keeper.Spec) keeper.Spec {
	if !k.app.Run.ClassSharing {
		return spec
	}
	if k.app.Strategy.Reloads() {
		sharing.Note(spec.Log, "not used: the strategy is reload")
		return spec
	}
	options, env := k.trialOptions(spec)
	command, err := k.archives().Command(spec, options, env)
	if err != nil {
		sharing.Note(spec.Log, "not used: %v", err)
	}
	spec.Argv = command
	return spec
}

// Proved tells class sharing that a JVM is healthy. Nothing is swept before that, since a failed start may go back to an earlier command.
func (k *Kept) Proved(jvm Process) {
	k.archives().Proved(jvm.Spec, jvm.PID)
	spare := 0
	if k.app.Run.ClassSharing && !k.app.Strategy.Reloads() {
		spare = 1 // for the rollback of a platform
	}
	inUse, err := k.commandsInUse(jvm.Spec)
	if err == nil {
		err = k.archives().Sweep(inUse, spare)
	}
	if err != nil {
		sharing.Note(jvm.Spec.Log, "old archives were not removed: %v", err)
	}
}

// commandsInUse joins the spec's command with those that JVMs run, or would be restarted with.
func (k *Kept) commandsInUse(spec keeper.Spec) (string, error) {
	record, err := keeper.ReadRecord(k.keeper.Dir)
	args := spec.Argv
	if record != nil && record.Phase != keeper.Exited {
		jvms := []keeper.Kept{record.Kept}
		if record.Beside != nil && record.Beside.JVM.Alive() {
			jvms = append(jvms, record.Beside.Kept)
		}
		for _, jvm := range jvms {
			args = slices.Concat(args, jvm.Spec.Argv, cmp.Or(jvm.Next, &keeper.Spec{}).Argv)
		}
	}
	return strings.Join(args, " "), err
}
