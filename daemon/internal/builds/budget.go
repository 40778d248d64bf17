package builds

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"

	"oodrel/daemon/internal/auth"
	"oodrel/internal/codes"
	"oodrel/internal/disk"
	"oodrel/internal/fault"
)

const chargeEvery = 250 * time.Millisecond

// spending is STATE/budgets/TOKEN.json, so that a restart gives no new budget.
type spending struct {
	Day     string  `json:"day"`
	Seconds float64 `json:"seconds"`
}

func (s *Service) checkBudget(caller auth.Caller, jobs []*job) error {
	if caller.Token == nil {
		return nil
	}
	open := 0
	for _, other := range jobs {
		if other.Caller.Name == caller.Name && !other.snapshot().Outcome.Final() {
			open++
		}
	}
	if limit := caller.Token.Budget.Jobs; limit > 0 && open >= limit {
		return fault.New(codes.BudgetJobs, "the token %s has as many jobs as its budget allows at one time: %d", caller.Token.Name, limit).
			WithHint("wait for one to end, or cancel it; job/list shows them")
	}
	return s.charge(caller, 0)
}

// charge adds to the build time of this day in UTC, and fails once that is used up.
func (s *Service) charge(caller auth.Caller, used time.Duration) error {
	if caller.Token == nil || caller.Token.Budget.BuildTime == 0 {
		return nil
	}
	s.charging.Lock()
	defer s.charging.Unlock()
	file := filepath.Join(s.config.StateDir, "budgets", caller.Token.Name+".json")
	var spent spending
	data, err := os.ReadFile(file)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	// It is not synced, so a power cut can cost the count.
	if today := time.Now().UTC().Format(time.DateOnly); json.Unmarshal(data, &spent) != nil || spent.Day != today {
		spent = spending{Day: today}
	}
	spent.Seconds += used.Seconds()
	if used > 0 {
		data, _ = json.Marshal(spent) // a string and a number
		if err := errors.Join(os.MkdirAll(filepath.Dir(file), 0o700), disk.Replace(disk.Host(), file, data, 0o600)); err != nil {
			return fmt.Errorf("the build time cannot be counted: %w", err)
		}
	}
	if limit := caller.Token.Budget.BuildTime; spent.Seconds >= limit.Seconds() {
		return fault.New(codes.BudgetTime, "the token %s has used up its %s of build time for today", caller.Token.Name, limit).
			WithHint("stop, and tell whoever gave you the task; the budget is whole again at 00:00 UTC, or an operator can raise it")
	}
	return nil
}

// meter charges a job's time as it passes, so that jobs side by side cannot each spend the rest.
func (j *job) meter() (stop func()) {
	if j.Caller.Token == nil || j.Caller.Token.Budget.BuildTime == 0 {
		return func() {}
	}
	stopping, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		for last, ticks := time.Now(), time.Tick(chargeEvery); ; {
			select {
			case <-stopping:
				_ = j.charge(j.Caller, time.Since(last)) // the work is done, and the next job is refused
				return
			case now := <-ticks:
				if err := j.charge(j.Caller, now.Sub(last)); err != nil {
					j.cancel(err)
				}
				last = now
			}
		}
	}()
	return sync.OnceFunc(func() { close(stopping); <-stopped })
}
