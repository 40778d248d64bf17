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
func watchSources(ctx context.Context, f *jobFlags, project api.WorkspaceInput, round func() (api.Job, error)) error {
	for seen := ""; ctx.Err() == nil; time.Sleep(watchInterval) {
		now, err := call(f.cli, api.SourceStamp, api.StampInput(project))
		if err != nil {
			return err
		}
		if now.Stamp == seen {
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
