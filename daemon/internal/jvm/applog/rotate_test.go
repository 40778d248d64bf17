package applog

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestRotationUnderLoadLosesNoLine(t *testing.T) {
	inMemory, err := os.MkdirTemp("/dev/shm", "oodrel-") // which can only punch holes
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, os.RemoveAll(inMemory)) })
	for _, dir := range []string{t.TempDir(), inMemory} {
		const lines, keep = 100_000, 100
		path := dir + "/v1.log"
		log, err := Open(path)
		require.NoError(t, err)
		written := make(chan error, 1)
		go func() {
			for i := range lines {
				if _, err := fmt.Fprintf(log, "line-%d\n", i); err != nil {
					written <- err
					return
				}
			}
			written <- log.Close()
		}()
		for len(written) == 0 {
			require.NoError(t, Rotate(path, 32<<10, keep))
		}
		require.NoError(t, <-written)
		require.NoError(t, Rotate(path, 32<<10, keep))
		require.FileExists(t, older(path, 1))

		var found []string
		for n := keep; n >= 0; n-- {
			name := older(path, n)
			if n == 0 {
				name = path
			}
			text, _ := os.ReadFile(name) // there are fewer than are kept
			found = append(found, strings.Fields(strings.TrimLeft(string(text), "\x00"))...)
		}
		require.Len(t, found, lines)
		for i, line := range found {
			require.Equal(t, fmt.Sprint("line-", i), line)
		}
	}
}
