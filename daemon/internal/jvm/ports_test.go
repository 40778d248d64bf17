package jvm

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"oodrel/internal/proc"
)

func TestPrivatePortsLieBesideTheEphemeralOnes(t *testing.T) {
	for ephemeral, want := range map[proc.PortRange]proc.PortRange{
		{First: 32768, Last: 60999}: {First: 61000, Last: 65535},
		{First: 1024, Last: 65000}:  {First: 65001, Last: 65535},
		{First: 10000, Last: 65535}: {First: 5464, Last: 9999},
	} {
		ports, apart := PrivatePorts(ephemeral)
		assert.True(t, apart)
		assert.Equal(t, want, ports)
	}
	_, apart := PrivatePorts(proc.PortRange{First: 1024, Last: 65535})
	assert.False(t, apart)
}
