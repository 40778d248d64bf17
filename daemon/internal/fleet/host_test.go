package fleet

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"oodrel/daemon/api"
	"oodrel/daemon/config"
	"oodrel/daemon/internal/auth"
)

// overtaken is a host on which somebody deploys just after its status is read.
type overtaken struct{ *simulated }

func (h overtaken) Status(caller auth.Caller, in api.AppInput) (api.StatusOutput, error) {
	defer h.locked(func() { h.active = "own" })
	return h.simulated.Status(caller, in)
}

func TestADeployOnTheHostIsNeitherMistakenNorUndone(t *testing.T) {
	h := overtaken{&simulated{active: "fleets"}}
	m := &member{Service: &Service{settings: &config.Fleet{}, releases: h, monitor: h}}
	here, err := m.look()
	require.NoError(t, err)
	assert.Equal(t, []string{"own", filesOf("own").Content()}, []string{here.Active, here.content})

	h.active = "later"
	may, err := (&move{member: m, here: here, mayGo: func() (bool, error) { return true, nil }}).goesNow()
	assert.False(t, may)
	assert.ErrorIs(t, err, errStale)
}
