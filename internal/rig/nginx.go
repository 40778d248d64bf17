package rig

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"strings"
	"sync"
	"syscall"

	"github.com/stretchr/testify/require"

	"oodrel/internal/fixture"
)

// Nginx is a real nginx in a directory of the host.
type Nginx struct {
	Port                          int
	Config, PIDFile, UpstreamFile string
	h                             *Host
	command                       []string
}

// NewNginx writes a configuration that passes every request to the upstream finance. It starts nothing.
func (h *Host) NewNginx() *Nginx {
	dir := h.Dir + "/nginx"
	n := &Nginx{Port: fixture.FreePort(h.T), Config: dir + "/nginx.conf", PIDFile: dir + "/nginx.pid", UpstreamFile: dir + "/finance.conf", h: h}
	n.command = []string{fixture.Tool(h.T, "nginx"), "-p", dir, "-e", "stderr", "-c", n.Config}
	fixture.WriteFile(h.T, n.Config, fmt.Appendf(nil, `daemon off;
worker_processes auto;
pid nginx.pid;
events {}
http {
    access_log off;
    keepalive_requests 1000000;
    client_body_temp_path temp; proxy_temp_path temp; fastcgi_temp_path temp; uwsgi_temp_path temp; scgi_temp_path temp;
    include finance.conf;
    server {
        listen 127.0.0.1:%d;
        location / { proxy_pass http://finance; proxy_http_version 1.1; proxy_set_header Connection ""; }
        location /hold/ { proxy_pass http://finance; proxy_http_version 1.1; proxy_buffering off; }
    }
}
`, n.Port))
	return n
}

// Section is the value of bluegreen.nginx.
func (n *Nginx) Section() string {
	return fmt.Sprintf("{upstream_file: %s, pid_file: %s, reload: [%s, -s, reload]}", n.UpstreamFile, n.PIDFile, strings.Join(n.command, ", "))
}

// drainScript marks a server in the upstream file, and returns once the workers that knew the old file have gone.
const drainScript = `master=$(cat "$2")
workers=$(grep -ls "^PPid:.$master$" /proc/[0-9]*/status)
sed -i "s/:$3 .*/:$3 $4;/" "$1" && kill -HUP "$master" || exit
for worker in $workers; do while test -e "$worker"; do sleep 0.02; done; done`

// Balancer is the line that takes a host out of the upstream while it changes. It goes by HTTP, since the application's user runs it.
func (n *Nginx) Balancer() string {
	var turn sync.Mutex
	admin := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		turn.Lock()
		defer turn.Unlock()
		mark := exec.Command("sh", "-c", drainScript, "drain", n.UpstreamFile, n.PIDFile, r.FormValue("port"), r.FormValue("as"))
		if output, err := mark.CombinedOutput(); err != nil {
			http.Error(w, string(output), http.StatusInternalServerError)
		}
	}))
	n.h.T.Cleanup(admin.Close)
	ask := `[sh, -c, "curl -fsS --noproxy '*' -d port=$OODREL_PORT -d as=%s ` + admin.URL + `"]`
	return fmt.Sprintf("balancer: {drain: "+ask+", undrain: "+ask+", timeout: 2m}", "down", "max_fails=0")
}

// Start returns once it answers.
func (n *Nginx) Start() {
	master := n.h.Spawn(exec.Command(n.command[0], n.command[1:]...))
	n.h.T.Cleanup(func() { master.End(syscall.SIGTERM) }) // SIGKILL would orphan the workers
	fixture.Eventually(n.h.T, "nginx answers", func() bool {
		require.False(n.h.T, master.Ended(), master.Output())
		return Fetch(fmt.Sprintf("http://127.0.0.1:%d/actuator/health", n.Port)).Status != 0
	})
}
