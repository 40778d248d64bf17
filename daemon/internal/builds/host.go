package builds

import (
	"cmp"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"os"
	"path"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"oodrel/daemon/config"
	"oodrel/internal/codes"
	"oodrel/internal/fault"
	"oodrel/sandbox"
	"oodrel/sandbox/egress"
	"oodrel/sandbox/toolchain"
)

// host is what a sandbox gets from this machine. It is looked up for each job, so that a mended host needs no restart.
type host struct {
	config.Sandbox
	tools   toolchain.Tools
	lacking []fault.Finding
	mirrors *toolchain.Mirrors
	// These are set for a workspace.
	kind       toolchain.Kind
	wrapper    *toolchain.Wrapper
	badWrapper error
}

func findHost(cfg config.Sandbox) (h host, err error) {
	h.Sandbox = cfg
	h.tools, h.lacking = toolchain.Find(cfg.JDK, cfg.Maven)
	h.lacking = append(h.lacking, h.tools.FindGradle(cfg.Gradle, cfg.Tools)...)
	h.mirrors, err = toolchain.ReadMirrors(cfg.MavenSettings, h.tools)
	return h, err
}

// require fails if a tool is missing. The codes are toolchain's.
func (h host) require(tools ...string) error {
	for _, finding := range h.lacking {
		if slices.Contains(tools, finding.Code) {
			return fault.New(finding.Code, "%s", finding.Message).WithHint("%s", finding.Hint)
		}
	}
	return nil
}

func (h host) limits() sandbox.Limits {
	return sandbox.Limits{Memory: int64(h.Limits.Memory), Processes: h.Limits.Processes}
}

func (h host) spec(workspace *sandbox.Workspace, level config.Level, home, cache string) sandbox.Spec {
	if _, err := os.Stat(cache); err != nil {
		cache = "" // nothing has been fetched
	}
	tools := slices.DeleteFunc(append([]string{h.tools.JDK, h.tools.Maven, h.tools.Gradle, cache}, h.Tools...), func(dir string) bool { return dir == "" })
	env := h.env(false)
	if cache != "" && h.kind == toolchain.Gradle {
		env = append(env, "GRADLE_RO_DEP_CACHE="+cache+"/.gradle/caches")
	}
	files := map[string][]byte{}
	for name, data := range h.mirrors.Files(sandbox.ProxyPort, cmp.Or(cache, sandbox.HomeDir)) {
		files[path.Join(path.Dir(sandbox.Self), name)] = data
	}
	return sandbox.Spec{
		Env: env, Workspace: workspace, Writable: level != config.LevelRead, Home: home, Tools: tools,
		Files: files, UID: h.UID, Limits: h.limits(),
	}
}

func (h host) env(online bool) []string {
	env := append(toolchain.Env(h.tools, sandbox.ProxyPort, online), "MAVEN_SKIP_RC=true") // an earlier job could have left one
	for i, pair := range env {
		if strings.HasPrefix(pair, "MAVEN_OPTS=") { // a JVM cannot see the limit from inside
			env[i] += fmt.Sprint(" -Xmx", int64(h.Limits.Memory)/2)
		}
		if strings.HasPrefix(pair, "PATH=") {
			for _, dir := range h.Tools {
				env[i] += ":" + dir + "/bin"
			}
		}
	}
	return env
}

// describe names the toolchain for a release's record.
func (h host) describe(command []string) string {
	tool, _ := h.installedTool()
	name := fmt.Sprint(h.kind, " ", tool.Version)
	if h.wrapper != nil {
		name = h.wrapper.Name()
	}
	if command != nil {
		name = strings.Join(command, " ")
	}
	return fmt.Sprintf("Java %s, %.200s", h.tools.JavaVersion, name)
}

// network serves the host's Maven mirrors, and at the level network the allowed hosts too.
func (h host) network(level config.Level, log *slog.Logger) (handler http.Handler, end func()) {
	proxy, relay := &egress.Proxy{Log: log}, h.mirrors.Relay(log)
	if level == config.LevelNetwork {
		proxy.Allow = h.Policy.AllowHosts
	}
	const maxLoggedFetches = 5000
	var fetches atomic.Int64
	return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if request.Method == http.MethodConnect || request.URL.IsAbs() {
			proxy.ServeHTTP(w, request)
			return
		}
		if fetches.Add(1) <= maxLoggedFetches {
			log.Info("a build asks a mirror", "path", fmt.Sprintf("%.300s", request.URL.Path))
		}
		relay.ServeHTTP(w, request)
	}), proxy.Close
}

func (h host) tooLong() error {
	return fault.New(codes.TimeLimit, "the build ran for more than %s, and was ended", h.Limits.Time).WithHint("raise sandbox.limits.time if it needs that long")
}

// outputBudget is the output that a job has left.
type outputBudget struct {
	mu    sync.Mutex
	limit config.Size
	used  int64
	// spent, if set, hears that it has run out.
	spent func(error)
}

type limitedOutput struct {
	*outputBudget
	to io.Writer
}

func (r limitedOutput) Write(data []byte) (int, error) {
	r.mu.Lock()
	allowed := max(0, min(int64(len(data)), int64(r.limit)-r.used))
	r.used += allowed
	r.mu.Unlock()
	n, err := r.to.Write(data[:allowed])
	if err == nil && n < len(data) {
		err = fault.New(codes.OutputLimit, "the build wrote more than %s of output, and was ended", r.limit).
			WithHint("raise sandbox.limits.output if it needs that much")
	}
	if err != nil && r.spent != nil {
		r.spent(err)
	}
	return n, err
}
