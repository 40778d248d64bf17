package fleet

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"os/exec"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"oodrel/daemon/api"
	"oodrel/daemon/config"
	"oodrel/daemon/internal/apps"
	"oodrel/daemon/internal/auth"
	"oodrel/daemon/internal/releases/upload"
	"oodrel/internal/codes"
	"oodrel/internal/digest"
	"oodrel/internal/fault"
	"oodrel/internal/fixture"
	"oodrel/release"
)

// simulated is a host that takes no time, and has every file. So all that is measured is the fleet's own.
type simulated struct {
	Releases
	Monitor

	mu       sync.Mutex
	active   string
	prepared map[string]bool
	last     release.Operation
}

func filesOf(id string) release.Manifest {
	return release.Manifest{{Path: release.AppJar, SHA256: digest.Bytes([]byte(id))}}
}

func (h *simulated) locked(do func()) {
	h.mu.Lock()
	defer h.mu.Unlock()
	do()
}

func (h *simulated) Status(auth.Caller, api.AppInput) (out api.StatusOutput, _ error) {
	h.locked(func() { out.Apps = []api.AppStatus{{Active: h.active, Healthy: true, Strategy: "swap"}} })
	return out, nil
}

func (h *simulated) Active(auth.Caller, string) (active apps.Active, _ error) {
	h.locked(func() { active.ID, active.Files = h.active, filesOf(h.active) })
	return active, nil
}

func (h *simulated) Known(_, id string) (info release.Info, known bool, _ error) {
	h.locked(func() { known = h.prepared[id] })
	return release.Info{ID: id, Content: filesOf(id).Content(), Actor: actor}, known, nil
}

func (h *simulated) Prepare(_ auth.Caller, in api.PrepareInput, _ *upload.Upload) (done release.Operation, _ error) {
	h.locked(func() { h.prepared[in.Release] = true })
	return done, nil
}

func (h *simulated) Activate(_ auth.Caller, in api.ActivateInput) (done release.Operation, _ error) {
	if !in.DryRun {
		h.locked(func() {
			h.last = release.Operation{Action: release.ActionActivate, Actor: actor, From: h.active, Active: in.Release, Meta: in.Meta}
			h.active = in.Release
		})
	}
	return done, nil
}

func (h *simulated) History(auth.Caller, api.HistoryInput) (out api.HistoryOutput, _ error) {
	h.locked(func() { out.Operations = []release.Operation{h.last} })
	return out, nil
}

func (*simulated) Show(_ auth.Caller, in api.ShowInput) (api.ShowOutput, error) {
	return api.ShowOutput{Files: filesOf(in.Release)}, nil
}

func (*simulated) Lookup(auth.Caller, api.LookupInput) (release.Operation, error) {
	return release.Operation{}, fault.New(codes.NoSuchOperation, "none")
}

func (*simulated) Authors(auth.Caller, api.ShowInput) (out api.AuthorsOutput, _ error) {
	return out, nil
}

func (*simulated) Missing(auth.Caller, api.MissingInput) (out api.MissingOutput, _ error) {
	return out, nil
}

func (*simulated) Download(auth.Caller, api.DownloadInput, io.Writer) error { return nil }

func (*simulated) NewUpload(auth.Caller) (*upload.Upload, error) { return &upload.Upload{}, nil }

func (*simulated) IsLeaving() bool { return false }

// simulate returns the time and the bytes of a rollout to so many hosts, each with a connection to a real server.
func simulate(b *testing.B, hosts int) (took time.Duration, bytes int64) {
	port, monitor := fixture.FreePort(b), fixture.FreePort(b)
	server := exec.Command(fixture.Tool(b, "nats-server"), "-a", "127.0.0.1", "-p", fmt.Sprint(port), "-m", fmt.Sprint(monitor), "-js", "-sd", b.TempDir())
	require.NoError(b, server.Start())
	defer func() { _, _ = server.Process.Kill(), server.Wait() }()
	fixture.Eventually(b, "NATS answers", func() bool { return trafficOf(monitor) >= 0 })
	ctx, leave := context.WithCancel(b.Context())
	var running sync.WaitGroup
	defer running.Wait()
	defer leave()
	var service *Service
	for i := range hosts {
		settings := &config.Fleet{Name: fmt.Sprintf("host-%04d", i), Heartbeat: 10 * time.Second, NATS: config.NATS{Servers: []string{fmt.Sprint("nats://127.0.0.1:", port)}}}
		host, link := &simulated{active: "v0", prepared: map[string]bool{}}, NewLink(settings, slog.New(slog.DiscardHandler))
		joined := New(&config.Config{StateDir: b.TempDir(), Fleet: settings, Apps: map[string]*config.App{"app": {}}}, host, host, link)
		_, err := link.open(ctx)
		require.NoError(b, err)
		running.Go(func() {
			defer link.Close()
			joined.Run(ctx)
		})
		service = joined
	}
	fixture.Eventually(b, "all report", func() bool {
		out, _ := service.Status(auth.Itself, api.AppInput{})
		return len(out.Hosts) == hosts
	})
	const rollouts = 3
	began, before := time.Now(), trafficOf(monitor)
	for i := range rollouts {
		r, err := service.newRollout(auth.Itself, "app", fmt.Sprint("v", i+1), api.Pace{})
		require.NoError(b, err)
		r.Phase, r.Jars = api.Preparing, []api.FleetJar{{Name: "tax"}}
		r, err = service.begin(r, false, func(*state, *api.Rollout) error { return nil })
		require.NoError(b, err)
		require.Equal(b, fmt.Sprintf("%s is active on %d hosts", r.ID, hosts), r.Message)
	}
	return time.Since(began) / rollouts, (trafficOf(monitor) - before) / rollouts
}

// trafficOf is below 0 until the server answers.
func trafficOf(monitor int) int64 {
	response, err := http.Get(fmt.Sprint("http://127.0.0.1:", monitor, "/varz"))
	if err != nil {
		return -1
	}
	defer response.Body.Close()
	var counts struct {
		In  int64 `json:"in_bytes"`
		Out int64 `json:"out_bytes"`
	}
	if json.NewDecoder(response.Body).Decode(&counts) != nil {
		return -1
	}
	return counts.In + counts.Out
}

func BenchmarkSimulatedFleet(b *testing.B) {
	fewTime, fewBytes := simulate(b, 100)
	manyTime, manyBytes := simulate(b, 1000)
	b.Logf("a rollout to 100 hosts: %s, %d bytes; to 1,000: %s (%.1f×), %d bytes (%.1f×); target: at most 10×",
		fewTime, fewBytes, manyTime, float64(manyTime)/float64(fewTime), manyBytes, float64(manyBytes)/float64(fewBytes))
}
