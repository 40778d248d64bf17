package runtime

import (
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"oodrel/internal/proc"
)

func TestAwaitEndsWhenTheRuntimeReports(t *testing.T) {
	file, err := os.Create(t.TempDir() + factsPrefix + "1")
	require.NoError(t, err)
	defer file.Close()
	self, err := proc.Identify(os.Getpid())
	require.NoError(t, err)
	fmt.Fprintln(file, `{"protocol":1}`)
	assert.Zero(t, FactsOf(self).Protocol, "a file that has a name may be anybody's")

	require.NoError(t, os.Remove(file.Name()))
	channel := Of(self)
	defer channel.Close()
	require.Equal(t, 1, channel.Read().Protocol)
	channel.Await(0)
	fmt.Fprintln(file, `{"state":"ready"}`)
	channel.Await(time.Hour)
	assert.Equal(t, Ready, channel.Read().State)
}
