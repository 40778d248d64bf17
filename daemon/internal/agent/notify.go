package agent

import (
	"context"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"oodrel/daemon/api"
	"oodrel/daemon/config"
	"oodrel/daemon/internal/audit/webhook"
	"oodrel/internal/fault"
)

// answerFirst lets an operation's answer go before the scribe takes a core.
const answerFirst = 20 * time.Millisecond

// CheckWebhooks refuses webhooks whose files cannot be used.
func (a *Agent) CheckWebhooks() error {
	for _, configured := range a.config.Webhooks {
		if _, err := webhook.Load(configured); err != nil {
			return err
		}
	}
	a.witness.mu.Lock()
	defer a.witness.mu.Unlock()
	a.witness.configured = time.Now().UTC()
	return nil
}

// notify runs in the daemon until ctx ends. It keeps the audit log up with the journals, and the webhooks up with the log.
func (a *Agent) notify(ctx context.Context) {
	var running sync.WaitGroup
	defer running.Wait()
	if err := webhook.ForgetOthers(a.witness.log, a.config.Webhooks); err != nil {
		a.Log.Warn("the places of removed webhooks were kept", "error", err)
	}
	a.witness.mu.Lock()
	s, since := scribe{agent: a}, a.witness.configured
	a.witness.mu.Unlock()
	for _, configured := range a.config.Webhooks {
		hook, err := webhook.Load(configured)
		if err != nil {
			a.Log.Error(err.Error(), "hint", "its events wait for the next reload")
			continue
		}
		courier := &webhook.Courier{Hook: hook, Audit: a.witness.log, Log: a.Log, Since: since, Wake: make(chan struct{}, 1), Record: a.Record}
		s.couriers = append(s.couriers, courier)
		running.Go(func() { courier.Run(ctx) })
	}
	for ticker := time.Tick(glanceInterval); ; {
		s.glance()
		select {
		case <-ctx.Done():
			return
		case <-ticker:
		case <-a.witness.grown:
			time.Sleep(answerFirst)
		}
	}
}

// scribe does nothing but look at sizes while nothing happens.
type scribe struct {
	agent    *Agent
	couriers []*webhook.Courier
	// sizes are those of the journals and the log when all was last written.
	sizes     []int64
	complaint string
}

func (s *scribe) glance() {
	a, w := s.agent, &s.agent.witness
	if w.flood.Due(time.Now()) && a.roomForStrangers() {
		w.summarise()
	}
	sizes := []int64{0}
	if info, err := os.Stat(w.log.Path()); err == nil {
		sizes[0] = info.Size()
	}
	for _, app := range a.visible(itself) {
		sizes = append(sizes, app.JournalSize())
	}
	if slices.Equal(sizes, s.sizes) && len(w.log.Held()) == 0 {
		return
	}
	if err := a.writeAudit(glanceInterval); err == nil {
		s.sizes, s.complaint = sizes, ""
	} else if err.Error() != s.complaint {
		s.complaint = err.Error()
		a.Log.Error("the audit log is behind, and catches up once the cause is gone", "error", err)
	}
	for _, courier := range s.couriers {
		select {
		case courier.Wake <- struct{}{}:
		default:
		}
	}
}

// Webhooks says how delivery stands.
func (a *Agent) Webhooks(caller Caller, _ struct{}) (api.WebhooksOutput, error) {
	out := api.WebhooksOutput{Webhooks: []api.WebhookStatus{}}
	if err := caller.RequireWholeHost(); err != nil {
		return out, err
	}
	for _, hook := range a.config.Webhooks {
		status, err := webhook.Status(a.witness.log, hook)
		if err != nil {
			return out, err
		}
		out.Webhooks = append(out.Webhooks, status)
	}
	return out, nil
}

// PingWebhook sends a test event.
func (a *Agent) PingWebhook(caller Caller, in api.PingInput) (api.PingOutput, error) {
	if err := caller.RequireWholeHost(); err != nil {
		return api.PingOutput{}, err
	}
	i := slices.IndexFunc(a.config.Webhooks, func(hook config.Webhook) bool { return hook.Name == in.Name })
	if i < 0 {
		return api.PingOutput{}, a.noSuchWebhook(in.Name)
	}
	hook, err := webhook.Load(a.config.Webhooks[i])
	began := time.Now()
	if err == nil {
		err = hook.Ping(a.leaving, caller.Name)
	}
	return api.PingOutput{Name: in.Name, Seconds: time.Since(began).Seconds()}, err
}

func (a *Agent) noSuchWebhook(name string) error {
	problem := fault.New(fault.Usage, "no_such_webhook", "there is no webhook %.80q", name)
	var names []string
	for _, hook := range a.config.Webhooks {
		names = append(names, hook.Name)
	}
	if names == nil {
		return problem.WithHint("add one under `webhooks` in the host's configuration, and have the daemon reload it")
	}
	return problem.WithHint("name one of %s", strings.Join(names, ", "))
}
