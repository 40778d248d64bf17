package releases

import (
	"oodrel/daemon/api"
	"oodrel/daemon/config"
	"oodrel/daemon/internal/auth"
	"oodrel/internal/codes"
	"oodrel/internal/fault"
	"oodrel/release"
)

// Lookup finds an operation that runs, or has ended.
func (s *Service) Lookup(caller auth.Caller, in api.LookupInput) (release.Operation, error) {
	if (in.ID == "") == (in.Key == "") {
		return release.Operation{}, api.BadRequest("name the operation by either its id or its key")
	}
	caller.Key = in.Key
	mayRead := func(operation release.Operation) bool {
		return caller.Sees(operation.App) && (operation.Actor == caller.Name || caller.Require(config.Read) == nil)
	}
	if op, known := s.operations.Find(in.ID, caller); known && mayRead(op.Snapshot()) {
		return op.Snapshot(), nil
	}
	for _, app := range s.apps.Visible(caller) {
		record, err := app.RecordByID(in.ID)
		if in.ID == "" {
			record, err = app.RecordByKey(caller.Principal(), in.Key)
		}
		if err != nil {
			return release.Operation{}, err
		}
		if record != nil && mayRead(*record.Operation) {
			return *record.Operation, nil
		}
	}
	return release.Operation{}, fault.New(codes.NoSuchOperation, "there is no operation %.80q", in.ID+in.Key).
		WithHint("`oodrel history` lists them; a request that was refused changed nothing and is soon forgotten")
}

// Running returns an operation that this process has not ended yet, with its steps so far.
func (s *Service) Running(id string) *release.Operation {
	if op, known := s.operations.Find(id, auth.Caller{}); known && !op.Snapshot().Outcome.Final() {
		return new(op.Snapshot())
	}
	return nil
}

// Idle reports that no operation runs or waits.
func (s *Service) Idle() bool {
	open, _ := s.operations.Count()
	return open == 0
}

// Audits reports whether an answer is that of an operation of this caller's, whose end reaches the audit log by itself.
func (s *Service) Audits(caller auth.Caller, answer release.Operation) bool {
	// The route records a decision. The runner forgets one that was only repeated.
	if _, isDecision := s.decisions.Find(answer.ID, caller); isDecision || answer.ID == "" {
		return false
	}
	if answer.Key != "" && answer.Key == caller.Key { // it may be a replay, under the first one's id
		return true
	}
	op, known := s.operations.Find(answer.ID, caller)
	return known && op.Caller == caller
}
