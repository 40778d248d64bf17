package bench

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"oodrel/internal/fixture"
	"oodrel/internal/rig"
)

func BenchmarkFleet(b *testing.B) {
	const hosts, rounds = 100, 1 // the playbook takes minutes
	f, version := rig.NewFleet(b, 1), 1
	f.Heartbeat = "10s"
	for range hosts {
		f.Join(rig.NewSwap(b), "")
	}
	f.AwaitOK()
	next := func() (jar, id string) {
		require.Len(b, slices.Compact(f.Versions("tax")), 1)
		version++
		return f.File(fmt.Sprintf("tax-%d.jar", version), bulkyJar(b, "tax", version, smallJarBytes)), fmt.Sprint("v", version)
	}
	took := medians(rounds,
		func() func() {
			jar, id := next()
			return process(b, f.Command("fleet", "deploy", id, "--biz", jar))
		},
		func() func() {
			jar, id := next()
			return process(b, rig.Playbook(f.Hosts, jar, id, "--forks", "20"))
		},
	)
	ratio("`fleet deploy` to 100 daemons", took[0], "the playbook", took[1], 0.2)
}

// BenchmarkCatchUp begins at 50 rollouts, which is as many as the record keeps.
func BenchmarkCatchUp(b *testing.B) {
	f, done := rig.NewFleet(b, 1), 0
	f.Join(rig.NewSwap(b), "")
	f.AwaitOK()
	after := func(rollouts int) (took time.Duration, record int) {
		for ; done < rollouts; done++ {
			f.OK("fleet", "deploy", fmt.Sprintf("r%04d", done), "--biz", f.Jar("tax", fmt.Sprint(done+1000)))
		}
		record = f.NATS.Bytes("KV_oodrel_state")
		var times []time.Duration
		for range 7 {
			h := rig.New(b)
			h.Configure("strategy: swap")
			began := time.Now()
			f.Join(h, "")
			fixture.Eventually(b, "it has caught up", func() bool { return h.Status().Active == fmt.Sprintf("r%04d", done-1) })
			times = append(times, time.Since(began))
			f.Leave()
		}
		return slices.Sorted(slices.Values(times))[len(times)/2], record
	}
	fewTime, fewBytes := after(50)
	manyTime, manyBytes := after(500)
	b.Logf("the record has %d bytes after 50 rollouts, and %d after 500", fewBytes, manyBytes)
	ratio("an empty host's catch-up after 500 rollouts", manyTime, "after 50", fewTime, 1)
}
