package jvm

import (
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"
	"time"

	"oodrel/daemon/internal/jvm/keeper"
	"oodrel/loader/runtime"
)

const (
	loopback     = "127.0.0.1"
	workInterval = 2 * time.Millisecond
)

func address(host string, port int) string { return net.JoinHostPort(host, strconv.Itoa(port)) }

// StartBeside launches a release beside the JVM that serves.
func (k *Kept) StartBeside(launch Launch) (*Started, error) {
	started, err := k.start(launch, k.keeper.StartBeside)
	if err != nil && strings.HasPrefix(err.Error(), keeper.CannotShare) {
		return nil, CannotCoexist(err.Error())
	}
	return started, err
}

// Grace is how long past all that it can need a second JVM waits for a command that may have been killed.
const Grace = 15 * time.Minute

// patience has no end behind nginx: the keeper cannot know where a killed command left that pointing.
func (k *Kept) patience() time.Duration {
	if k.app.Nginx() != nil {
		return 0
	}
	drain, undrain := Hooks{App: k.app}.balancer()
	return Grace + 2*k.app.Health.Timeout + k.app.Health.SmokeTimeout + drain.timeout + undrain.timeout
}

// EndSecond makes room for another.
func (k *Kept) EndSecond() error {
	if err := k.Retire(0); err != nil {
		return err
	}
	return k.AwaitAlone()
}

// Share sends part of the traffic to the second JVM, for at most that long.
func (k *Kept) Share(jvm Process, percent int, sticky string, hold time.Duration) error {
	return k.keeper.Share(jvm.Spec.Launch, keeper.Share{Percent: percent, Sticky: sticky}, hold)
}

// Traffic is what the front has counted since the share began.
func (k *Kept) Traffic() (keeper.Traffic, error) { return k.keeper.Traffic() }

// Promote moves the traffic to that JVM. The other drains, and runs on until it is retired.
func (k *Kept) Promote(jvm Process) error {
	if !jvm.Alive() {
		return k.Watch(jvm).Exited()
	}
	users, err := k.Nginx.point(jvm, true)
	if err != nil {
		return err
	}
	return k.keeper.Promote(jvm.Spec.Launch, users, k.app.BlueGreen.DrainTimeout)
}

// AwaitWork returns once a JVM that was just promoted has its jobs and listeners running. A start would have failed on those.
func (k *Kept) AwaitWork(jvm Process) error {
	channel := runtime.Of(jvm.ID)
	defer channel.Close()
	patience := k.app.BlueGreen.DrainTimeout + k.app.Run.StopTimeout + k.app.Health.Timeout
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(workInterval) {
		switch facts := channel.Read(); {
		case facts.Work == runtime.WorkFailed:
			return workFailure(facts)
		case facts.Work != runtime.Held:
			return nil
		case !jvm.Alive():
			return k.Watch(jvm).Exited()
		}
		if err := k.keeper.Revive(); err != nil {
			return err
		}
	}
	return fmt.Errorf("its background work had not started after %s", patience)
}

func workFailure(facts runtime.Facts) error {
	return errors.New("its background work did not start" + describeFailure(facts.Failure))
}

// Retire has the second JVM, if there is one, stopped once it is drained and has stood by that long.
func (k *Kept) Retire(standby time.Duration) error {
	running, err := k.Find()
	if err != nil || running.Second == nil {
		return err
	}
	if k.Nginx.mayUse(running.Second.Process) {
		if err := k.Promote(running); err != nil {
			return fmt.Errorf("pid %d runs on, since nginx may send it requests: %w", running.Second.PID, err)
		}
	}
	return k.keeper.Retire(standby)
}

// AwaitAlone waits for the end of a JVM that was retired with no standby.
func (k *Kept) AwaitAlone() error {
	running, err := k.Find()
	if err != nil || running.Second == nil {
		return err
	}
	other := running.Second
	limit := time.Now().Add(other.Spec.DrainTimeout + k.app.BlueGreen.DrainTimeout + other.Spec.StopTimeout + 30*time.Second)
	for !other.AwaitEnd(250 * time.Millisecond) {
		if now, err := k.Find(); err != nil || now.Second == nil || now.Second.ID != other.ID || now.Second.Until.IsZero() || time.Until(now.Second.Until) > 0 {
			return err // somebody has called it back into service
		}
		if time.Now().After(limit) {
			return fmt.Errorf("pid %d, of release %s, does not end", other.PID, other.Release)
		}
		if err := k.keeper.Revive(); err != nil {
			return err
		}
	}
	return nil
}

// CheckFront fails unless the keeper holds every public port of the JVM.
func CheckFront(jvm Process) error {
	for _, forward := range jvm.Spec.Forwards {
		public, err := net.ResolveTCPAddr("tcp", forward.Listen)
		if err == nil {
			_, err = listenerOf(jvm.Keeper, public.Port)
		}
		if err != nil {
			return fmt.Errorf("the front is down: %w", err)
		}
	}
	return nil
}
