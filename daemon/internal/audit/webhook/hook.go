// Package webhook tells receivers of what the audit log records. It only reads that log, so it can
// never hold up a release.
package webhook

import (
	"context"
	"net/url"
	"os"
	"strings"
	"unicode"

	"oodrel/daemon/config"
	"oodrel/internal/codes"
	"oodrel/internal/fault"
	"oodrel/internal/text"
)

// Hook is a webhook with its files read. None of its errors shows any part of the URL.
type Hook struct {
	config.Webhook
	host   string
	url    *url.URL
	secret string
	body   *template
}

// Load reads a webhook's files.
func Load(configured config.Webhook) (*Hook, error) {
	bad := func(format string, args ...any) *fault.Error {
		return fault.New(codes.BadWebhook, "webhook %s: "+format, append([]any{configured.Name}, args...)...).
			WithHint("correct that file; docs/audit.md describes it")
	}
	h := &Hook{Webhook: configured}
	address, err := text.ReadFile(h.URLFile)
	if err != nil {
		return nil, bad("cannot read its url_file: %w", err)
	}
	address = strings.TrimSpace(address)
	h.url, err = url.Parse(address)
	if err != nil || (h.url.Scheme != "http" && h.url.Scheme != "https") || h.url.Host == "" || strings.ContainsFunc(address, unicode.IsSpace) {
		return nil, bad("%s must hold one http or https URL, and nothing else", h.URLFile)
	}
	if h.SecretFile != "" {
		if h.secret, err = config.ReadSecret(h.SecretFile); err != nil {
			return nil, bad("its secret_file cannot be used: %s", err.Error())
		}
	}
	if h.TemplateFile != "" {
		source, err := text.ReadFile(h.TemplateFile)
		if err == nil {
			h.body, err = parseTemplate(source)
		}
		if err != nil {
			return nil, bad("the template %s cannot be used: %w", h.TemplateFile, err)
		}
	}
	h.host, err = os.Hostname()
	return h, err
}

// Ping sends a test event, once.
func (h *Hook) Ping(ctx context.Context, actor string) error {
	if failure := h.send(ctx, testEvent(h.host, actor)); failure != nil {
		return fault.New(codes.WebhookFailed, "webhook %s: %s", h.Name, failure.problem).WithHint("check the receiver, and the URL in %s", h.URLFile)
	}
	return nil
}
