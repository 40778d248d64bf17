package builds

import (
	"os"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"oodrel/daemon/api"
)

// sums returns the stamp, and the digest that a release's record would have.
func (w *world) sums() (stamp, sum string) {
	out, err := w.Stamp(operator, api.StampInput{Workspace: w.dir})
	require.NoError(w.t, err)
	done, err := w.submitIn(operator, w.input(), func(j *job) (string, error) {
		sum, _, err := j.listSources(j.ctx, j.workspace, false)
		return sum, err
	})
	require.NoError(w.t, err)
	return out.Stamp, done.Message
}

func TestWhatChangesTheStampAndTheDigest(t *testing.T) {
	w := newWorld(t)
	w.write("tax/pom.xml", "<project/>")
	w.write("tax/src/Tax.java", "class Tax {}")
	source := w.dir + "/tax/src/Tax.java"
	writing := func(name, content string) func() error {
		return func() error {
			w.write(name, content)
			return nil
		}
	}
	for _, c := range []struct {
		name          string
		change        func() error
		stamp, digest bool
	}{
		{"a product", writing("tax/target/tax.jar", "x"), false, false},
		{"git's files", writing(".git/HEAD", "x"), false, false},
		{"a backup", writing(".oodrel/backups/a.oodbak", "x"), false, false},
		{"an empty directory", func() error { return os.Mkdir(w.dir+"/empty", 0o755) }, false, false},
		{"only a time", func() error { return os.Chtimes(source, time.Time{}, time.Unix(1, 0)) }, true, false},
		{"other bytes of the same length", writing("tax/src/Tax.java", "class Fee {}"), true, true},
		{"a package named build", writing("tax/src/build/Plan.java", "x"), true, true},
		{"a name", func() error { return os.Rename(source, source+".old") }, true, true},
		{"a link", func() error { return os.Symlink("../../beside", w.dir+"/link") }, true, true},
		{"what the link leads to", writing("../../beside", "x"), false, false},
		{"a pipe, which is not waited on", func() error { return syscall.Mkfifo(w.dir+"/pipe", 0o644) }, true, true},
	} {
		stampBefore, digestBefore := w.sums()
		require.NoError(t, c.change())
		stampAfter, digestAfter := w.sums()
		assert.Equal(t, c.stamp, stampBefore != stampAfter, "the stamp after "+c.name)
		assert.Equal(t, c.digest, digestBefore != digestAfter, "the digest after "+c.name)
	}
}

func TestTooManyBytesOfSourcesAreRefused(t *testing.T) {
	w := newWorld(t)
	w.write("sparse", "")
	require.NoError(t, os.Truncate(w.dir+"/sparse", maxSourceBytes+1))
	assert.Equal(t, "too_large", refusal(w.Stamp(operator, api.StampInput{Workspace: w.dir})))
}
