// Package ops runs operations: releases, builds and decisions alike. It gives each an id and steps,
// runs it apart from its caller, and makes a repeated request wait for the first.
package ops

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"strings"
	"sync"
	"time"

	"oodrel/daemon/internal/auth"
	"oodrel/internal/fault"
	"oodrel/release"
)

// Progress is an operation while it runs. Only its own goroutine changes it; others take snapshots.
type Progress struct {
	Caller auth.Caller

	// id is the one that the caller was told. A replay gives the operation the first request's.
	id      string
	request *release.Request
	done    chan struct{}

	mu        sync.Mutex
	operation *release.Operation
	stepStart time.Time
}

// Track takes charge of a new operation, and gives it an id unless it has one.
func Track(caller auth.Caller, request *release.Request, operation *release.Operation) *Progress {
	operation.ID = cmp.Or(operation.ID, strings.ToLower(rand.Text()[:16]))
	operation.Actor = caller.Name
	operation.Key = caller.Key
	operation.Outcome = release.OutcomeQueued
	operation.Started = time.Now().UTC()
	return &Progress{Caller: caller, id: operation.ID, request: request, done: make(chan struct{}), operation: operation}
}

// Stored stands for an operation that this process does not run.
func Stored(operation release.Operation, request *release.Request) *Progress {
	return &Progress{id: operation.ID, request: request, operation: &operation}
}

func (p *Progress) progress() *Progress { return p }

// Done is closed once the operation has its outcome.
func (p *Progress) Done() <-chan struct{} { return p.done }

// Answer waits for the outcome, unless the caller has detached.
func (p *Progress) Answer(detached bool) (release.Operation, error) {
	if !detached && p.done != nil {
		<-p.done
	}
	operation := p.Snapshot()
	if operation.Error != nil {
		return operation, operation.Error
	}
	return operation, nil
}

// Snapshot returns the operation as it stands.
func (p *Progress) Snapshot() (snapshot release.Operation) {
	p.Update(func(operation *release.Operation) { snapshot = operation.Clone() })
	return snapshot
}

// Update changes the operation while nobody else reads it.
func (p *Progress) Update(change func(*release.Operation)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	change(p.operation)
}

// Set replaces the whole operation.
func (p *Progress) Set(to release.Operation) {
	p.Update(func(operation *release.Operation) { *operation = to })
}

// Action is what the operation sets out to do.
func (p *Progress) Action() release.Action { return p.Snapshot().Action }

// Step ends the running step and begins the next.
func (p *Progress) Step(format string, args ...any) {
	p.Update(func(operation *release.Operation) {
		operation.EndStep(p.stepStart)
		operation.Steps = append(operation.Steps, release.Step{Name: fmt.Sprintf(format, args...)})
		p.stepStart = time.Now()
	})
}

// EndStep ends the running step.
func (p *Progress) EndStep() {
	p.Update(func(operation *release.Operation) { operation.EndStep(p.stepStart) })
}

// Note adds findings.
func (p *Progress) Note(findings ...fault.Finding) {
	p.Update(func(operation *release.Operation) { operation.Findings = append(operation.Findings, findings...) })
}
