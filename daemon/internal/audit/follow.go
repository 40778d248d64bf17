package audit

import (
	"context"
	"os"
	"slices"
	"time"

	"oodrel/daemon/internal/auth"
)

const (
	followEvery = time.Second
	// answerFirst lets an operation's answer go before the copying takes a core.
	answerFirst = 20 * time.Millisecond
)

// Follow keeps the log up with the journals until ctx ends, and calls grown after each write.
// While nothing happens, it only looks at sizes.
func (r *Recorder) Follow(ctx context.Context, grown func()) {
	f := follower{Recorder: r}
	for ticker := time.Tick(followEvery); ; {
		if r.flood.Due(time.Now()) && r.roomForStrangers() {
			r.summarise()
		}
		if sizes := r.sizes(); !slices.Equal(sizes, f.written) || len(r.Log.Held()) > 0 {
			f.copy(sizes)
			grown()
		}
		select {
		case <-ctx.Done():
			return
		case <-ticker:
		case <-r.grown:
			time.Sleep(answerFirst)
		}
	}
}

// sizes are those of the log and the journals.
func (r *Recorder) sizes() []int64 {
	sizes := []int64{0}
	if info, err := os.Stat(r.Log.Path()); err == nil {
		sizes[0] = info.Size()
	}
	for _, app := range r.apps.Visible(auth.Itself) {
		sizes = append(sizes, app.JournalSize())
	}
	return sizes
}

type follower struct {
	*Recorder
	// written holds the sizes from when all was last written.
	written   []int64
	complaint string
}

func (f *follower) copy(sizes []int64) {
	if err := f.write(followEvery); err == nil {
		f.written, f.complaint = sizes, ""
	} else if err.Error() != f.complaint {
		f.complaint = err.Error()
		f.apps.Log.Error("the audit log is behind, and catches up once the cause is gone", "error", err)
	}
}
