package e2e

import (
	"crypto/tls"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"oodrel/daemon/api"
	"oodrel/daemon/client"
	"oodrel/internal/fault"
	"oodrel/internal/fixture"
	"oodrel/internal/rig"
)

const serverTLS = "/tls: {cert_file: host.crt, key_file: host.key"

func inAnHour() time.Time { return time.Now().Add(time.Hour) }

func httpsURL(h *rig.Host) string { return strings.Replace(h.URL(""), "http:", "https:", 1) }

func overTLS(h *rig.Host, args ...string) []string {
	return append([]string{"--host", httpsURL(h), "--token-file", h.TokenFile("ci")}, args...)
}

func TestTLSServesAndEachMistakeIsNamed(t *testing.T) {
	t.Parallel()
	h := rig.NewSwap(t)
	ca, other := h.NewCA("ca"), h.NewCA("other")
	daemon := h.Serve()
	h.Fails(fault.Usage, "wrong_scheme", overTLS(h, "status")...)
	daemon.End(syscall.SIGTERM)

	h.Configure("strategy: swap", serverTLS+"}")
	h.Fails(fault.Usage, "bad_tls_file", "serve")
	h.Issue(ca, "host", time.Now().Add(-time.Hour))
	assert.Contains(t, h.Serve().Output(), "code=certificate_expired", "it starts, so that the applications do")
	h.Fails(fault.Failed, "certificate_expired", overTLS(h, "--ca-file", ca.File, "status")...)
	h.OK("token", "create", "meanwhile", "--scopes", "read")

	renewed := h.Issue(ca, "host", inAnHour())
	assert.Contains(t, h.OK("reload"), "certificate replaced")
	h.OK(overTLS(h, "--ca-file", ca.File, "deploy", "v2", "--biz", h.Jar("tax", "2"))...)
	h.Fails(fault.Failed, "unknown_ca", overTLS(h, "status")...)
	h.Fails(fault.Failed, "unknown_ca", overTLS(h, "--ca-file", other.File, "status")...)
	h.Fails(fault.Usage, "bad_tls_file", overTLS(h, "--ca-file", ca.KeyFile, "status")...)
	h.Fails(fault.Failed, "certificate_mismatch", "--host", fmt.Sprint("https://localhost:", h.APIPort), "--ca-file", ca.File, "status")
	h.Fails(fault.Usage, "wrong_scheme", h.Remote("ci", "status")...)
	h.Fails(fault.Refused, "unauthorized", "--host", httpsURL(h), "--ca-file", ca.File, "status")

	metrics, err := exec.Command(fixture.Tool(t, "curl"), "-sS", "--noproxy", "*", "--cacert", ca.File,
		"--oauth2-bearer", rig.Secret("scraper"), httpsURL(h)+"/metrics").CombinedOutput()
	require.NoError(t, err, string(metrics))
	assert.Contains(t, string(metrics), fmt.Sprintln("oodrel_tls_expiry_timestamp_seconds", float64(renewed.NotAfter.Unix())))

	// A renewal that went wrong leaves the good certificate in use.
	h.Issue(ca, "host", time.Now().Add(-time.Hour))
	h.Fails(fault.Usage, "certificate_expired", "reload")
	fixture.WriteFile(t, renewed.KeyFile, fixture.ReadFile(t, other.KeyFile))
	assert.Contains(t, h.Fails(fault.Usage, "bad_tls_file", "reload").Message, "does not match")
	asSavedOnWindows := "\uFEFF" + strings.ReplaceAll(string(fixture.ReadFile(t, ca.File)), "\n", "\r\n")
	h.Env = []string{"OODREL_CA_FILE=" + h.File("根 证书.pem", []byte(asSavedOnWindows))}
	h.OK(overTLS(h, "rollback")...)
}

