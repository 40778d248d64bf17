package e2e

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"strconv"
	"testing"

	"github.com/coder/websocket"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"oodrel/daemon/api"
	"oodrel/internal/fault"
	"oodrel/internal/fixture"
	"oodrel/internal/proc"
	"oodrel/internal/rig"
)

// A stack is one of the combinations that oodrel promises to work on.
type stack struct {
	boot, java string
	server     fixture.Part
	tls        bool
	// ordinary has oodrel itself run as a user other than root.
	ordinary bool
}

func (s stack) String() string {
	return fmt.Sprintf("boot=%s,java=%s,%s,tls=%t,ordinary=%t", s.boot, s.java, s.server.Sources, s.tls, s.ordinary)
}

// stacks returns a sample that has each value once, or under `make stacks` every combination.
func stacks() (all []stack) {
	if os.Getenv("OODREL_ALL_STACKS") == "" {
		return []stack{
			{fixture.Boot2, "8", fixture.Tomcat, false, true},
			{fixture.Boot, "17", fixture.Tomcat, true, false},
			{fixture.Boot4, "25", fixture.Netty, true, false},
		}
	}
	for boot, javas := range map[string][]string{fixture.Boot2: {"8", "17"}, fixture.Boot: {"17", "25"}, fixture.Boot4: {"17", "25"}} {
		for i, java := range javas {
			for _, server := range []fixture.Part{fixture.Tomcat, fixture.Netty} {
				all = append(all, stack{boot, java, server, i == 0, false}, stack{boot, java, server, i != 0, true})
			}
		}
	}
	return all
}

func (s stack) newShop(t *testing.T, parts ...fixture.Part) (shop *rig.Shop, properties []string) {
	shop = rig.NewShop(t, s.boot, append(parts, s.server)...)
	shop.Java = fixture.Java(t, s.java)
	if s.tls {
		properties = shop.ServeTLS()
	}
	if s.ordinary && os.Geteuid() == 0 {
		shop.As = rig.Nobody(t)
		require.NoError(t, os.Chown(shop.Dir, shop.As.UID, shop.As.GID))
	}
	return shop, properties
}

// exchanges are those that outlast a cut-over: a download, an upload and a WebSocket.
type exchanges struct {
	download, upload *rig.Conn
	rest             io.Reader
	socket           *websocket.Conn
	open             func()
}

func beginExchanges(shop *rig.Shop) (e exchanges) {
	t := shop.T
	var until string
	until, e.open = shop.Gate("stream")
	for _, conn := range []**rig.Conn{&e.download, &e.upload} {
		var err error
		*conn, err = shop.Way.Dial()
		require.NoError(t, err)
		t.Cleanup(func() { (*conn).Close() })
	}
	response, err := e.download.Send("GET /hold/tax?until=" + until) //nolint:bodyclose // with the connection
	require.NoError(t, err)
	e.rest = response.Body
	_, err = io.ReadFull(e.rest, make([]byte, len("open\n")))
	require.NoError(t, err)
	_, err = io.WriteString(e.upload, "POST /upload HTTP/1.1\r\nHost: shop\r\nContent-Type: application/octet-stream\r\nContent-Length: 4\r\n\r\nab")
	require.NoError(t, err)
	e.socket, _, err = websocket.Dial(t.Context(), shop.Way.URL("/socket"), &websocket.DialOptions{HTTPClient: shop.Way.Client()}) //nolint:bodyclose // the library does
	require.NoError(t, err)
	return e
}

// end requires that the JVM of that version sees each to its end.
func (e exchanges) end(t testing.TB, version string) {
	e.open()
	rest, err := io.ReadAll(e.rest)
	require.NoError(t, err)
	assert.Equal(t, version, string(rest))

	_, err = io.WriteString(e.upload, "cd")
	require.NoError(t, err)
	response, err := http.ReadResponse(bufio.NewReader(e.upload), nil)
	require.NoError(t, err)
	defer response.Body.Close()
	received, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	assert.Equal(t, "4 to "+version, string(received))

	require.NoError(t, e.socket.Write(t.Context(), websocket.MessageText, []byte("who")))
	_, answer, err := e.socket.Read(t.Context())
	require.NoError(t, err)
	assert.Equal(t, version, string(answer))
	require.NoError(t, e.socket.CloseNow())
}

