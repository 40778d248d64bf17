package rig

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"github.com/nats-io/jwt/v2"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/nats-io/nkeys"
	"github.com/stretchr/testify/require"

	"oodrel/internal/fixture"
)

// NATS is a real server, or a cluster of them, that takes only TLS and credentials.
type NATS struct {
	// Keys is the value of fleet.nats.
	Keys      string
	CredsFile string
	Servers   []*NATSServer

	url, caFile string
}

// NATSServer is one process.
type NATSServer struct {
	*Process
	h            *Host
	name, config string
	monitor      int
}

// StartNATS returns once the servers have chosen a leader.
func (h *Host) StartNATS(servers int) *NATS {
	ca := h.NewCA("nats-ca")
	certificate := h.Issue(ca, "nats", time.Now().Add(time.Hour))
	n := &NATS{CredsFile: h.Dir + "/fleet.creds"}
	trust := h.writeCredentials(n.CredsFile)
	var urls, routes, clusters []string
	for range servers {
		urls = append(urls, fmt.Sprint("127.0.0.1:", fixture.FreePort(h.T)))
		clusters = append(clusters, fmt.Sprint("127.0.0.1:", fixture.FreePort(h.T)))
		routes = append(routes, `"nats://`+clusters[len(routes)]+`"`)
	}
	for i := range servers {
		server := &NATSServer{h: h, name: fmt.Sprint("n", i), monitor: fixture.FreePort(h.T)}
		config := fmt.Sprintf("server_name: %s\nlisten: %q\nhttp: \"127.0.0.1:%d\"\njetstream: {store_dir: \"%s/%[1]s\"}\ntls: {cert_file: %[5]q, key_file: %q}\n%s\n",
			server.name, urls[i], server.monitor, h.Dir, certificate.File, certificate.KeyFile, trust)
		if servers > 1 {
			config += fmt.Sprintf("cluster: {name: fleet, listen: %q, routes: [%s]}\n", clusters[i], strings.Join(routes, ", "))
		}
		server.config, n.Servers = h.File(server.name+".conf", []byte(config)), append(n.Servers, server)
		server.Start()
	}
	for _, server := range n.Servers {
		server.AwaitReady()
	}
	n.url, n.caFile = "tls://"+urls[0], ca.File
	n.Keys = fmt.Sprintf("{servers: [\"tls://%s\"], ca_file: %s, creds_file: %s}", strings.Join(urls, `", "tls://`), ca.File, n.CredsFile)
	return n
}

// Dial connects as an administrator would.
func (n *NATS) Dial() jetstream.JetStream {
	h := n.Servers[0].h
	clean := strings.NewReplacer("\uFEFF", "", "\r", "").Replace(string(fixture.ReadFile(h.T, n.CredsFile)))
	conn, err := nats.Connect(n.url, nats.RootCAs(n.caFile), nats.UserCredentialBytes([]byte(clean)))
	require.NoError(h.T, err)
	h.T.Cleanup(conn.Close)
	js, err := jetstream.New(conn)
	require.NoError(h.T, err)
	return js
}

// Start starts the server, also again.
func (s *NATSServer) Start() {
	s.Process = s.h.Spawn(exec.Command(fixture.Tool(s.h.T, "nats-server"), "-c", s.config))
}

// AwaitReady waits until it has a leader, and has caught up.
func (s *NATSServer) AwaitReady() {
	fixture.Eventually(s.h.T, "NATS is ready", func() bool { return s.ask("/healthz").Status == 200 })
}

// LoseData restarts a single server on an empty store.
func (n *NATS) LoseData() {
	s := n.Servers[0]
	s.End(syscall.SIGKILL)
	require.NoError(s.h.T, os.RemoveAll(s.h.Dir+"/"+s.name))
	s.Start()
}

func (s *NATSServer) ask(path string) Answer {
	require.False(s.h.T, s.Ended(), s.Output())
	return Fetch(fmt.Sprint("http://127.0.0.1:", s.monitor, path))
}

type natsStream struct {
	Name    string
	Cluster struct{ Leader string }
	State   struct{ Bytes int }
}

// stream is empty if the server has none of that name.
func (s *NATSServer) stream(name string) natsStream {
	var report struct {
		Accounts []struct {
			Streams []natsStream `json:"stream_detail"`
		} `json:"account_details"`
	}
	require.NoError(s.h.T, json.Unmarshal([]byte(s.ask("/jsz?accounts=true&streams=true").Body), &report))
	for _, account := range report.Accounts {
		for _, found := range account.Streams {
			if found.Name == name {
				return found
			}
		}
	}
	return natsStream{}
}

// Leader returns the server that leads a stream.
func (n *NATS) Leader(stream string) (leader *NATSServer) {
	fixture.Eventually(n.Servers[0].h.T, stream+" has a leader", func() bool {
		for _, server := range n.Servers {
			if server.stream(stream).Cluster.Leader == server.name {
				leader = server
			}
		}
		return leader != nil
	})
	return leader
}

// Bytes is what the first server holds of a stream.
func (n *NATS) Bytes(stream string) int { return n.Servers[0].stream(stream).State.Bytes }

// writeCredentials makes an operator, an account and a user, and returns the lines that have a server trust them.
// The file is as Notepad saves it.
func (h *Host) writeCredentials(file string) string {
	must := func(text string, err error) string {
		require.NoError(h.T, err)
		return text
	}
	pair := func(kind nkeys.PrefixByte) (nkeys.KeyPair, string) {
		key, err := nkeys.CreatePair(kind)
		require.NoError(h.T, err)
		return key, must(key.PublicKey())
	}
	operator, operatorID := pair(nkeys.PrefixByteOperator)
	account, accountID := pair(nkeys.PrefixByteAccount)
	user, userID := pair(nkeys.PrefixByteUser)
	_, systemID := pair(nkeys.PrefixByteAccount)
	claims := jwt.NewAccountClaims(accountID)
	claims.Limits.JetStreamLimits = jwt.JetStreamLimits{DiskStorage: jwt.NoLimit, Streams: jwt.NoLimit, Consumer: jwt.NoLimit}
	seed, err := user.Seed()
	require.NoError(h.T, err)
	creds, err := jwt.FormatUserConfig(must(jwt.NewUserClaims(userID).Encode(account)), seed)
	require.NoError(h.T, err)
	fixture.WriteFile(h.T, file, []byte("\uFEFF"+strings.ReplaceAll(string(creds), "\n", "\r\n")))
	return fmt.Sprintf("operator: %q\nsystem_account: %s\nresolver: MEMORY\nresolver_preload: {%[2]s: %q, %s: %q}",
		must(jwt.NewOperatorClaims(operatorID).Encode(operator)), systemID, must(jwt.NewAccountClaims(systemID).Encode(operator)), accountID, must(claims.Encode(operator)))
}
