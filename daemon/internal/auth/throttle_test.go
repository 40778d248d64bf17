package auth

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestASourceWaitsForTheEndOfTheWindow(t *testing.T) {
	var limit Throttle
	start, source := time.Now(), sourceOf("[2001:db8::1]:1")
	waitOf := func(address string, right bool, after time.Duration) time.Duration {
		wait, _ := limit.judge(sourceOf(address), right, start.Add(after))
		return wait
	}
	for range maxFailures {
		require.Zero(t, waitOf("[2001:db8::1]:1", true, 0), "a success neither counts nor clears")
		require.Zero(t, waitOf("[2001:db8::1]:1", false, 0))
	}
	wait, first := limit.judge(source, false, start.Add(20*time.Second))
	assert.Equal(t, 40*time.Second, wait)
	assert.True(t, first)
	assert.Equal(t, time.Second, waitOf("[2001:db8::2]:2", true, 59*time.Second), "the same network")
	assert.Zero(t, waitOf("[2001:db8:1::1]:1", false, 59*time.Second))
	assert.Zero(t, waitOf("[2001:db8::1]:1", false, time.Minute))
	assert.Equal(t, sourceOf("192.0.2.1:1"), sourceOf("[::ffff:192.0.2.1]:2"))
}

func TestManySourcesTakeBoundedMemoryAndLog(t *testing.T) {
	var limit Throttle
	now, unlimited, reports := time.Now(), 0, 0
	for i := range 3 * maxSources {
		if wait, _ := limit.judge(sourceOf(fmt.Sprintf("[2001:db8:%x::1]:1", i)), false, now); wait == 0 {
			unlimited++
		}
		if allowed, _ := limit.MayReport(now); allowed {
			reports++
		}
	}
	assert.Len(t, limit.failures, maxSources+1)
	assert.Equal(t, maxSources+maxFailures, unlimited)
	assert.Equal(t, maxReports, reports)
	allowed, _ := limit.MayReport(now.Add(throttleWindow))
	assert.True(t, allowed)
	assert.Empty(t, limit.failures)
}
