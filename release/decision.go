package release

import (
	"crypto/rand"
	"encoding/json"
	"os"
)

// Decision is somebody's word to the operation that has the lock, in whichever process that runs.
type Decision struct {
	Operation string `json:"operation"`
	Phase     Phase  `json:"phase"`
	Promote   bool   `json:"promote"`
	Actor     string `json:"actor"`
	Action    Action `json:"action,omitempty"`
	Principal string `json:"principal,omitempty"`
	Key       string `json:"key,omitempty"`
}

// Decide needs no lock. The word is kept as the target of a link, which is read whole or not at all.
func (a *App) Decide(decision Decision) error {
	decision.Principal, decision.Key = "", "" // a link's target has little room
	word, err := json.Marshal(decision)
	if err == nil {
		err = a.store.makeRoom()
	}
	next := a.path("run", "decision-"+rand.Text())
	if err == nil {
		err = a.store.fs.Symlink(string(word), next)
	}
	if err != nil {
		return err
	}
	return a.store.fs.Rename(next, a.path("run", "decision"))
}

// Decided returns the last word to that operation, if there is one.
func (a *App) Decided(operation string) (decision Decision, decided bool) {
	word, err := os.Readlink(a.path("run", "decision"))
	return decision, err == nil && json.Unmarshal([]byte(word), &decision) == nil && decision.Operation == operation
}

// DecisionByKey returns what a caller has decided under that idempotency key.
func (a *App) DecisionByKey(principal, key string) (decision Decision, found bool, err error) {
	err = a.read(func(l *ledger) error {
		decision, found = l.decisions[lookupKey(principal, key)]
		return nil
	})
	return decision, found, err
}
