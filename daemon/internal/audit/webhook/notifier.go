package webhook

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"oodrel/daemon/api"
	"oodrel/daemon/config"
	"oodrel/daemon/internal/apps"
	"oodrel/daemon/internal/audit"
	"oodrel/daemon/internal/auth"
	"oodrel/internal/codes"
	"oodrel/internal/fault"
	"oodrel/internal/wake"
)

// Notifier keeps the webhooks of one configuration up with the audit log.
type Notifier struct {
	apps  *apps.Set
	audit *audit.Recorder
	// since is when the webhooks were read. One that is new hears of all that follows.
	since time.Time
}

// NewNotifier starts nothing.
func NewNotifier(set *apps.Set, recorder *audit.Recorder) *Notifier {
	return &Notifier{apps: set, audit: recorder, since: time.Now().UTC()}
}

// Check refuses webhooks whose files cannot be used.
func (n *Notifier) Check() error {
	for _, configured := range n.apps.Config.Webhooks {
		if _, err := Load(configured); err != nil {
			return err
		}
	}
	return nil
}

// Run delivers until ctx ends. It has the audit log follow the journals meanwhile.
func (n *Notifier) Run(ctx context.Context) {
	var running sync.WaitGroup
	defer running.Wait()
	if err := ForgetOthers(n.audit.Log, n.apps.Config.Webhooks); err != nil {
		n.apps.Log.Warn("the places of removed webhooks were kept", "error", err)
	}
	var senders []*Sender
	for _, configured := range n.apps.Config.Webhooks {
		hook, err := Load(configured)
		if err != nil {
			n.apps.Log.Error(err.Error(), "hint", "its events wait for the next reload")
			continue
		}
		sender := &Sender{Hook: hook, Audit: n.audit.Log, Log: n.apps.Log, Since: n.since, Wake: make(chan struct{}, 1), Record: n.audit.Record}
		senders = append(senders, sender)
		running.Go(func() { sender.Run(ctx) })
	}
	n.audit.Follow(ctx, func() {
		for _, sender := range senders {
			wake.Up(sender.Wake)
		}
	})
}

// List says how delivery stands.
func (n *Notifier) List(caller auth.Caller, _ struct{}) (api.WebhooksOutput, error) {
	out := api.WebhooksOutput{Webhooks: []api.WebhookStatus{}}
	if err := caller.RequireWholeHost(); err != nil {
		return out, err
	}
	for _, hook := range n.apps.Config.Webhooks {
		status, err := Status(n.audit.Log, hook)
		if err != nil {
			return out, err
		}
		out.Webhooks = append(out.Webhooks, status)
	}
	return out, nil
}

// Ping sends a test event.
func (n *Notifier) Ping(caller auth.Caller, in api.PingInput) (api.PingOutput, error) {
	if err := caller.RequireWholeHost(); err != nil {
		return api.PingOutput{}, err
	}
	i := slices.IndexFunc(n.apps.Config.Webhooks, func(hook config.Webhook) bool { return hook.Name == in.Name })
	if i < 0 {
		return api.PingOutput{}, n.noSuchWebhook(in.Name)
	}
	hook, err := Load(n.apps.Config.Webhooks[i])
	began := time.Now()
	if err == nil {
		err = hook.Ping(n.apps.Leaving, caller.Name)
	}
	return api.PingOutput{Name: in.Name, Seconds: time.Since(began).Seconds()}, err
}

func (n *Notifier) noSuchWebhook(name string) error {
	problem := fault.New(codes.NoSuchWebhook, "there is no webhook %.80q", name)
	var names []string
	for _, hook := range n.apps.Config.Webhooks {
		names = append(names, hook.Name)
	}
	if names == nil {
		return problem.WithHint("add one under `webhooks` in the host's configuration, and have the daemon reload it")
	}
	return problem.WithHint("name one of %s", strings.Join(names, ", "))
}
