package release

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"oodrel/internal/fixture"
)

func TestTakeBack(t *testing.T) {
	for name, c := range map[string]struct {
		releases                    []string
		withdrawn, want, from, code string
	}{
		"the last change":        {releases: []string{"tax-1", "tax-2", "tax-3"}, want: "tax-2", from: "v2"},
		"others keep theirs":     {releases: []string{"hr-1 tax-1", "hr-1 tax-2", "hr-2 tax-2"}, want: "hr-2 tax-1", from: "v1"},
		"an addition":            {releases: []string{"hr-1", "hr-1 tax-1"}, want: "hr-1", from: "v1"},
		"a removal":              {releases: []string{"hr-1 tax-1", "hr-2"}, want: "hr-2 tax-1", from: "v1"},
		"past a withdrawn one":   {releases: []string{"tax-1", "tax-2", "tax-3"}, withdrawn: "tax-2", want: "tax-1", from: "v1"},
		"only withdrawn ones":    {releases: []string{"tax-1", "tax-2"}, withdrawn: "tax-1", code: "nothing_earlier"},
		"one that never changed": {releases: []string{"hr-1 tax-1", "hr-2 tax-1"}, code: "nothing_earlier"},
		"one that never was":     {releases: []string{"hr-1"}, code: "no_such_jar"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			for i, jars := range c.releases {
				s.deploy(fmt.Sprint("v", i+1), strings.Fields(jars)...)
			}
			if c.withdrawn != "" {
				s.withdraw(c.withdrawn)
			}
			retreat, err := s.TakeBack("tax")
			require.Equal(t, c.code, errorCode(err))
			if err == nil {
				assert.Equal(t, c.want, bizOf(retreat.Manifest))
				assert.Equal(t, c.from, retreat.TookBack.From)
			}
		})
	}
}

func TestARollbackAfterATakeBackDoesNotUndoIt(t *testing.T) {
	s := taxSite(t, "1", "2", "3")
	retreat, err := s.TakeBack("tax")
	require.NoError(t, err)
	info, err := s.Build(Info{ID: "back", TookBack: retreat.TookBack}, retreat.Manifest, nil)
	require.NoError(t, err)
	s.record(Record{Prepared: &info})
	s.activate(Live{Release: "back", InPlaceOf: retreat.InPlaceOf})
	assert.Equal(t, "tax-2", s.served())
	assert.Equal(t, "back v1", s.way(), "v3 is undone, and v2 would change nothing")
}

func TestAWithdrawnJarIsKeptOutUntilItIsWantedOrReinstated(t *testing.T) {
	s := newSite(t)
	s.deploy("v1", "hr-1", "tax-1")
	s.deploy("v2", "hr-2", "tax-2")
	goingBack := func(wanted func(File) bool) string {
		result, _, err := s.KeepOut(s.files("v1"), s.files("v2"), nil, wanted)
		require.NoError(t, err)
		return bizOf(result)
	}
	s.withdraw("tax-1")
	assert.Equal(t, "hr-1 tax-2", goingBack(nil))
	assert.Equal(t, "hr-1 tax-1", goingBack(func(file File) bool { return file.Artifact == "tax" }))
	s.record(Record{Withdrawing: &Withdrawing{Reinstated: []string{s.sum("tax-1")}}})
	assert.Equal(t, "hr-1 tax-1", goingBack(nil))
}

func TestAWithdrawalHoldsForAJarThatIsBuiltAgain(t *testing.T) {
	s := taxSite(t, "1")
	original := s.files("v1").Named("tax")[0]
	s.record(Record{Withdrawing: &Withdrawing{Release: "v1", Digests: Opener(s.Open).Keys(original)}})

	intake := s.newIntake()
	defer intake.Close()
	require.NoError(t, intake.Receive(original.Path, bytes.NewReader(fixture.Rebuilt(t, jarOf(t, "tax-1")))))
	files, err := intake.Files()
	require.NoError(t, err)
	require.NotEqual(t, original.SHA256, files[0].SHA256)
	assert.True(t, Opener(intake.Open).Same(original, files[0]))
	past, err := s.PastOf(Opener(intake.Open).Keys(files[0]))
	require.NoError(t, err)
	require.NotNil(t, past.Withdrawn)
	assert.Equal(t, "v1", past.Withdrawn.Release)
}

func TestTheShipperIsWhoPreparedTheRelease(t *testing.T) {
	s := taxSite(t, "1")
	s.prepare(Info{ID: "v2", Actor: "ci"}, "tax-2")
	operation := &Operation{ID: "op", Actor: "lead", Release: "v2", Outcome: OutcomeSucceeded, Changes: Diff(s.files("v1"), s.files("v2"))}
	s.record(Record{Operation: operation, Live: &Live{Release: "v2"}})
	shipper, err := s.Shipper(File{SHA256: s.sum("tax-2")})
	require.NoError(t, err)
	assert.Equal(t, "ci", shipper)
	past, err := s.PastOf([]string{s.sum("tax-1")})
	require.NoError(t, err)
	assert.Equal(t, Past{Replaced: &Departure{Release: "v1", Successor: "v2", Operation: "op", Actor: "lead"}}, past)
}
