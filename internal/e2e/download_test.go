package e2e

import (
	"bufio"
	"fmt"
	"io"
	"math"
	"net"
	"net/http"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"oodrel/daemon/api"
	"oodrel/daemon/client"
	"oodrel/internal/fault"
	"oodrel/internal/rig"
)

// truncating empties a file as soon as any of it arrives.
type truncating string

func (path truncating) Write(p []byte) (int, error) { return len(p), os.Truncate(string(path), 0) }

func TestDownloadThatFailsMidwayIsAFailureToEveryClient(t *testing.T) {
	t.Parallel()
	h := newBuilder(t, "")
	h.Serve()
	dir := h.Workspace("a", "big.jar", "")
	file := dir + "/big.jar"
	fill := func() { require.NoError(t, os.Truncate(file, 200<<20)) } // more than all buffers on the way hold

	for _, version := range []string{"HTTP/1.1", "HTTP/1.0"} {
		fill()
		conn, err := net.Dial("tcp", fmt.Sprint("127.0.0.1:", h.APIPort))
		require.NoError(t, err)
		defer conn.Close()
		fmt.Fprintf(conn, "GET %sworkspace/file?workspace=%s&path=big.jar %s\r\nHost: localhost\r\nAuthorization: Bearer %s\r\n\r\n",
			api.Prefix, dir, version, rig.Secret("builder"))
		response, err := http.ReadResponse(bufio.NewReader(conn), nil)
		require.NoError(t, err)
		require.Equal(t, http.StatusOK, response.StatusCode)
		_, err = io.Copy(truncating(file), response.Body)
		response.Body.Close()
		assert.Error(t, err, version)
	}

	fill()
	own, err := client.Remote(h.URL(""), rig.Secret("builder"))
	require.NoError(t, err)
	input := api.WorkspaceFileInput{WorkspaceInput: api.WorkspaceInput{Workspace: dir}, Path: "big.jar"}
	_, err = client.Download(own, api.WorkspaceFile, input, math.MaxInt64, truncating(file))
	assert.True(t, fault.Is(err, "connection_lost"), err)
	assert.ErrorContains(t, err, "the download broke off")
	assert.Contains(t, auditOf(h, "builder"), "workspace/file read failed file_changed")
}