func TestClientCertificateIsNeededBesideTheToken(t *testing.T) {
	t.Parallel()
	h := rig.NewSwap(t, serverTLS+", client_ca_file: clients.crt}")
	ca, clients := h.NewCA("ca"), h.NewCA("clients")
	h.Issue(ca, "host", inAnHour())
	good, foreign, expired := h.Issue(clients, "ci", inAnHour()), h.Issue(ca, "foreign", inAnHour()), h.Issue(clients, "expired", time.Now().Add(-time.Hour))
	h.Serve()
	h.Env = []string{"OODREL_CA_FILE=" + ca.File}
	showing := func(own rig.Certificate, args ...string) []string {
		return slices.Concat([]string{"--cert-file", own.File, "--key-file", own.KeyFile}, args)
	}
	h.OK(showing(good, overTLS(h, "deploy", "v2", "--biz", h.Jar("tax", "2"))...)...)
	h.Fails(fault.Refused, "unauthorized", showing(good, "--host", httpsURL(h), "status")...)
	h.Fails(fault.Refused, "client_certificate_required", overTLS(h, "status")...)
	h.Fails(fault.Refused, "client_certificate_refused", showing(foreign, overTLS(h, "status")...)...)
	h.Fails(fault.Refused, "client_certificate_refused", showing(expired, overTLS(h, "rollback")...)...)
	h.Fails(fault.Usage, "usage", overTLS(h, "--cert-file", good.File, "status")...)
	_, err := tls.Dial("tcp", fmt.Sprint("127.0.0.1:", h.APIPort), &tls.Config{MinVersion: tls.VersionTLS10, MaxVersion: tls.VersionTLS11})
	assert.ErrorContains(t, err, "protocol version")

	// A connection that is open does not outlast its CA.
	open, err := client.Remote(httpsURL(h), rig.Secret("ci"), client.WithCA(ca.File), client.WithCertificate(good.File, good.KeyFile))
	require.NoError(t, err)
	_, err = client.Call(open, api.Status, api.AppInput{}, "")
	require.NoError(t, err)
	fixture.WriteFile(t, clients.File, fixture.ReadFile(t, ca.File))
	assert.Contains(t, h.OK("reload"), "client CAs replaced")
	_, err = client.Call(open, api.Status, api.AppInput{}, "")
	assert.ErrorContains(t, err, "no client certificate that the host still trusts")
	h.Env = append(h.Env, "OODREL_CERT_FILE="+foreign.File, "OODREL_KEY_FILE="+foreign.KeyFile)
	h.OK(overTLS(h, "rollback")...)
}

func TestPlainHTTPBeyondLoopbackMustBeAllowed(t *testing.T) {
	t.Parallel()
	h := rig.NewSwap(t)
	// Whatever the client sends goes to this proxy, so no packet leaves even if the guard fails.
	var requests atomic.Int32
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		requests.Add(1)
		http.Error(w, "no way to serve "+request.Header.Get("Authorization"), http.StatusBadGateway)
	}))
	defer proxy.Close()
	h.Env = []string{"HTTP_PROXY=" + proxy.URL, "http_proxy=" + proxy.URL, "NO_PROXY=", "no_proxy=", "OODREL_TOKEN=" + rig.Secret("ci")}
	status := []string{"--host", "http://release.invalid:7878", "status"}
	h.Fails(fault.Usage, "plain_http", status...)
	assert.Zero(t, requests.Load())
	assert.Contains(t, h.Fails(fault.Failed, "bad_answer", append(status, "--allow-plain-http")...).Message, "Bearer [secret]")
	h.Env = append(h.Env, "OODREL_ALLOW_PLAIN_HTTP=true")
	h.Fails(fault.Failed, "bad_answer", status...)
	assert.EqualValues(t, 2, requests.Load())

	// No machine has this address, so nothing listens either way.
	h.Edit(h.Config, "listen: 127.0.0.1", "listen: 192.0.2.1")
	h.Fails(fault.Usage, "plain_http", "serve")
	h.OK("status")
}
