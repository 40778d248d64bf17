package console

import (
	"bytes"
	"embed"
	"net/http"
	"path"
	"strings"
	"time"

	"oodrel/internal/digest"
)

// Page is the file that loads the others.
const Page = "index.html"

// policy admits the console's own files and calls, and no way of turning text into markup or code.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

// `make editor` fills editor/bundle. Without it, the workbench says that it has no editor.
//
//go:embed web all:editor/bundle
var files embed.FS

// Serve answers with one file, or reports that there is no such file.
func Serve(w http.ResponseWriter, r *http.Request, name string) (found bool) {
	file := "web/" + name
	if bundled, isBundled := strings.CutPrefix(name, "editor/"); isBundled {
		file = "editor/bundle/" + bundled
	}
	data, err := files.ReadFile(file)
	if err != nil || contentType(name) == "" {
		return false
	}
	header := w.Header()
	header.Set("Content-Type", contentType(name))
	header.Set("Content-Security-Policy", policy)
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Cross-Origin-Resource-Policy", "same-origin")
	header.Set("Referrer-Policy", "same-origin")
	// The browser asks each time, so after an upgrade it never mixes old files with new ones.
	header.Set("Cache-Control", "no-cache")
	header.Set("ETag", `"`+digest.Short(digest.Bytes(data))+`"`)
	http.ServeContent(w, r, name, time.Time{}, bytes.NewReader(data))
	return true
}

// contentType does not ask the host's mime.types: a browser refuses a module of the wrong type.
func contentType(name string) string {
	return map[string]string{
		".html": "text/html; charset=utf-8",
		".js":   "text/javascript; charset=utf-8",
		".css":  "text/css; charset=utf-8",
		".txt":  "text/plain; charset=utf-8",
		".svg":  "image/svg+xml",
	}[path.Ext(name)]
}
