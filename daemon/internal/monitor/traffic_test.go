package monitor

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"oodrel/daemon/internal/jvm"
	"oodrel/loader/runtime"
)

func TestAReleaseIsTheOldOneOnceAnotherServesWithNoRequestYet(t *testing.T) {
	var seen traffic
	var first, second jvm.Process
	first.PID, second.PID = 1, 2
	for i := range keptSamples + 10 {
		seen.noteServed(first, "v1", runtime.Requests{ByTime: [96]int64{int64(2 * i)}})
	}
	seen.noteServed(second, "v2", runtime.Requests{})
	assert.Equal(t, []string{"v1", "v2"}, []string{seen.served.Old.Release, seen.served.New.Release})
	assert.Len(t, seen.served.Old.Samples, keptSamples)
	assert.EqualValues(t, 2, seen.served.Old.Samples[0].Requests)
	assert.Empty(t, seen.served.New.Samples)
}