// reachOf is all that a client and the application can tell of each other.
func reachOf(shop *rig.Shop, management int) []any {
	stranger, manager := shop.Way, shop.Way
	stranger.From, manager.Port = "127.0.0.9", management
	const forged = "X-Forwarded-For: 203.0.113.7"
	listeners, err := proc.Listeners()
	require.NoError(shop.T, err)
	var addresses []string
	for _, listener := range listeners {
		if listener.Port == shop.Port || listener.Port == management {
			addresses = append(addresses, fmt.Sprint(listener.IP, " ", listener.Port))
		}
	}
	slices.Sort(addresses)
	return []any{
		slices.Compact(addresses), stranger.Ask("GET /client", forged), stranger.Ask("GET /header/X-Forwarded-For", forged), stranger.Ask("GET /header/Host"),
		manager.Ask("GET /actuator/health").Status,
	}
}

func awaitRunner(shop *rig.Shop, command *rig.Process, version string) {
	fixture.Eventually(shop.T, "the port is open, and the runner runs", func() bool {
		require.False(shop.T, command.Ended(), command.Output())
		return slices.Contains(shop.Logged("runner of "), version)
	})
}

func TestHandOver(t *testing.T) {
	t.Parallel()
	for _, stack := range stacks() {
		t.Run(stack.String(), func(t *testing.T) {
			t.Parallel()
			shop, properties := stack.newShop(t, fixture.Actuator, fixture.Quartz)
			management := fixture.FreePort(t)
			shop.Set(append(properties, "server.address=127.0.0.1", fmt.Sprint("management.server.port=", management))...)
			shop.Use(blueGreen, "bluegreen: {standby: 1h, drain_timeout: 5m}")
			shop.OK("deploy", "v1", "--dir", shop.Tree())
			first, alone := shop.Status().PID, reachOf(shop, management)
			assert.Equal(t, []any{
				slices.Sorted(slices.Values([]string{fmt.Sprint("127.0.0.1 ", shop.Port), fmt.Sprint(":: ", management)})),
				rig.Answer{Status: 200, Body: "127.0.0.9"}, rig.Answer{Status: 200, Body: "[203.0.113.7]"}, rig.Answer{Status: 200, Body: "[shop.example]"}, 200,
			}, alone)
			ways := []rig.Way{shop.Way, shop.Way}
			ways[1].HTTP2, ways[1].Fresh = stack.tls, !stack.tls
			load := shop.Load(ways...)

			// Its port is open long before its start fails.
			gate, letFail := shop.Gate("runner")
			deploy := shop.Start("deploy", "broken", "--biz", shop.Tax("0.1", "wait-for="+gate, "fail=runner"))
			awaitRunner(shop, deploy, "0.1")
			for range 50 {
				shop.Serves("1.0")
			}
			letFail()
			failed := deploy.Wait()
			assert.Equal(t, int(fault.RolledBack), failed.Code)
			assert.Contains(t, failed.Stderr, "failed in tax-0.1.jar: java.lang.IllegalStateException: tax 0.1 fails in its runner")

			gate, letStart := shop.Gate("start")
			deploy = shop.Start("deploy", "v2", "--biz", shop.Tax("2.0", "wait-for="+gate))
			awaitRunner(shop, deploy, "2.0")
			exchanges := beginExchanges(shop)
			letStart()
			require.Zero(t, deploy.Wait().Code, deploy.Output())
			second := shop.Status().PID
			shop.Serves("2.0")
			exchanges.end(t, "1.0")
			assert.Equal(t, alone, reachOf(shop, management))
			shop.AwaitTick("quartz", second)
			shop.AwaitTick("cron", second)

			shop.OK("rollback")
			assert.Equal(t, strconv.Itoa(first), shop.Way.Ask("GET /pid").Body)
			shop.AwaitTick("quartz", first)
			shop.AwaitTick("cron", first)
			fixture.Eventually(t, "the JVM that was rolled back has drained", func() bool { return len(shop.JVMs()) == 1 })
			load.End()
			assert.NotContains(t, load.Versions(), "0.1")
			for _, job := range []string{"cron", "quartz", "rate", "hourly"} {
				assert.Equal(t, []int{first, second, first}, shop.Workers(job), job)
			}
			shop.TickedOnce("cron")
			shop.TickedOnce("quartz")
			assert.Empty(t, rig.JSON[api.Report](shop.Host, 0, "check").Findings)
			assert.Empty(t, string(fixture.ReadFile(t, shop.AppPath("run", "keeper.log"))))
		})
	}
}
