package doctor

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

func TestLabelsAreComparedOnlyUnderSELinux(t *testing.T) {
	selinux, home, state := t.TempDir(), t.TempDir(), t.TempDir()
	examine := func() Result { return labels(selinux, home, state, state+"/apps/finance/releases/", 0) }
	assert.Equal(t, Result{Name: "selinux", Detail: "not enabled"}, examine())

	require.NoError(t, os.WriteFile(selinux+"/enforce", []byte("1"), 0o644))
	label := func(path, kind string) {
		if err := unix.Setxattr(path, "security.selinux", []byte("system_u:object_r:"+kind+":s0\x00"), 0); err != nil {
			t.Skip("this user cannot label files:", err)
		}
	}
	label(home, "usr_t")
	label(state, "var_lib_t")
	findings := examine().Findings
	require.Len(t, findings, 1)
	assert.Contains(t, findings[0].Hint, "semanage fcontext -a -t usr_t '"+state+"/apps/finance/releases(/.*)?'")

	label(state, "usr_t")
	assert.Empty(t, examine().Findings)
}
