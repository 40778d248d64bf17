package main

import (
	"cmp"
	"context"
	"time"

	"oodrel/daemon/api"
)

// watchInterval is the longest that a save waits to be seen.
const watchInterval = 80 * time.Millisecond

// watchSources takes the stamp before each round, so that it misses no save. A generate step's own
// writes would then set it off for ever, so the job gives the stamp from just after that step.
// With andReleases, a release that the development instance lacks gets one round too.
func watchSources(ctx context.Context, f *jobFlags, project api.WorkspaceInput, andReleases bool, round func() (api.Job, error)) error {
	for seen, seenBase := "", ""; ctx.Err() == nil; time.Sleep(watchInterval) {
		now, err := call(f.cli, api.SourceStamp, api.StampInput(project))
		if err != nil {
			return err
		}
		released := andReleases && now.NewBase != "" && now.NewBase != seenBase
		seenBase = now.NewBase
		if now.Stamp == seen && !released {
			continue
		}
		job, err := round()
		err = f.report(job, err)
		if err != nil && (job.ID == "" || job.Outcome == "cancelled") {
			return err
		}
		if err != nil {
			f.fail(err)
		}
		seen = cmp.Or(job.Stamp, now.Stamp)
	}
	return nil
}
