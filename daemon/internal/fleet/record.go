package fleet

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"strings"

	"github.com/nats-io/nats.go/jetstream"

	"oodrel/internal/codes"
	"oodrel/internal/fault"
)

const stateFormat = 2

func decodeState(revision uint64, value []byte) (s state, err error) {
	if len(value) > 0 { // else it was deleted
		err = json.Unmarshal(value, &s)
		if err == nil && s.Format == 1 {
			s, err = migrateRecord(value)
		}
		if err != nil || s.Format != stateFormat {
			return state{}, fault.New(codes.NewerFormat, "the fleet's record is not of format %d, and is left alone", stateFormat).
				WithHint("upgrade oodrel on this host")
		}
	}
	s.revision = revision
	if s.Rollout != nil {
		s.Rollout.Revision = revision
	}
	return s, nil
}

func (l *Link) load(ctx context.Context, app string) (state, error) {
	return call(ctx, l, func(ctx context.Context, b *buckets) (state, error) {
		revision, value, err := b.fromLeader(ctx, "KV_"+stateBucket, "$KV."+stateBucket+"."+token(app))
		if err != nil {
			return state{}, err
		}
		return decodeState(revision, value)
	})
}

// loadSurely writes first, since a leader that has lost its quorum goes on answering reads for some seconds.
func (l *Link) loadSurely(ctx context.Context, app string) (state, error) {
	_, err := call(ctx, l, func(ctx context.Context, b *buckets) (uint64, error) { return b.state.Put(ctx, quorumKey, nil) })
	if err != nil {
		return state{}, err
	}
	return l.load(ctx, app)
}

// quorumKey is no app's, since those have no dot.
const quorumKey = "oodrel.quorum"

// store fails with errStale if anybody has written since the state was read.
func (l *Link) store(ctx context.Context, app string, s *state) (err error) {
	s.Format = stateFormat
	if s.Epoch == "" {
		s.Epoch = rand.Text()[:10]
	}
	s.Rollout.Revision = 0
	data, _ := json.Marshal(s) // it came as JSON
	s.revision, err = call(ctx, l, func(ctx context.Context, b *buckets) (uint64, error) {
		revision, err := b.state.Update(ctx, token(app), data, s.revision)
		if isConflict(err) {
			err = errStale
		}
		return revision, err
	})
	s.Rollout.Revision = s.revision
	return err
}

var errStale = fault.New(codes.Busy, "the rollout keeps changing").WithHint("try again")

func isConflict(err error) bool {
	refusal, _ := errors.AsType[*jetstream.APIError](err)
	return errors.Is(err, jetstream.ErrKeyExists) || (refusal != nil && strings.HasPrefix(refusal.Description, "wrong last sequence"))
}

// update changes the record, unless change says that there is nothing to write.
func (l *Link) update(ctx context.Context, app string, change func(*state) (write bool, err error)) (s state, err error) {
	for range 10 {
		write := false
		s, err = l.load(ctx, app)
		if err == nil {
			write, err = change(&s)
		}
		if err != nil || !write {
			return s, err
		}
		err = l.store(ctx, app, &s)
		if !errors.Is(err, errStale) {
			break
		}
	}
	return s, err
}
