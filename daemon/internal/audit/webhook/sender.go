package webhook

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"oodrel/daemon/api"
	"oodrel/daemon/config"
	"oodrel/daemon/internal/audit"
	"oodrel/daemon/internal/auth"
	"oodrel/internal/codes"
	"oodrel/internal/disk"
	"oodrel/release"
)

const (
	firstPause   = time.Second
	longestPause = 5 * time.Minute
)

// progress is one webhook's file beside the log.
type progress struct {
	Cursor    audit.Cursor `json:"cursor"`
	Delivered time.Time    `json:"delivered,omitzero"`
	Problem   string       `json:"problem,omitempty"`
}

func progressDir(log *audit.Log) string { return filepath.Join(log.Dir, "webhooks") }

func progressPath(log *audit.Log, name string) string {
	return filepath.Join(progressDir(log), name+".json")
}

func readProgress(log *audit.Log, name string) (p progress, err error) {
	data, err := os.ReadFile(progressPath(log, name))
	if err != nil {
		return p, err
	}
	if err := json.Unmarshal(data, &p); err != nil {
		return p, fmt.Errorf("%s: %w", progressPath(log, name), err)
	}
	return p, nil
}

// Status tells how delivery stands, in whichever process it runs.
func Status(log *audit.Log, hook config.Webhook) (api.WebhookStatus, error) {
	p, err := readProgress(log, hook.Name)
	status := api.WebhookStatus{Name: hook.Name, Events: hook.Events, Delivered: p.Delivered, Problem: p.Problem}
	if errors.Is(err, fs.ErrNotExist) {
		status.Problem = "no daemon has run with it yet"
		return status, nil
	}
	if err != nil {
		return status, err
	}
	err = log.Advance(&p.Cursor, func(entry api.AuditEntry, _ audit.Cursor) bool {
		if wants(hook, entry) {
			status.Pending++
		}
		return true
	})
	return status, err
}

// ForgetOthers drops the progress of webhooks that are gone, so that one which comes back is not sent the past.
func ForgetOthers(log *audit.Log, kept []config.Webhook) (err error) {
	files, _ := os.ReadDir(progressDir(log)) // before the first webhook there is none
	for _, file := range files {
		name, isProgress := strings.CutSuffix(file.Name(), ".json")
		if isProgress && !slices.ContainsFunc(kept, func(hook config.Webhook) bool { return hook.Name == name }) {
			err = errors.Join(err, disk.Discard(log.FS, progressPath(log, name)))
		}
	}
	return err
}

// Sender carries one webhook's events, in order and at least once.
type Sender struct {
	Hook  *Hook
	Audit *audit.Log
	Log   *slog.Logger
	// Since is where a webhook that is new begins.
	Since time.Time
	// Wake says that the log has grown.
	Wake chan struct{}
	// Record hears of an event that was given up.
	Record func(api.AuditEntry)

	progress progress
	// unsaved is set while the file is behind, as on a full disk.
	unsaved bool
}

// Run delivers until ctx ends. What was under way then is sent again by the next sender.
func (s *Sender) Run(ctx context.Context) {
	// After a reload, the last configuration's sender may still be saving its place.
	lock := flock.New(filepath.Join(progressDir(s.Audit), s.Hook.Name+".lock"))
	defer lock.Close()
	for complaint := ""; ctx.Err() == nil; {
		var err error
		if !lock.Locked() {
			err = s.begin(ctx, lock)
		}
		if err == nil {
			err = s.deliverAll(ctx)
		}
		again := time.After(firstPause)
		if err == nil {
			complaint, again = "", nil
		} else if err.Error() != complaint && ctx.Err() == nil {
			complaint = err.Error()
			s.Log.Error("a webhook cannot follow the audit log", "webhook", s.Hook.Name, "error", err)
		}
		select {
		case <-ctx.Done():
		case <-s.Wake:
		case <-again:
		}
	}
}

func (s *Sender) begin(ctx context.Context, lock *flock.Flock) (err error) {
	if err := disk.EnsureDirs(s.Audit.FS, progressDir(s.Audit), 0o700); err != nil {
		return err
	}
	if _, err := lock.TryLockContext(ctx, 10*time.Millisecond); err != nil {
		return err
	}
	s.progress, err = readProgress(s.Audit, s.Hook.Name)
	if err == nil {
		return nil
	}
	if !errors.Is(err, fs.ErrNotExist) {
		s.Log.Error("a webhook has lost its place, and goes on from now", "webhook", s.Hook.Name, "error", err)
	}
	s.progress = progress{Cursor: audit.Cursor{Floor: s.Since}}
	return s.save()
}

func (s *Sender) save() error {
	data, err := json.Marshal(s.progress)
	if err == nil {
		err = disk.ReplaceDurably(s.Audit.FS, progressPath(s.Audit, s.Hook.Name), data, 0o600)
	}
	s.unsaved = err != nil
	return err
}

// deliverAll saves its place only after an event: to pass over the other entries again does no harm.
func (s *Sender) deliverAll(ctx context.Context) error {
	err := s.Audit.Advance(&s.progress.Cursor, func(entry api.AuditEntry, next audit.Cursor) bool {
		if !wants(s.Hook.Webhook, entry) {
			return ctx.Err() == nil
		}
		if !s.deliver(ctx, entry) {
			return false
		}
		s.progress.Cursor = next
		_ = s.save() // tried again below
		return true
	})
	if err == nil && s.unsaved {
		return s.save()
	}
	return err
}

// deliver reports whether it is done with the entry, for better or worse.
func (s *Sender) deliver(ctx context.Context, entry api.AuditEntry) bool {
	e := eventOf(s.Hook.host, entry)
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		failed := s.Hook.send(ctx, e)
		switch {
		case failed == nil:
			s.progress.Delivered, s.progress.Problem = time.Now().UTC(), ""
			return true
		case ctx.Err() != nil:
			return false
		case failed.problem != s.progress.Problem:
			s.Log.Warn("a webhook fails: "+failed.problem, "webhook", s.Hook.Name, "entry", entry.Seq)
			s.progress.Problem = failed.problem
			_ = s.save() // deliverAll tries again
		}
		if !failed.passing || time.Since(entry.Time) >= s.Hook.RetryFor {
			s.Record(api.AuditEntry{
				App: entry.App, Release: entry.Release, Actor: auth.Itself.Name, Action: audit.ActionNotify, Outcome: release.OutcomeFailed, Code: codes.WebhookFailed,
				Message: fmt.Sprintf("webhook %s was not told of entry %d: %s", s.Hook.Name, entry.Seq, failed.problem),
			})
			return true
		}
		select {
		case <-ctx.Done():
			return false
		case <-time.After(max(pause, min(failed.wait, 2*longestPause))):
		}
	}
}
