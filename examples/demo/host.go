package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"time"
)

// host stands for a production host: one temporary directory, in which every command runs.
type host struct {
	dir, binary      string
	token            string
	apiPort, appPort int
	daemon           *daemon
	startTime        time.Duration
}

func newHost() (*host, error) {
	binary, err := filepath.Abs(filepath.Join("bin", "oodrel"))
	if err == nil {
		_, err = os.Stat(binary)
	}
	if err != nil {
		return nil, fmt.Errorf("run `make demo` in the repository's root: %w", err)
	}
	parent := os.TempDir()
	if os.Geteuid() == 0 {
		parent = "/tmp" // root's own TMPDIR may be closed to the JVM's user
	}
	dir, err := os.MkdirTemp(parent, "oodrel-demo-")
	if err != nil {
		return nil, err
	}
	fmt.Println("Working in", dir)
	return &host{dir: dir, binary: binary, token: rand.Text()}, nil
}

const configTemplate = `state_dir: state
listen: 127.0.0.1:%d
tokens:
  - {name: ci, secret_file: ci.token, scopes: [push, operate]}
sandbox: {workspace_roots: [workspaces]}
apps:
  finance:
    home: home
    strategy: reload                  # business and domain jars go into the live JVM
    reload: {otherwise: bluegreen}    # for anything else, a new JVM starts beside it
    health: {timeout: 3m}
    run:
      port: %d
      java_options: [-Dserver.address=127.0.0.1, -Djava.io.tmpdir=tmp, -XX:TieredStopAtLevel=1, -XX:-UsePerfData]
`

func (h *host) configFile() string { return filepath.Join(h.dir, "oodrel.yaml") }

// configure takes further top-level keys.
func (h *host) configure(keys string) (err error) {
	if h.apiPort, h.appPort, err = twoFreePorts(); err != nil {
		return err
	}
	config := keys + fmt.Sprintf(configTemplate, h.apiPort, h.appPort)
	if os.Geteuid() == 0 {
		config += "      user: nobody\n"
	}
	home := filepath.Join(h.dir, "home")
	tmp := filepath.Join(home, "tmp")
	return errors.Join(
		os.MkdirAll(tmp, 0o755),
		// The JVM may be another user's, and the umask may be strict.
		os.Chmod(h.dir, 0o755), os.Chmod(home, 0o755), os.Chmod(tmp, 0o777|fs.ModeSticky),
		os.WriteFile(filepath.Join(h.dir, "ci.token"), []byte(h.token+"\n"), 0o600),
		os.WriteFile(h.configFile(), []byte(config), 0o600),
	)
}

// twoFreePorts holds the first port while it asks for the second, so that they differ.
func twoFreePorts() (first, second int, err error) {
	for _, port := range []*int{&first, &second} {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return 0, 0, err
		}
		defer listener.Close()
		*port = listener.Addr().(*net.TCPAddr).Port
	}
	return first, second, nil
}

// cleanUp ends the daemon first, because it finishes a running activation, which may start a JVM.
func (h *host) cleanUp() error {
	var daemonErr error
	if h.daemon != nil {
		daemonErr = h.daemon.stop()
		// This ends the JVM and its keeper. Like every verb, it works with the daemon down.
		if err := h.oodrel(context.Background(), done, "stop"); err != nil {
			return errors.Join(daemonErr, fmt.Errorf("%s is kept, since a JVM may still run from it: %w", h.dir, err))
		}
	}
	fmt.Println("$ rm -rf", h.dir)
	return errors.Join(daemonErr, os.RemoveAll(h.dir))
}
