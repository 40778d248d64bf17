package jvm

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"oodrel/daemon/config"
	"oodrel/internal/codes"
	"oodrel/internal/fault"
	"oodrel/internal/proc"
	"oodrel/internal/text"
)

const (
	nginxKey = "bluegreen.nginx.reload"
	// nginxTimeout bounds the reload command, and then the wait for its effect.
	nginxTimeout = 15 * time.Second
	// nginxGrace is the wait for an effect that is not expected.
	nginxGrace = 2 * time.Second
	// activeWorker is the whole title of a worker that still takes connections.
	activeWorker = "nginx: worker process"
)

// Nginx moves the traffic between an app's JVMs. Where the app has none configured, it does nothing.
type Nginx struct {
	app     *config.App
	account Account
	runDir  string
}

func (n Nginx) reloadScript() script {
	return script{nginxKey, n.app.Nginx().Command, nginxTimeout, n.app, n.account}
}

func nginxFault(format string, args ...any) *fault.Error {
	return fault.New(codes.NginxFailed, format, args...).WithHint("`nginx -t` and nginx's error log tell more; check bluegreen.nginx in the configuration")
}

// workers lists the workers that take connections. There are none if nginx does not run.
func (n Nginx) workers() ([]proc.ID, error) {
	content, err := text.ReadFile(n.app.Nginx().PIDFile)
	content = strings.TrimSpace(content)
	if errors.Is(err, fs.ErrNotExist) || (err == nil && content == "") {
		return nil, nil
	}
	master, bad := strconv.Atoi(content)
	if err != nil || bad != nil {
		return nil, nginxFault("%s does not hold nginx's pid: %w", n.app.Nginx().PIDFile, cmp.Or(err, bad))
	}
	workers, err := proc.Children(master)
	return slices.DeleteFunc(workers, func(worker proc.ID) bool { return !takesConnections(worker) }), err
}

// check refuses a cut-over that nobody could confirm. With no JVM there is nothing to lose,
// and nginx cannot start before the upstream file exists.
func (n Nginx) check(running Process) error {
	if _, err := n.reloadScript().program(); err != nil {
		return err
	}
	if _, err := os.Stat(filepath.Dir(n.app.Nginx().UpstreamFile)); err != nil {
		return fault.New(codes.BadConfig, "bluegreen.nginx.upstream_file: %w", err).WithHint("name a file that nginx includes in its http block")
	}
	workers, err := n.workers()
	if err == nil && len(workers) == 0 && running.PID != 0 {
		return fault.New(codes.NginxFailed, "%s names no running nginx, so traffic could not be seen to move", n.app.Nginx().PIDFile).WithExit(fault.Refused).
			WithHint("start nginx or correct bluegreen.nginx.pid_file; or `oodrel stop` first, at the cost of a gap")
	}
	return err
}

// point returns once no worker takes connections by the old file. Those workers are what it
// returns: they may send requests to the old JVM until they end.
func (n Nginx) point(jvm Process, mustRun bool) (old []proc.ID, err error) {
	nginx := n.app.Nginx()
	if nginx == nil {
		return nil, nil
	}
	if old, err = n.workers(); err != nil {
		return nil, err
	}
	if len(old) == 0 && mustRun {
		return nil, nginxFault("%s names no running nginx", nginx.PIDFile)
	}
	before, _ := n.upstreamsNow()
	old, err = n.writeUpstreams(n.upstreams(jvm))
	if err != nil || len(old) == 0 {
		return nil, err
	}
	err = n.reload(old, jvm.Spec.Log, nginxTimeout)
	if err != nil && mustRun && before != nil {
		err = errors.Join(err, n.restore(before, jvm.Spec.Log))
	}
	return old, err
}

// restore reloads too, since a slow master may have read the other file and not shown it yet.
func (n Nginx) restore(content []byte, log string) error {
	workers, err := n.writeUpstreams(content)
	if err == nil {
		_ = n.reload(workers, log, nginxGrace) // it mostly fails as the first did; Retire looks at where nginx leads
	}
	return err
}

// TryReload reloads the file as it is, to find a broken nginx.conf while the old JVM still serves.
func (n Nginx) TryReload(log string) error {
	if n.app.Nginx() == nil {
		return nil
	}
	workers, err := n.workers()
	if written, _ := n.upstreamsNow(); err != nil || len(workers) == 0 || written == nil { // nginx.conf may need the file
		return err
	}
	return n.reload(workers, log, nginxTimeout)
}

// reload judges by the workers. The command only signals: it may succeed although the master
// dislikes its new configuration, and it may fail after it has had its effect.
func (n Nginx) reload(old []proc.ID, log string, patience time.Duration) error {
	failure := n.reloadScript().run(log)
	if failure != nil {
		patience = nginxGrace
	} else {
		failure = fmt.Errorf("nginx did not take its new configuration within %s", patience)
	}
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(5 * time.Millisecond) {
		if slices.ContainsFunc(old, takesConnections) {
			continue
		}
		if fresh, err := n.workers(); err != nil || len(fresh) > 0 {
			return err
		}
	}
	return nginxFault("%w", failure)
}

func takesConnections(worker proc.ID) bool { return proc.Title(worker) == activeWorker }
