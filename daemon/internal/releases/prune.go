package releases

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"oodrel/daemon/api"
	"oodrel/daemon/internal/apps"
	"oodrel/daemon/internal/auth"
	"oodrel/daemon/internal/jvm/applog"
	"oodrel/internal/codes"
	"oodrel/internal/fault"
	"oodrel/release"
)

// Prune removes old releases, abandoned ones, and the objects that no release needs.
func (s *Service) Prune(caller auth.Caller, in api.Change) (release.Operation, error) {
	return s.submitWhole(caller, release.ActionPrune, in, func(op *operation) (apps.Plan, error) {
		releases, err := op.App.Prunable(op.App.Retention())
		op.Update(func(operation *release.Operation) { operation.Pruned = ids(releases) })
		what := cmp.Or(strings.Join(ids(releases[:min(len(releases), 10)]), ", "), "no release")
		if len(releases) > 10 {
			what += fmt.Sprintf(" and %d more", len(releases)-10)
		}
		return apps.Plan{Summary: "prune " + what, Run: func() error { return prune(op.Operation, s.apps.Store, releases, what) }}, err
	})
}

func ids(releases []release.Info) (ids []string) {
	for _, info := range releases {
		ids = append(ids, info.ID)
	}
	return ids
}

func prune(op *apps.Operation, store *release.Store, releases []release.Info, what string) error {
	op.Step("remove trees")
	if err := discard(op, releases); err != nil {
		return err
	}
	if err := errors.Join(op.Session.Sweep(op.App.Retention()), expireLogs(op.App)); err != nil {
		return err
	}
	op.Step("remove objects")
	freed, done, err := store.Collect()
	if err != nil {
		return err
	}
	end := apps.Ending{Outcome: release.OutcomeSucceeded, Message: fmt.Sprintf("pruned %s; removed %s of stored files", what, humanize.IBytes(uint64(freed)))}
	if !done {
		end.Message = "pruned " + what + "; stored files stay until the upload that is under way has ended"
	}
	op.App.Host.Untidy.Store(!done)
	if len(releases) == 0 && freed == 0 {
		end.Outcome, end.Message = release.OutcomeUnchanged, "there is nothing to prune"
	}
	return op.Finish(end)
}

func discard(op *apps.Operation, releases []release.Info) error {
	if len(releases) == 0 {
		return nil
	}
	op.App.Host.Untidy.Store(true)
	if err := op.Session.Prune(releases); err != nil {
		return err
	}
	return expireLogs(op.App)
}

// expireLogs goes by the journal's word that a release was pruned.
func expireLogs(app *apps.App) error {
	return applog.Expire(app.LogDir(), time.Now().Add(-app.Config.Log.Retain), func(id string) bool {
		info, _, err := app.Find(id)
		return err != nil || info.State != release.Pruned
	})
}

// maxPrunedAfterwards keeps a rollback from waiting long, once `keep` has been lowered.
const maxPrunedAfterwards = 10

// pruneAfterwards follows an activation's answer, which nobody should wait longer for. If another
// operation has the lock by then, the next activation prunes.
func pruneAfterwards(op *apps.Operation) {
	if !op.Prunes {
		return
	}
	defer op.App.Pruning.Unlock()
	runtime.Gosched() // the answer goes first
	if err := pruneSome(op); err != nil && !fault.Is(err, codes.Busy) {
		op.App.Host.Log.Warn("old releases were not pruned", "app", op.App.Name, "error", err, "hint", "run `"+op.Command("prune")+"`")
	}
}

func pruneSome(op *apps.Operation) (err error) {
	if op.Session, err = op.App.Housekeeping(release.ActionPrune, 0); err != nil {
		return err
	}
	releases, err := op.App.Prunable(op.App.Retention())
	if err == nil {
		err = discard(op, releases[:min(len(releases), maxPrunedAfterwards)])
	}
	prelink(op)
	return errors.Join(err, op.Session.SweepHomeJars(op.App.Retention()), op.Session.Unlock())
}

// prelink only saves time, so the next release does without if it fails.
func prelink(op *apps.Operation) {
	active, manifest, err := op.App.Release(op.Snapshot().Active)
	if err == nil {
		err = op.Session.Prelink(active, manifest)
	}
	if err != nil {
		op.App.Host.Log.Debug("the next tree was not prelinked", "app", op.App.Name, "error", err)
	}
}
