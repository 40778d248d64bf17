package jvm

import (
	"context"
	"strconv"

	"oodrel/daemon/config"
)

// Hooks are the commands that an application's configuration has run around an activation.
type Hooks struct {
	App     *config.App
	Account Account
}

func (h Hooks) smoke() script {
	return script{"health.smoke", h.App.Health.Smoke, h.App.Health.SmokeTimeout, h.App, h.Account}
}

func (h Hooks) balancer() (drain, undrain script) {
	if b := h.App.Balancer; b != nil {
		return script{"balancer.drain", b.Drain, b.Timeout, h.App, h.Account}, script{"balancer.undrain", b.Undrain, b.Timeout, h.App, h.Account}
	}
	return drain, undrain
}

// Check refuses a command that could not run, which would fail the fallback as well.
func (h Hooks) Check() error {
	drain, undrain := h.balancer()
	for _, hook := range []script{h.smoke(), drain, undrain} {
		if hook.argv == nil {
			continue
		}
		if _, err := hook.program(); err != nil {
			return err
		}
	}
	return nil
}

func hookEnv(launch Launch, port int) []string {
	return []string{"OODREL_RELEASE=" + launch.Release, "OODREL_PORT=" + strconv.Itoa(port)}
}

// Smoke runs the smoke command against a healthy JVM.
func (h Hooks) Smoke(launch Launch, jvm Process) error {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	port, err := h.ownPort(ctx, jvm)
	if err != nil {
		return err
	}
	return h.smoke().run(launch.Log, append(hookEnv(launch, port), "OODREL_PID="+strconv.Itoa(jvm.PID))...)
}

// ownPort leads to this JVM alone, where the application's port may lead to another.
func (h Hooks) ownPort(ctx context.Context, jvm Process) (int, error) {
	if !jvm.Spec.Moves.Ports && jvm.Generation == 0 {
		return jvm.Port(h.App), nil
	}
	to, err := jvm.serving(h.App)
	if err != nil {
		return 0, err
	}
	return to.forward(ctx)
}

// Drain takes the host out of its balancer.
func (h Hooks) Drain(launch Launch) error {
	drain, _ := h.balancer()
	return drain.run(launch.Log, hookEnv(launch, h.App.Port())...)
}

// Undrain puts the host back.
func (h Hooks) Undrain(launch Launch) error {
	_, undrain := h.balancer()
	return undrain.run(launch.Log, hookEnv(launch, h.App.Port())...)
}
