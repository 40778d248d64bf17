package webhook

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"oodrel/daemon/api"
	"oodrel/daemon/config"
	"oodrel/daemon/internal/audit"
	"oodrel/internal/text"
	"oodrel/release"
)

const (
	eventTest config.Event = "test"
	// maxText stays below the 3,000 characters of a Slack block.
	maxText = 2000
)

// event is the body that a webhook without a template sends.
type event struct {
	Event config.Event `json:"event"`
	// ID stays the same when an event is sent again.
	ID   string `json:"id"`
	Host string `json:"host"`
	// Text says it all, for people.
	Text string `json:"text"`
	api.AuditEntry
}

// kinds lists the events that an entry counts as, its own first.
func kinds(entry api.AuditEntry) []config.Event {
	switch outcome := entry.Outcome; {
	case entry.Action == audit.ActionDrift:
		return []config.Event{config.EventDrift}
	case entry.Operation == "" || outcome == release.OutcomeRefused || outcome == release.OutcomeUnchanged:
		return nil
	case outcome == release.OutcomeAwaiting && (entry.Approval == nil || !entry.Approval.Opened):
		return nil
	case outcome == release.OutcomeAwaiting:
		return []config.Event{config.EventApproval}
	}
	switch entry.Action {
	case release.ActionEscalate, release.ActionApprove, release.ActionReject:
		return []config.Event{config.EventApproval}
	case release.ActionRollback:
		return []config.Event{config.EventRollback}
	case release.ActionDeploy, release.ActionActivate:
		if entry.Outcome == release.OutcomeRolledBack {
			return []config.Event{config.EventActivation, config.EventRollback}
		}
		return []config.Event{config.EventActivation}
	}
	return nil
}

func wants(hook config.Webhook, entry api.AuditEntry) bool {
	return (hook.Apps == nil || slices.Contains(hook.Apps, entry.App)) &&
		slices.ContainsFunc(kinds(entry), func(kind config.Event) bool { return slices.Contains(hook.Events, kind) })
}

func eventOf(host string, entry api.AuditEntry) event {
	what := strings.TrimSpace(string(entry.Action) + " " + entry.Release)
	headline := fmt.Sprintf("%s by %s: %s", what, entry.Actor, strings.ReplaceAll(string(entry.Outcome), "_", " "))
	if entry.Action == audit.ActionDrift {
		headline = "drift " + string(entry.Outcome)
	}
	lines := []string{fmt.Sprintf("[oodrel] %s on %s: %s", entry.App, host, headline), fmt.Sprintf("%.800s", entry.Message)}
	if request := entry.Approval; request != nil && len(request.Awaits) > 0 {
		lines = append(lines, fmt.Sprintf("request %s awaits %s", request.ID, strings.Join(request.Awaits, ", ")))
	}
	if changes := describeChanges(entry); changes != "" {
		lines = append(lines, changes)
	}
	if len(entry.Allowed) > 0 {
		lines = append(lines, strings.TrimSuffix(fmt.Sprintf("overrides %s: %.200s", strings.Join(entry.Allowed, ", "), entry.Reason), ": "))
	}
	// An event can be told long after it happened.
	lines = append(lines, entry.Time.Format(time.RFC3339))
	for i, line := range lines {
		lines[i] = text.Escape(strings.Join(strings.Fields(line), " "), "")
	}
	id := entry.Hash
	if entry.Operation != "" { // the same in a log that was made again from the journals
		id = entry.Operation + "-" + string(entry.Outcome)
	}
	return event{Event: kinds(entry)[0], ID: id, Host: host, Text: fmt.Sprintf("%.*s", maxText, strings.Join(lines, "\n")), AuditEntry: entry}
}

func describeChanges(entry api.AuditEntry) string {
	shown := entry.Changes[:min(len(entry.Changes), 5)]
	var parts []string
	for _, change := range shown {
		parts = append(parts, fmt.Sprintf("%s %.100s", change.Kind, path.Base(change.Path)))
	}
	if more := len(entry.Changes) - len(shown) + entry.Omitted; more > 0 {
		parts = append(parts, fmt.Sprintf("and %d more", more))
	}
	return strings.Join(parts, ", ")
}

func testEvent(host, actor string) event {
	now := time.Now().UTC()
	return event{
		Event: eventTest, ID: fmt.Sprint("test-", now.UnixNano()), Host: host, Text: fmt.Sprintf("[oodrel] %s: a test event from %s", host, actor),
		AuditEntry: api.AuditEntry{Time: now, Actor: actor, Action: "ping", Outcome: release.OutcomeSucceeded, Message: "a test event"},
	}
}
