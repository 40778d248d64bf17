package console

import (
	"io/fs"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEveryFileHasATypeAndThePolicyAndIsSentOnce(t *testing.T) {
	require.NoError(t, fs.WalkDir(files, "web", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		name, request := strings.TrimPrefix(path, "web/"), httptest.NewRequest(http.MethodGet, "/", nil)
		first, second := httptest.NewRecorder(), httptest.NewRecorder()
		require.True(t, Serve(first, request, name))
		assert.NotEmpty(t, first.Header().Get("Content-Type"), name)
		assert.Equal(t, policy, first.Header().Get("Content-Security-Policy"))
		request.Header.Set("If-None-Match", first.Header().Get("ETag"))
		Serve(second, request, name)
		assert.Equal(t, http.StatusNotModified, second.Code, name)
		return nil
	}))
}

func TestNothingElseIsServed(t *testing.T) {
	for _, name := range []string{"", "core", "core/", "../console.go", "core/../main.js", "/main.js", "missing.js", "editor/.gitignore", "editor/../bundle.js", "editor/bundle.js"} {
		assert.False(t, Serve(httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, "/", nil), name), name)
	}
}
