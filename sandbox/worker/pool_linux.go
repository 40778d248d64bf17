package worker

import (
	"context"
	"log/slog"
	"slices"
	"sync"
	"time"

	"oodrel/internal/codes"
	"oodrel/internal/fault"
	"oodrel/sandbox"
)

// Pool gives each project one worker at most, and runs a few projects side by side.
type Pool struct {
	// Workers bounds the sandboxes, idle ones too. Queue bounds the jobs that wait.
	Workers, Queue  int
	Idle, Heartbeat time.Duration
	Log             *slog.Logger

	mu      sync.Mutex
	places  []*place // the one that has rested longest comes first
	waiting []*Turn
}

// place is one project's seat in the pool.
type place struct {
	project string
	turn    *Turn // nil while it rests
	expiry  *time.Timer
	// These belong to whoever has the turn.
	worker *Worker
	kind   string
}

// Turn is one job's claim on its project's worker.
type Turn struct {
	pool    *Pool
	project string
	granted chan struct{}
	place   *place
	evicted *place
}

// Enqueue refuses at once if the queue is full. The caller must end the turn with Done.
func (p *Pool) Enqueue(project string) (*Turn, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	turn := &Turn{pool: p, project: project, granted: make(chan struct{})}
	if p.seat(turn) {
		return turn, nil
	}
	if len(p.waiting) >= p.Queue {
		return nil, fault.New(codes.QueueFull, "no worker is free, and %d jobs wait already", len(p.waiting)).
			WithHint("try again later; `oodrel job` lists the jobs, and `oodrel cancel ID` ends one")
	}
	p.waiting = append(p.waiting, turn)
	return turn, nil
}

func (p *Pool) seat(turn *Turn) bool {
	i := slices.IndexFunc(p.places, func(c *place) bool { return c.project == turn.project })
	if i < 0 {
		if len(p.places) >= p.Workers {
			resting := slices.IndexFunc(p.places, func(c *place) bool { return c.turn == nil })
			if resting < 0 {
				return false
			}
			turn.evicted = p.places[resting]
			p.places = slices.Delete(p.places, resting, resting+1)
		}
		i, p.places = len(p.places), append(p.places, &place{project: turn.project})
	}
	if p.places[i].turn != nil {
		return false
	}
	turn.place, p.places[i].turn = p.places[i], turn
	close(turn.granted)
	return true
}

// Wait returns when the turn has come.
func (t *Turn) Wait(ctx context.Context) error {
	select {
	case <-t.granted:
		t.evicted.vacate()
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// Worker returns the project's worker. One that has ended, or is of another kind, is replaced.
func (t *Turn) Worker(kind string, spec sandbox.Spec) (_ *Worker, err error) {
	seat, log := t.place, t.pool.Log.With("workspace", t.project)
	if seat.worker == nil || !seat.worker.alive() || seat.kind != kind {
		seat.vacate()
		if seat.worker, err = start(spec, t.pool.Heartbeat, log); err != nil {
			return nil, err
		}
		seat.kind = kind
		log.Info("a worker has started")
	}
	return seat.worker, nil
}

func (c *place) vacate() {
	if c != nil && c.worker != nil {
		c.worker.end()
		c.worker = nil
	}
}

// Done gives the turn up, whether it has come or not. It may be called again.
func (t *Turn) Done() {
	p := t.pool
	p.mu.Lock()
	defer p.mu.Unlock()
	t.evicted.vacate()
	if seat := t.place; seat != nil && seat.turn == t {
		seat.turn, p.places = nil, append(slices.DeleteFunc(p.places, func(c *place) bool { return c == seat }), seat)
		if seat.expiry != nil {
			seat.expiry.Stop()
		}
		seat.expiry = time.AfterFunc(p.Idle, func() { p.endResting(func(c *place) bool { return c == seat }) })
	}
	p.waiting = slices.DeleteFunc(p.waiting, func(other *Turn) bool { return other == t || p.seat(other) })
}

func (p *Pool) endResting(which func(*place) bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.places = slices.DeleteFunc(p.places, func(c *place) bool {
		if c.turn != nil || !which(c) {
			return false
		}
		c.vacate()
		p.Log.Info("an idle worker has ended", "workspace", c.project)
		return true
	})
}

// Close ends the workers. Every turn must be done.
func (p *Pool) Close() { p.endResting(func(*place) bool { return true }) }

// Seat describes one worker.
type Seat struct {
	Project string
	Busy    bool
}

// Seats lists the workers, and counts the jobs that wait.
func (p *Pool) Seats() (seats []Seat, waiting int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, c := range p.places {
		if c.turn != nil || (c.worker != nil && c.worker.alive()) {
			seats = append(seats, Seat{c.project, c.turn != nil})
		}
	}
	return seats, len(p.waiting)
}
