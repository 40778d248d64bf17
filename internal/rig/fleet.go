package rig

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"

	"oodrel/daemon/api"
	"oodrel/internal/fixture"
)

// Fleet is some hosts with their daemons, named h0 and so on. Its own host has no app, and is where commands are given.
type Fleet struct {
	*Host
	NATS    *NATS
	Hosts   []*Host
	Daemons []*Process
	// Heartbeat is that of the hosts that join.
	Heartbeat string
}

// NewFleet has so many servers of NATS, and no host yet.
func NewFleet(t testing.TB, servers int) *Fleet {
	f := &Fleet{Host: New(t), Heartbeat: "1s"}
	f.NATS = f.StartNATS(servers)
	fixture.WriteFile(t, f.Config, fmt.Appendf(nil, "state_dir: state\nfleet: {name: desk, heartbeat: 1s, nats: %s}\n", f.NATS.Keys))
	return f
}

// Join starts the daemon of a host that has its first release, with further keys of its fleet section.
func (f *Fleet) Join(h *Host, keys string) {
	h.AddToken("roller", "scopes: [read, fleet]")
	h.Edit(h.Config, "\napps:\n", fmt.Sprintf("\nfleet: {name: h%d, heartbeat: %s, nats: %s, %s}\napps:\n", len(f.Hosts), f.Heartbeat, f.NATS.Keys, keys))
	f.Hosts, f.Daemons = append(f.Hosts, h), append(f.Daemons, h.Serve())
}

// Leave takes the last host out of the fleet.
func (f *Fleet) Leave() {
	last := len(f.Hosts) - 1
	f.Daemons[last].End(syscall.SIGTERM)
	f.Await("it is silent", func(fleet api.FleetOutput) bool { return fleet.Hosts[last].Silent })
	f.OK("fleet", "forget", fmt.Sprint("h", last))
	f.Hosts, f.Daemons = f.Hosts[:last], f.Daemons[:last]
}

// Await waits until the fleet, with all its hosts, is as described.
func (f *Fleet) Await(what string, condition func(api.FleetOutput) bool) (fleet api.FleetOutput) {
	f.T.Helper()
	fixture.Eventually(f.T, what, func() bool {
		fleet = api.FleetOutput{}
		_ = json.Unmarshal([]byte(f.Run("fleet", "status", "--app", "finance", "--json").Stdout), &fleet) // a failure has no hosts
		return len(fleet.Hosts) == len(f.Hosts) && condition(fleet)
	})
	return fleet
}

// AwaitOK waits until no host is silent or has drifted.
func (f *Fleet) AwaitOK() {
	f.T.Helper()
	f.Await("the fleet is in order", func(fleet api.FleetOutput) bool { return fleet.OK })
}

// AwaitTurn waits until that host is activating.
func (f *Fleet) AwaitTurn(i int) {
	f.T.Helper()
	f.Await(fmt.Sprint("it is the turn of h", i), func(fleet api.FleetOutput) bool {
		return slices.ContainsFunc(fleet.Hosts, func(h api.FleetHost) bool { return h.Name == fmt.Sprint("h", i) && h.Step == api.StepActivating })
	})
}

// Versions gives each host's version of a business jar, or "-".
func (f *Fleet) Versions(artifact string) (versions []string) {
	for _, h := range f.Hosts {
		version := "-"
		for _, name := range h.BizJars() {
			if rest, found := strings.CutPrefix(name, artifact+"-"); found {
				version = strings.TrimSuffix(rest, ".jar")
			}
		}
		versions = append(versions, version)
	}
	return versions
}

// Playbook is the command that rolls a jar over the hosts with the example for Ansible.
func Playbook(hosts []*Host, jar, release string, args ...string) *exec.Cmd {
	first, inventory := hosts[0], "[oodrel]\n"
	for i, h := range hosts {
		inventory += fmt.Sprintf("h%d oodrel_url=%s\n", i, h.URL(""))
	}
	variables, _ := json.Marshal(map[string]string{"jar": jar, "release": release, "ansible_python_interpreter": "{{ ansible_playbook_python }}"}) // strings only
	command := exec.Command(fixture.Tool(first.T, "ansible-playbook"), append([]string{
		"-i", first.File("hosts.ini", []byte(inventory)), "-e", string(variables), fixture.ModuleRoot(first.T) + "/examples/ansible/rollout.yml",
	}, args...)...)
	command.Env = append(os.Environ(), "OODREL_TOKEN="+Secret("ci"), "ANSIBLE_HOME="+first.Dir, "ANSIBLE_REMOTE_TMP="+first.Dir, "ANSIBLE_PIPELINING=true", "LC_ALL=C.UTF-8", "no_proxy=*")
	return command
}
