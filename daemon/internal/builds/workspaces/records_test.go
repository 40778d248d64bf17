package workspaces

import (
	"errors"
	"os"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"oodrel/daemon/api"
	"oodrel/daemon/config"
	"oodrel/daemon/internal/builds/guardrail"
)

func set(t *testing.T, records Records, dir string, to Record) {
	t.Helper()
	_, err := records.Update(dir, func(record *Record) error {
		*record = to
		return nil
	})
	require.NoError(t, err)
}

func nearest(t *testing.T, records Records, dir string) Record {
	t.Helper()
	record, err := records.Nearest(dir)
	require.NoError(t, err)
	return record
}

func TestTheNearestRecordCounts(t *testing.T) {
	records := In(t.TempDir())
	shop, fork := Record{Path: "/w/shop", App: "finance"}, Record{Path: "/w/shop/forks/a", ForkOf: "/w/shop"}
	set(t, records, shop.Path, shop)
	set(t, records, fork.Path, fork)
	for dir, want := range map[string]Record{
		"/w/shop": shop, "/w/shop/biz/tax": shop, "/w/shop/forks/a/biz": fork, "/w/shop-next": {}, "/w": {}, "/": {},
	} {
		assert.Equal(t, want, nearest(t, records, dir), dir)
	}
	all, err := records.All()
	require.NoError(t, err)
	assert.ElementsMatch(t, []Record{shop, fork}, all)
}

func TestADamagedRecordIsNotTakenForNone(t *testing.T) {
	records := In(t.TempDir())
	set(t, records, "/w", Record{Path: "/w"})
	require.NoError(t, os.WriteFile(records.stem("/w/shop")+".json", []byte("{"), 0o600))

	_, err := records.Nearest("/w/shop/biz")
	assert.ErrorContains(t, err, "guardrails are not known")
	_, err = records.All()
	assert.ErrorContains(t, err, "guardrails are not known")
}

func TestAChangeThatFailsIsNotKept(t *testing.T) {
	records, refused := In(t.TempDir()), errors.New("refused")
	set(t, records, "/w", Record{Path: "/w", App: "finance"})

	_, err := records.Update("/w", func(record *Record) error {
		record.App = "payroll"
		return refused
	})

	require.ErrorIs(t, err, refused)
	assert.Equal(t, "finance", nearest(t, records, "/w").App)
}

func TestUpdatesSideBySideLoseNothing(t *testing.T) {
	records := In(t.TempDir())
	set(t, records, "/w", Record{Path: "/w"})
	var updating sync.WaitGroup
	for i := range 8 {
		updating.Go(func() {
			_, err := records.Update("/w", func(record *Record) error {
				record.Exceptions = append(record.Exceptions, api.Exception{Path: strconv.Itoa(i), Until: time.Now().Add(time.Hour)})
				return nil
			})
			assert.NoError(t, err)
		})
	}
	updating.Wait()
	assert.Len(t, nearest(t, records, "/w").Exceptions, 8)
}

func TestAnExceptionEndsByItself(t *testing.T) {
	records := In(t.TempDir())
	set(t, records, "/w", Record{Path: "/w", Exceptions: []api.Exception{
		{Path: "ended", Until: time.Now().Add(-time.Second)}, {Path: "lasts", Until: time.Now().Add(time.Hour)},
	}})
	left := nearest(t, records, "/w").Exceptions
	require.Len(t, left, 1)
	assert.Equal(t, "lasts", left[0].Path)
}

func TestWhichExceptionLiftsARule(t *testing.T) {
	rules := []config.Guardrail{{Name: "frozen", Access: config.AccessRead}}
	changes := []guardrail.Change{{Kind: guardrail.Modify, Path: "web/[id].js"}}
	for name, c := range map[string]struct {
		path, by, token string
		lifts           bool
	}{
		"the file, though its name is a glob": {"web/[id].js", "lead", "token:ada", true},
		"its directory":                       {"web", "lead", "token:ada", true},
		"a glob":                              {"**/*.js", "lead", "token:ada", true},
		"the start of its name":               {"we", "lead", "token:ada", false},
		"a token's own":                       {"web", "token:ada", "token:ada", false},
		"an operator's own":                   {"web", "lead", "", true},
	} {
		refused, excepted := Record{Exceptions: []api.Exception{{Path: c.path, Actor: c.by}}}.Judge(rules, changes, c.token)
		assert.Equal(t, c.lifts, refused == nil, name)
		assert.Equal(t, c.lifts, excepted, name)
	}
}
