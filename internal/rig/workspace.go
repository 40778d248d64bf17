package rig

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/stretchr/testify/require"

	"oodrel/internal/fixture"
)

// SandboxSection is the top-level `sandbox:` line, with further keys.
func (h *Host) SandboxSection(keys string) string {
	return fmt.Sprintf("/sandbox: {workspace_roots: [%s/workspaces], %s}", h.Dir, keys)
}

// Workspace writes a project, given as pairs of a path and its text.
func (h *Host) Workspace(name string, files ...string) string {
	dir := filepath.Join(h.Dir, "workspaces", name)
	fixture.WriteFile(h.T, dir+"/README", nil)
	for i := 0; i < len(files); i += 2 {
		fixture.WriteFile(h.T, filepath.Join(dir, files[i]), []byte(files[i+1]))
	}
	return dir
}

// ExampleWorkspace copies the example's sources. Except in a benchmark, its Maven has the quick options.
func (h *Host) ExampleWorkspace() string {
	dir := h.Workspace("finance")
	if !h.inBenchmark() {
		fixture.WriteFile(h.T, dir+"/.mvn/jvm.config", []byte(strings.Join(fixture.QuickTool, " ")+"\n"))
	}
	for _, entry := range fixture.Entries(h.T, fixture.ModuleRoot(h.T)+"/examples/finance") {
		if !strings.Contains("/"+entry.Name, "/target/") {
			fixture.WriteFile(h.T, dir+"/"+entry.Name, entry.Data)
		}
	}
	return dir
}

// GradleWorkspace copies the sources of the Gradle example.
func (h *Host) GradleWorkspace() string {
	dir := h.Workspace("shop")
	for _, entry := range fixture.GradleSources(h.T) {
		fixture.WriteFile(h.T, dir+"/"+entry.Name, entry.Data)
	}
	return dir
}

// MirrorKey has the host's Maven fetch from a mirror on loopback, which has what the example needs.
func (h *Host) MirrorKey() string {
	settings := "<settings><mirrors><mirror><id>test</id><mirrorOf>*</mirrorOf><url>" + fixture.Mirror(h.T) + "</url></mirror></mirrors></settings>"
	return "maven_settings: " + h.File("settings.xml", []byte(settings))
}

// Edit replaces text in a file, where it must be.
func (h *Host) Edit(path, old, replacement string) {
	source := string(fixture.ReadFile(h.T, path))
	require.Contains(h.T, source, old)
	require.NoError(h.T, os.WriteFile(path, []byte(strings.Replace(source, old, replacement, 1)), 0o644))
}
