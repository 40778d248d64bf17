package ops

import (
	"slices"
	"sync"

	"oodrel/daemon/internal/auth"
	"oodrel/internal/codes"
	"oodrel/internal/fault"
)

// remembered is how many ended operations stay in memory. A refusal is found nowhere else.
const remembered = 128

// Operation is any type that embeds a *Progress.
type Operation interface{ progress() *Progress }

// Task is the work of one operation. Only Run is required.
type Task[T Operation] struct {
	// First finds the stored operation that has the caller's idempotency key, or returns nil.
	First func() (*Progress, error)
	// Admit may refuse the operation, given those that are open. No other is admitted meanwhile.
	Admit func(open []T) error
	// Run gives the operation its outcome. It reports whether look-ups can do without the runner from now on.
	Run func() (stored bool)
	// Afterwards follows the answer.
	Afterwards func()
}

// Runner holds the operations of this process. The zero value is ready.
type Runner[T Operation] struct {
	// Lasts is set in the daemon, where work can outlive its caller.
	Lasts   bool
	running sync.WaitGroup

	mu          sync.Mutex
	closed      bool
	open, ended []T
}

// CheckDetach refuses to detach from a process that ends with its command.
func (r *Runner[T]) CheckDetach(detach bool) error {
	if detach && !r.Lasts {
		return fault.New(codes.NoDaemon, "no daemon runs that could carry on with a detached operation").WithHint("leave --detach out")
	}
	return nil
}

// Start runs the task in a goroutine that no hang-up cancels. It returns the operation that answers
// the request: this one, or the first with its idempotency key, and then the task is not run.
func (r *Runner[T]) Start(operation T, task Task[T]) (*Progress, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.closed {
		return nil, fault.New(codes.Stopping, "the daemon is stopping").WithHint("send the request again")
	}
	own := operation.progress()
	first, err := r.findFirst(own.Caller, task)
	switch {
	case err != nil:
		return nil, err
	case first != nil && first.Snapshot().App != own.Snapshot().App:
		return nil, KeyReused(own.Caller.Key)
	case first != nil:
		return first, own.CheckRepeats(first.request)
	case task.Admit != nil:
		if err := task.Admit(r.open); err != nil {
			return nil, err
		}
	}
	r.open = append(r.open, operation)
	r.running.Go(func() { r.run(operation, task) })
	return own, nil
}

func (r *Runner[T]) findFirst(caller auth.Caller, task Task[T]) (*Progress, error) {
	for _, other := range r.open {
		if other.progress().hasKeyOf(caller) {
			return other.progress(), nil
		}
	}
	if task.First == nil {
		return nil, nil
	}
	return task.First()
}

func (r *Runner[T]) run(operation T, task Task[T]) {
	stored := task.Run()
	r.mu.Lock()
	r.open = slices.DeleteFunc(r.open, func(other T) bool { return other.progress() == operation.progress() })
	if !stored {
		r.ended = append(r.ended, operation)
		r.ended = slices.Delete(r.ended, 0, max(0, len(r.ended)-remembered))
	}
	r.mu.Unlock()
	close(operation.progress().done)
	if task.Afterwards != nil {
		task.Afterwards()
	}
}

// Find returns the newest operation that has the id, or without one, the caller's key.
func (r *Runner[T]) Find(id string, caller auth.Caller) (found T, known bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, operation := range slices.Backward(slices.Concat(r.ended, r.open)) {
		if p := operation.progress(); p.id == id || (id == "" && p.hasKeyOf(caller)) {
			return operation, true
		}
	}
	return found, false
}

// Count says how many operations are open, and how many ended ones are remembered.
func (r *Runner[T]) Count() (open, ended int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return len(r.open), len(r.ended)
}

// Close refuses further operations, and waits for the running ones.
func (r *Runner[T]) Close() {
	r.mu.Lock()
	r.closed = true
	r.mu.Unlock()
	r.running.Wait()
}
