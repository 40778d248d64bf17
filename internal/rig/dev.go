package rig

import (
	"net/http"
	"strconv"
	"strings"

	"github.com/stretchr/testify/require"

	"oodrel/internal/fixture"
)

// Dev is a running `oodrel dev`.
type Dev struct {
	*Process
	Way Way

	host *Host
}

// Develop starts one, and returns after its first round.
func (h *Host) Develop(dir string) *Dev {
	port := fixture.FreePort(h.T)
	dev := &Dev{Process: h.Start("dev", dir, "--port", strconv.Itoa(port)), Way: Way{Port: port}, host: h}
	dev.Await(Served, 1)
	return dev
}

// Served is what each good round says.
const Served = "the development instance serves"

// Await waits until it has said something so many times.
func (d *Dev) Await(text string, times int) {
	d.host.T.Helper()
	fixture.Eventually(d.host.T, text, func() bool {
		require.False(d.host.T, d.Ended(), d.Output())
		return strings.Count(d.Output(), text) >= times
	})
}

// Get asks the instance as a browser on this machine would.
func (d *Dev) Get(path string) Answer {
	request, err := http.NewRequest(http.MethodGet, d.Way.URL(path), nil)
	require.NoError(d.host.T, err)
	return Do(request)
}
