package mcpserver

import (
	"context"
	"encoding/json"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"oodrel/daemon/api"
	"oodrel/daemon/client"
	"oodrel/internal/codes"
	"oodrel/internal/fault"
	"oodrel/release"
)

const (
	pollInterval = 300 * time.Millisecond
	// heartbeat repeats a long step, so that a client's timeout begins anew.
	heartbeat = 10 * time.Second
)

// following is a call that takes a while. Its idempotency key finds its operation meanwhile.
type following struct {
	*toolbox
	request *mcp.CallToolRequest
	key     string

	// told counts the steps that were reported, and sent the notifications.
	told, sent int
	last       string
	lastSent   time.Time
}

// follow makes the call, reports its steps, and cancels its job if the call is cancelled.
func (b *toolbox) follow(ctx context.Context, request *mcp.CallToolRequest, spec api.Spec, wanted asked, arguments json.RawMessage) (json.RawMessage, error) {
	f := &following{toolbox: b, request: request, key: api.OwnKey()}
	var answer json.RawMessage
	var failure error
	answered := make(chan struct{})
	go func() {
		defer close(answered)
		answer, failure = b.daemon.CallJSON(spec, arguments, f.key)
	}()
	for {
		select {
		case <-answered:
			var ended api.Job
			if json.Unmarshal(answer, &ended) == nil {
				f.report(ctx, stepsOf(ended))
			}
			return answer, failure
		case <-ctx.Done():
			if wanted.Workspace != "" && b.canUse(api.JobCancel.Spec) { // any other operation goes on, as after Ctrl-C
				f.cancelJob(answered)
			}
			return nil, fault.New(codes.Cancelled, "the call was cancelled").WithHint("an activation that had begun goes on; `status` shows it")
		case <-time.After(pollInterval):
			if request.Params.GetProgressToken() != nil {
				f.report(ctx, f.look(spec, arguments))
			}
		}
	}
}

func stepsOf(job api.Job) (names []string) {
	for _, step := range job.Steps {
		names = append(names, step.Name)
	}
	if job.Deployment != nil {
		names = append(names, stepsOf(api.Job{Operation: *job.Deployment})...)
	}
	return names
}

// look returns the steps so far. What it cannot see costs only a report, so it passes over failures.
func (f *following) look(spec api.Spec, arguments json.RawMessage) []string {
	if spec.Output == api.FleetRollout.Output {
		var in api.RolloutInput
		_ = json.Unmarshal(arguments, &in.AppInput)
		if time.Since(f.lastSent) > heartbeat { // it counts against the token's budget
			rollout, _ := client.Call(f.daemon, api.FleetRollout, in, "")
			f.last = rollout.Message
		}
		return nil
	}
	if !f.canUse(api.Lookup.Spec) {
		return nil
	}
	var job api.Job
	job.Operation, _ = client.Call(f.daemon, api.Lookup, api.LookupInput{Key: f.key}, "")
	if job.Outcome == release.OutcomeQueued {
		f.last = "waiting for its turn"
	}
	if job.Action == release.ActionDeploy {
		deployment, _ := client.Call(f.daemon, api.Lookup, api.LookupInput{Key: "job " + job.ID}, "")
		job.Deployment = &deployment
	}
	return stepsOf(job)
}

func (f *following) report(ctx context.Context, steps []string) {
	for ; f.told < len(steps); f.told++ {
		f.last = steps[f.told]
		f.notify(ctx)
	}
	if f.last != "" && time.Since(f.lastSent) > heartbeat {
		f.notify(ctx)
	}
}

func (f *following) notify(ctx context.Context) {
	token := f.request.Params.GetProgressToken()
	if token == nil {
		return
	}
	f.sent++
	f.lastSent = time.Now()
	// It fails only if the client has gone.
	_ = f.request.Session.NotifyProgress(ctx, &mcp.ProgressNotificationParams{ProgressToken: token, Progress: float64(f.sent), Message: f.last})
}

// cancelJob waits for the job to be there, since the cancellation can overtake the call.
func (f *following) cancelJob(answered <-chan struct{}) {
	for {
		job, err := client.Call(f.daemon, api.JobGet, api.LookupInput{Key: f.key}, "")
		if err == nil {
			_, err = client.Call(f.daemon, api.JobCancel, api.LookupInput{ID: job.ID}, "")
		}
		if !fault.Is(err, codes.NoSuchOperation) && !fault.Is(err, codes.BudgetCalls) {
			return
		}
		select {
		case <-answered:
			return
		case <-time.After(pollInterval):
		}
	}
}
