package daemon

import (
	"bytes"
	"context"
	"crypto/tls"
	"maps"
	"slices"
	"strings"
	"time"

	systemd "github.com/coreos/go-systemd/v22/daemon"

	"oodrel/daemon/api"
	"oodrel/daemon/config"
	"oodrel/daemon/internal/auth"
	"oodrel/internal/codes"
	"oodrel/internal/fault"
)

// The actions under which the audit log has what is no operation.
const (
	actionReload      = "config/reload"
	actionTokenCreate = "token/create"
	actionStart       = "config/start"
	actionTokenChange = "token/change"
	actionTokenRevoke = "token/revoke"
)

// generation is all that the daemon makes of one reading of its files. None of it changes afterwards.
type generation struct {
	config    *config.Config
	tokens    *auth.Tokens
	tls       *tls.Config
	clientCAs config.Authorities
	services
}

// readCredentials begins a generation with the files that the configuration names.
func readCredentials(cfg *config.Config, earlier *auth.Tokens) (g *generation, err error) {
	if err := cfg.CheckExposure(); err != nil {
		return nil, err
	}
	g = &generation{config: cfg}
	g.tokens, err = auth.LoadTokens(cfg.Tokens, earlier)
	if err != nil || cfg.TLS == nil {
		return g, err
	}
	pair, err := config.ReadKeyPair(cfg.TLS.CertFile, cfg.TLS.KeyFile)
	if err != nil {
		return nil, err
	}
	// It offers no HTTP/2, which has no WebSocket, and no resumption, which would outlast a change of CA.
	g.tls = &tls.Config{Certificates: []tls.Certificate{*pair}, MinVersion: tls.VersionTLS12, SessionTicketsDisabled: true}
	if cfg.TLS.ClientCAFile != "" {
		g.clientCAs, err = config.ReadAuthorities(cfg.TLS.ClientCAFile)
		g.tls.ClientAuth, g.tls.ClientCAs = tls.RequireAndVerifyClientCert, g.clientCAs.Pool()
	}
	return g, err
}

func (g *generation) apps() []string { return slices.Collect(maps.Keys(g.config.Apps)) }

func (g *generation) expiry() time.Time {
	if g.tls == nil {
		return time.Time{}
	}
	return g.tls.Certificates[0].Leaf.NotAfter
}

// checkDates refuses a certificate that no client would take today.
func (g *generation) checkDates() error {
	if g.tls == nil {
		return nil
	}
	if leaf, now := g.tls.Certificates[0].Leaf, time.Now(); now.Before(leaf.NotBefore) || now.After(leaf.NotAfter) {
		return fault.New(codes.CertificateExpired, "the certificate in %s is valid only from %s to %s",
			g.config.TLS.CertFile, leaf.NotBefore.Format(time.RFC3339), leaf.NotAfter.Format(time.RFC3339)).
			WithHint("renew it, or check the host's clock; then run `oodrel reload`")
	}
	return nil
}

func (g *generation) sameCertificate(other *generation) bool {
	return g.tls == nil || slices.EqualFunc(g.tls.Certificates[0].Certificate, other.tls.Certificates[0].Certificate, bytes.Equal)
}

// successor reads every file again. Nothing is in force until all of them have passed.
func (g *generation) successor() (*generation, error) {
	cfg, err := config.Load(g.config.Path)
	if err != nil {
		return nil, err
	}
	if err := g.config.CheckReloadable(cfg); err != nil {
		return nil, err
	}
	next, err := readCredentials(cfg, g.tokens)
	if err != nil {
		return nil, err
	}
	// One that expired while in use must not keep a token from being revoked.
	if err := next.checkDates(); err != nil && !g.sameCertificate(next) {
		return nil, err
	}
	if next.services, err = g.reloaded(cfg); err != nil {
		return nil, err
	}
	return next, next.Webhooks.Check()
}

func (g *generation) changes(next *generation) []string {
	changes := append([]string{}, g.config.Changes(next.config)...)
	for _, token := range g.tokens.Changes(next.tokens) {
		changes = append(changes, "token "+token.Name+" "+token.What)
	}
	if !g.sameCertificate(next) {
		changes = append(changes, "certificate replaced")
	}
	if !g.clientCAs.Pool().Equal(next.clientCAs.Pool()) {
		changes = append(changes, "client CAs replaced")
	}
	return changes
}

// Reload puts the files into force as a whole, or not at all.
func (p *program) Reload(actor string, dryRun bool) (api.ReloadOutput, error) {
	p.reloading.Lock()
	defer p.reloading.Unlock()
	if p.stopping {
		return api.ReloadOutput{}, fault.New(codes.Stopping, "the daemon is stopping").WithHint("the next one reads the configuration when it starts")
	}
	if !dryRun {
		p.tellSystemd(systemd.SdNotifyReloading + "\n" + systemd.SdNotifyMonotonicUsec())
		defer p.tellSystemd(systemd.SdNotifyReady)
	}
	old := p.current.Load()
	next, err := old.successor()
	if err != nil {
		failure := fault.From(err)
		if !dryRun {
			p.keep(old, actor, failure)
		}
		return api.ReloadOutput{}, failure
	}
	out := api.ReloadOutput{Path: next.config.Path, Changes: old.changes(next)}
	if !dryRun {
		p.replace(old, next)
		p.recordReload(old, next, actor, out.Changes)
	}
	return out, nil
}

// LastFailure implements server.Reloader.
func (p *program) LastFailure() error {
	if failure := p.notReloaded.Load(); failure != nil {
		return failure
	}
	return nil
}

func (p *program) keep(old *generation, actor string, failure *fault.Error) {
	p.notReloaded.Store(failure)
	p.metrics.NotLoaded()
	old.Audit.RecordChange(actor, actionReload, "the earlier configuration stays", failure)
	p.log.Error("not reloaded, so the earlier configuration stays: "+failure.Message, "code", failure.Code, "hint", failure.Hint, "actor", actor)
}

func (p *program) replace(old, next *generation) {
	p.notReloaded.Store(nil)
	p.metrics.Loaded(next.apps(), next.expiry())
	p.current.Store(next)
	p.handler.Replace(p.serverOptions(next))
	p.stopWatch()
	next.Releases.BootAdded(old.Releases)
	p.watch(next)
}

func (p *program) recordReload(old, next *generation, actor string, changes []string) {
	summary := "nothing changed"
	if len(changes) > 0 {
		summary = strings.Join(changes, "; ")
	}
	next.Audit.RecordChange(actor, actionReload, summary, nil)
	for _, token := range old.tokens.Changes(next.tokens) {
		switch token.What {
		case auth.TokenAdded:
			recordToken(next.Audit, next.config, actor, actionTokenCreate, token.Name)
		case auth.TokenChanged:
			recordToken(next.Audit, next.config, actor, actionTokenChange, token.Name)
		case auth.TokenRevoked:
			next.Audit.RecordChange(actor, actionTokenRevoke, "token "+token.Name, nil)
		}
	}
	p.log.Info("reloaded", "changes", summary, "actor", actor)
}

// handOver is how long a new watch waits for the old one, which may be in a recovery that takes a JVM's start.
const handOver = 5 * time.Second

// watch has a generation look after the apps, once the one before has let go.
func (p *program) watch(g *generation) {
	watching, stop := context.WithCancel(context.Background())
	earlier, ended := p.watchEnded, make(chan struct{})
	p.stopWatch, p.watchEnded = stop, ended
	p.work.Go(func() {
		defer close(ended)
		if earlier != nil {
			select {
			case <-earlier:
			case <-time.After(handOver):
			}
		}
		g.watch(watching)
	})
}
