package jvm

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"oodrel/internal/disk"
	"oodrel/internal/proc"
)

func (n Nginx) upstreams(jvm Process) []byte {
	const block = "upstream %s {\n    server %s max_fails=0;\n    keepalive 64;\n}\n"
	name, health := n.app.Nginx().Upstream, jvm.Health(n.app)
	content := []byte("# oodrel writes this file at each cut-over.\n")
	add := func(name string, port int) {
		// nginx sends the name as Host, and Tomcat answers 400 to one with an underscore.
		for _, spelling := range slices.Compact([]string{strings.ReplaceAll(name, "_", "-"), name}) {
			content = fmt.Appendf(content, block, spelling, address(health.Host, port))
		}
	}
	add(name, jvm.Port(n.app))
	if n.app.Health.Port != n.app.Port() {
		add(name+"_management", health.Port)
	}
	return content
}

// generation says what some workers have loaded. nginx cannot be asked, so this is noted before each
// change of the file. Workers that started later have the file as it is.
type generation struct {
	Workers   []proc.ID `json:"workers"`
	Upstreams []byte    `json:"upstreams"`
}

// generationPath is in a directory of its own, since a new keeper clears away the files beside its record.
func (n Nginx) generationPath() string { return filepath.Join(n.runDir, "nginx", "workers.json") }

// upstreamsNow returns what the file says, and what nginx goes by.
func (n Nginx) upstreamsNow() (written, loaded []byte) {
	written, _ = os.ReadFile(n.app.Nginx().UpstreamFile) // at first there is neither
	noted, _ := os.ReadFile(n.generationPath())
	var last generation
	if json.Unmarshal(noted, &last) == nil && slices.ContainsFunc(last.Workers, takesConnections) {
		return written, last.Upstreams
	}
	return written, written
}

// writeUpstreams returns the workers that do not know the new content.
func (n Nginx) writeUpstreams(content []byte) ([]proc.ID, error) {
	workers, err := n.workers()
	if err != nil {
		return nil, err
	}
	_, loaded := n.upstreamsNow()
	fsys, path := disk.Host(), n.generationPath()
	noted, err := json.Marshal(generation{workers, loaded})
	err = cmp.Or(err, disk.EnsureDir(fsys, filepath.Dir(path), 0o700), disk.ReplaceDurably(fsys, path, noted, 0o600))
	if err == nil {
		err = disk.ReplaceDurably(fsys, n.app.Nginx().UpstreamFile, content, 0o644)
	}
	if err != nil {
		return nil, nginxFault("writing the upstream file: %w", err)
	}
	return workers, nil
}

// mayUse reports a JVM that nginx leads to, or would after anybody's reload.
func (n Nginx) mayUse(jvm Process) bool {
	if n.app.Nginx() == nil {
		return false
	}
	written, loaded := n.upstreamsNow()
	return bytes.Contains(slices.Concat(written, loaded), fmt.Appendf(nil, ":%d ", jvm.Port(n.app)))
}

// CheckUpstream fails unless nginx and its file lead to a JVM that has no other way in.
func (n Nginx) CheckUpstream(jvm Process) error {
	nginx := n.app.Nginx()
	if nginx == nil || jvm.Spec.Ports.Serve == 0 || len(jvm.Spec.Forwards) > 0 {
		return nil
	}
	workers, err := n.workers()
	switch written, loaded := n.upstreamsNow(); {
	case err != nil:
		return err
	case !slices.Equal(serversIn(written), serversIn(n.upstreams(jvm))) || !bytes.Contains(written, []byte("upstream "+nginx.Upstream+" {")):
		return fmt.Errorf("%s does not lead to pid %d", nginx.UpstreamFile, jvm.PID)
	case len(workers) == 0:
		return fmt.Errorf("%s names no running nginx", nginx.PIDFile)
	case !bytes.Equal(loaded, written):
		return fmt.Errorf("nginx has not loaded %s, so it does not lead to pid %d", nginx.UpstreamFile, jvm.PID)
	}
	return nil
}

// serversIn lists where an upstream file leads, under however many names.
func serversIn(content []byte) (servers []string) {
	for line := range strings.Lines(string(content)) {
		if strings.HasPrefix(strings.TrimSpace(line), "server ") {
			servers = append(servers, line)
		}
	}
	return slices.Compact(servers)
}
