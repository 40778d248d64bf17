package releases

import (
	"sync"
	"time"

	"oodrel/daemon/api"
	"oodrel/daemon/internal/apps"
	"oodrel/daemon/internal/auth"
)

// Boot recovers every app. It waits only for those that need no JVM to prove itself first, so
// that the API answers early, but never says "busy" for mere housekeeping.
//
// When it returns, a service manager may start the apps that oodrel does not run itself, so their
// pointers are right by then. It must not wait for their start, which the manager holds back until then.
func (s *Service) Boot() {
	var quick sync.WaitGroup
	for _, app := range s.apps.ByName {
		status, err := app.Status()
		slow := err == nil && status.Pending != nil && (status.Pending.Intent.Proves() || status.Pending.Intent.Baking())
		locked := app.Locked()
		quick.Go(func() {
			recovery, known := s.operations.Find(s.recoverAtBoot(app, slow || locked), auth.Itself)
			if known && slow && !locked && app.Kept == nil {
				awaitPointer(app, recovery.Done())
			}
		})
	}
	quick.Wait()
}

// BootAdded does for the apps that an earlier configuration lacked what Boot does for all.
func (s *Service) BootAdded(earlier *Service) {
	for name, app := range s.apps.ByName {
		if earlier.apps.ByName[name] == nil {
			status, err := app.Status()
			s.recoverAtBoot(app, (err == nil && status.Pending != nil) || app.Locked())
		}
	}
}

// recoverAtBoot returns the operation's id. Its outcome reaches the log and the metrics like any other.
func (s *Service) recoverAtBoot(app *apps.App, detach bool) string {
	recovery, _ := s.Recover(auth.Itself, api.Change{AppInput: api.AppInput{App: app.Name}, Wait: new(api.Duration(apps.QueueTime)), Detach: detach})
	return recovery.ID
}

// awaitPointer returns once the pointer leads to the release that will stay, or the recovery has ended.
func awaitPointer(app *apps.App, recovered <-chan struct{}) {
	for {
		status, err := app.Status()
		if err != nil || status.Pending == nil || (!status.Pending.Intent.Rebooted() && len(app.InspectPointer(status.Active)) == 0) {
			return
		}
		select {
		case <-recovered:
			return
		case <-time.After(5 * time.Millisecond):
		}
	}
}
