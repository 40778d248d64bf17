package workspaces

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"oodrel/internal/digest"
	"oodrel/sandbox/files"
)

func content(text string) files.Content {
	return files.Content{SHA256: digest.Bytes([]byte(text)), Size: int64(len(text)), Data: []byte(text)}
}

var original, edited = content("original"), content("edited")

func afterAnEdit(t *testing.T) Records {
	records := In(t.TempDir())
	set(t, records, "/w", Record{Path: "/w"})
	require.NoError(t, records.KeepBaseline("/w", "A.java", "jar", original, edited.SHA256))
	return records
}

func TestABaselineHoldsOnlyWhileNothingElseHasChanged(t *testing.T) {
	records := afterAnEdit(t)
	for name, c := range map[string]struct {
		workspace, file, jar string
		now, want            files.Content
	}{
		"as it was left":    {"/w", "A.java", "jar", edited, original},
		"changed otherwise": {"/w", "A.java", "jar", content("other"), content("other")},
		"released since":    {"/w", "A.java", "next", edited, edited},
		"another file":      {"/w", "B.java", "jar", edited, edited},
		"another workspace": {"/v", "A.java", "jar", edited, edited},
	} {
		assert.Equal(t, c.want, records.Baseline(c.workspace, c.file, c.jar, c.now), name)
	}
}

func TestWhatEndsABaseline(t *testing.T) {
	for name, end := range map[string]func(Records){
		"the way back": func(r Records) { require.NoError(t, r.KeepBaseline("/w", "A.java", "jar", original, original.SHA256)) },
		"unbinding":    func(r Records) { set(t, r, "/w", Record{}) },
		"damage":       func(r Records) { require.NoError(t, os.Truncate(r.baselinePath("/w", "A.java"), 5)) },
	} {
		records := afterAnEdit(t)
		end(records)
		assert.Equal(t, edited, records.Baseline("/w", "A.java", "jar", edited), name)
	}
}
