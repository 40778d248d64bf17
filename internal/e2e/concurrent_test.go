package e2e

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"oodrel/daemon/api"
	"oodrel/internal/fault"
	"oodrel/internal/rig"
)

const teamCount = 8

// An errand is one request of one team, and what it was told.
type errand struct {
	team, work, version string
	send                func() string
	answer              string
}

// teamJars holds the version of each business jar in a release.
type teamJars map[string]string

func TestEightClientsLeaveASerialHistoryAndLoseNoJar(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		name        string
		daemon, jvm bool
		each        int
	}{{"daemon", true, false, 15}, {"no daemon", false, false, 15}, {"daemon and JVM", true, true, 3}} {
		t.Run(c.name, func(t *testing.T) {
			var h *rig.Host
			if c.jvm {
				h = rig.NewRunning(t, "keep: 12")
			} else {
				h = rig.NewSwap(t, "keep: 12")
			}
			ways := []string{"local"}
			if c.daemon {
				h.Serve()
				ways = []string{"http", "local", "http", "remote"}
			}
			plans, random := make([][]*errand, teamCount), rand.New(rand.NewPCG(1, 0))
			for team := range plans {
				for n := range c.each {
					work := "deploy"
					if n > 0 {
						work = []string{"deploy", "deploy", "rollback", "rollback --jar", "prune"}[random.IntN(5)]
					}
					plans[team] = append(plans[team], newErrand(h, ways[team%len(ways)], fmt.Sprint("team", team), work, fmt.Sprint(n+1)))
				}
			}
			var clients sync.WaitGroup
			for _, plan := range plans {
				clients.Go(func() {
					for _, e := range plan {
						e.answer = e.send()
					}
				})
			}
			clients.Wait()

			releases := replayHistory(h, slices.Concat(plans...))
			for _, kept := range rig.JSON[api.ListOutput](h, 0, "list").Releases {
				stored := teamJars{}
				for _, file := range rig.JSON[api.ShowOutput](h, 0, "show", kept.ID).Files {
					if strings.HasPrefix(file.Path, "lib/biz/") {
						stored[file.Artifact] = file.Version
					}
				}
				require.Equal(t, releases[kept.ID], stored, kept.ID)
			}
			var names []string
			for artifact, version := range releases[h.Status().Active] {
				if names = append(names, artifact+"-"+version+".jar"); c.jvm {
					h.Serves(artifact, version)
				}
			}
			require.ElementsMatch(t, names, h.BizJars())
			h.OK("verify")
		})
	}
}

func newErrand(h *rig.Host, way, team, work, version string) *errand {
	post := func(operation, fields string) *http.Request {
		return h.Request("ci", http.MethodPost, operation, strings.NewReader(`{"wait": "10m"`+fields+`}`))
	}
	args, request := []string{work}, post("release/"+work, "")
	switch work {
	case "deploy":
		jar := h.Jar(team, version)
		args, request = []string{"deploy", "--biz", jar}, h.Push("ci", "activate=true", "biz=@"+jar)
	case "rollback --jar":
		args, request = []string{"rollback", "--jar", team}, post("release/rollback", `, "jar": "`+team+`"`)
	}
	if args = append(args, "--wait", "10m", "--json"); way == "remote" {
		args = h.Remote("ci", args...)
	}
	return &errand{team: team, work: work, version: version, send: func() string {
		if way == "http" {
			return rig.Do(request).Body
		}
		return h.Run(args...).Stdout
	}}
}

// acknowledged returns the errands that were done, by operation. Only a rollback may have been refused.
func acknowledged(t testing.TB, errands []*errand) map[string]*errand {
	done := map[string]*errand{}
	for _, e := range errands {
		var operation api.Operation
		require.NoError(t, json.Unmarshal([]byte(e.answer), &operation), e.answer)
		if operation.ID != "" {
			done[operation.ID] = e
			continue
		}
		var failure fault.Error
		require.NoError(t, json.Unmarshal([]byte(e.answer), &failure))
		require.Contains(t, []string{"rollback: nothing_earlier", "rollback: rolled_back", "rollback --jar: nothing_earlier", "rollback --jar: no_such_jar"}, e.work+": "+failure.Code, e.answer)
	}
	return done
}

// replayHistory does the errands again on a model, one at a time in the history's order, and returns each release's jars.
func replayHistory(h *rig.Host, errands []*errand) map[string]teamJars {
	t, done, history := h.T, acknowledged(h.T, errands), h.History()
	releases, active := map[string]teamJars{"v1": {"tax": "1.0", "expenses": "1.0"}}, "v1"
	deployed, counts := map[string][]string{}, map[string]int{}
	for i, operation := range history[1:] {
		e := done[operation.ID]
		require.NotNil(t, e, "nobody was told of %+v", operation)
		delete(done, operation.ID)
		counts[e.work]++
		require.Equal(t, active, operation.From, "%+v", operation)
		require.False(t, operation.Finished.Before(history[i].Finished), "%+v", operation)

		jars := maps.Clone(releases[active])
		switch e.work {
		case "prune":
			require.Equal(t, active, operation.Active)
			continue
		case "rollback":
			if last := history[i]; last.Action == "deploy" && operation.Active != last.From {
				require.Contains(t, rig.Codes(operation.Findings), "kept_out", "%+v", operation)
			}
			for _, change := range operation.Changes {
				if delete(jars, change.Files()[0].Artifact); change.To != nil {
					jars[change.To.Artifact] = change.To.Version
				}
			}
			if earlier, known := releases[operation.Active]; known {
				require.Equal(t, earlier, jars)
			}
			releases[operation.Active], active = jars, operation.Active
			continue
		case "deploy":
			jars[e.team], deployed[e.team] = e.version, append(deployed[e.team], e.version)
		default:
			require.Len(t, operation.Changes, 1)
			if delete(jars, e.team); operation.Changes[0].To != nil {
				jars[e.team] = operation.Changes[0].To.Version
				require.Contains(t, deployed[e.team], jars[e.team])
			}
		}
		require.Len(t, operation.Changes, 1, "%+v", operation)
		require.Equal(t, e.team, operation.Changes[0].Files()[0].Artifact, "another team's jar was touched")
		require.NotContains(t, releases, operation.Active)
		releases[operation.Active], active = jars, operation.Active
	}
	require.Empty(t, done, "these were acknowledged, but are not in the history")
	require.Equal(t, active, h.Status().Active)
	t.Logf("%d requests, done: %v", len(errands), counts)
	return releases
}
