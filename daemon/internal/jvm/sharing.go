package jvm

import (
	"cmp"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"oodrel/daemon/internal/jvm/keeper"
	"oodrel/daemon/internal/jvm/sharing"
)

// shared returns the spec with class sharing, or as it is if anything stands in the way.
// live is the JVM that the spec is to restart, if it is not for a start now.
func (k *Kept) shared(spec keeper.Spec, _ Launch, live *Process) keeper.Spec {
	if live != nil { // only reload asks for that
		return spec
	}
	store, spare := sharing.StoreOf(filepath.Dir(k.keeper.Dir)), 0
	var err error
	switch {
	case !k.app.Run.ClassSharing:
	case k.app.Strategy.Reloads():
		err = errors.New("the strategy is reload")
	default:
		options, env := k.trialOptions(spec)
		spec.Argv, err = store.Command(spec, options, env)
		spare = 1 // for the rollback of a platform
	}
	if err != nil {
		sharing.Note(spec.Log, "not used: %v", err)
	}
	inUse, err := k.commandsInUse(spec)
	if err == nil {
		err = store.Sweep(inUse, spare)
	}
	if err != nil {
		sharing.Note(spec.Log, "old archives were not removed: %v", err)
	}
	return spec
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

// Proved tells class sharing that a JVM is healthy.
func Proved(jvm Process) {
	sharing.StoreOf(filepath.Dir(filepath.Dir(jvm.Spec.Tree))).Proved(jvm.Spec, jvm.PID)
}
