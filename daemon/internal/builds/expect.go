package builds

import (
	"slices"
	"strings"

	"oodrel/daemon/api"
	"oodrel/daemon/internal/builds/shipping"
	"oodrel/daemon/internal/builds/workspaces"
	"oodrel/internal/codes"
	"oodrel/internal/fault"
)

// checkExpected refuses a deploy of other sources than its dry run has shown.
func (j *job) checkExpected(in api.DeployInput) error {
	if in.Expect == "" {
		return nil
	}
	sum, _, err := j.listSources(j.ctx, j.workspace, false)
	if err == nil && sum != in.Expect {
		return notAsExpected("the sources have changed since the dry run")
	}
	return err
}

// settleExpected follows the build. A dry run stands for the workspace as the build has left it, by-products included.
func (j *job) settleExpected(in api.DeployInput, builtFrom workspaces.Listing) error {
	if in.Expect == "" && !in.DryRun {
		return nil
	}
	sum, now, err := j.listSources(j.ctx, j.workspace, false)
	if err != nil {
		return err
	}
	// A generate step may write any source, so its work cannot be told from somebody's edit.
	edited := slices.DeleteFunc(shipping.Changed(builtFrom, now), func(name string) bool {
		return j.project.Generate != nil || !strings.Contains("/"+name, "/src/")
	})
	switch {
	case len(edited) > 0 && in.Expect != "":
		return notAsExpected("sources have changed while the build ran: " + someOf(edited))
	case len(edited) > 0:
		sum = j.snapshot().Source.Digest
	}
	if in.DryRun {
		j.update(func(job *api.Job) { job.Expect = sum })
	}
	return nil
}

func notAsExpected(why string) error {
	return fault.New(codes.Conflict, "%s; nothing was deployed", why).WithHint("make another dry run, and look at what would ship now")
}
