package e2e

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/dustin/go-humanize"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"oodrel/daemon/api"
	"oodrel/daemon/config"
	"oodrel/internal/fault"
	"oodrel/internal/fixture"
	"oodrel/internal/rig"
	"oodrel/loader"
)

const (
	// memoryCap is enforced by the kernel, and counts what is mapped but never touched.
	memoryCap   = 160 << 20
	residentCap = 64 << 20
	// readAhead covers a daemon's buffers, and what it reads of /proc meanwhile.
	readAhead = 4 << 20
)

// A cappedHost runs every command under the memory cap.
type cappedHost struct {
	*rig.Host
	daemon *rig.Process
	before map[string]string
}

func newCappedHost(t *testing.T, lines ...string) *cappedHost {
	h := &cappedHost{Host: rig.NewSwap(t, lines...)}
	h.MemoryCap, h.before = memoryCap, h.Snapshot()
	return h
}

// refusesWithin requires that the daemon reads no more than that for the request, stays small, and keeps nothing.
func (h *cappedHost) refusesWithin(needed int64, request func()) {
	h.T.Helper()
	if h.daemon == nil {
		h.daemon = h.Serve()
	}
	pid := h.daemon.Process.Pid
	start := h.BytesRead(pid)
	request()
	read := h.BytesRead(pid) - start
	_, peak := h.Resident(pid)
	h.T.Logf("read %s, peak memory %s", humanize.IBytes(uint64(read)), humanize.IBytes(peak))
	assert.Less(h.T, read, needed+readAhead)
	assert.Less(h.T, peak, uint64(residentCap))
	require.Equal(h.T, h.before, h.Snapshot())
}

// stream sends a prepare of head and then unit over and over, up to 1 GiB, and answers as soon as the daemon does.
func (h *cappedHost) stream(header, head, unit string) rig.Answer {
	conn := h.dial()
	defer conn.Close()
	go func() {
		_, err := fmt.Fprintf(conn, "POST %srelease/prepare HTTP/1.1\r\nHost: test\r\nAuthorization: Bearer %s\r\n%s\r\n\r\n%s", api.Prefix, rig.Secret("ci"), header, head)
		block := []byte(strings.Repeat(unit, 1+(64<<10)/max(1, len(unit))))
		for sent := 0; err == nil && unit != "" && sent < 1<<30; sent += len(block) {
			_, err = conn.Write(block)
		}
	}()
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	require.NoError(h.T, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	require.NoError(h.T, err)
	return rig.Answer{Status: response.StatusCode, Body: string(body)}
}

func (h *cappedHost) dial() net.Conn {
	conn, err := net.Dial("tcp", fmt.Sprint("127.0.0.1:", h.APIPort))
	require.NoError(h.T, err)
	return conn
}

const (
	formType     = "Content-Type: multipart/form-data; boundary=b\r\n"
	gigabyteForm = formType + "Content-Length: 1073741824"
)

func filePart(role, name string) string {
	return fmt.Sprintf("\r\n--b\r\nContent-Disposition: form-data; name=%q; filename=%q\r\n\r\n", role, name)
}

func TestOversizedInputIsRefusedEarlyAtTheDefaultLimits(t *testing.T) {
	t.Parallel()
	h := newCappedHost(t)
	field := "\r\n--b\r\nContent-Disposition: form-data; name=\"remove\"\r\n\r\n"
	small := filePart("tree", "lib/a.txt") + "x"
	bomb := filePart("biz", "bomb-1.jar") + string(craftZip(1, 1, loader.ExpansionFloor+1, 0))
	for _, c := range []struct {
		header, head, unit string
		needed, status     int
		code, says         string
	}{
		{formType + "Content-Length: 2147483649", filePart("biz", "a.jar"), "x", 0, 413, "too_large", "limit of 2.0 GiB"},
		{gigabyteForm, "", small, 10_001 * (len(small) + 1), 413, "too_large", "more than 10000 files"},
		{gigabyteForm, "", field + "x", 0, 400, "bad_request", "more than 1000 fields"},
		{gigabyteForm, "--b\r\nX-Endless: ", "x", 0, 400, "bad_request", "within 32768 bytes"},
		{gigabyteForm, field, "x", 0, 413, "too_large", "longer than 4096 bytes"},
		{"Content-Length: 1073741824", `{"release": "`, "x", 4 << 20, 413, "too_large", "longer than 4194304 bytes"},
		// The check of one file runs while the next arrives.
		{gigabyteForm, bomb + filePart("biz", "next-1.jar"), "x", 64 << 20, 413, "too_large", "bomb-1.jar"},
	} {
		h.refusesWithin(int64(c.needed), func() {
			assert.Contains(t, h.Refused(c.status, c.code, h.stream(c.header, c.head, c.unit)).Message, c.says)
		})
	}
	// A short item of JSON can take many times its own size in memory.
	for _, c := range []struct{ operation, list, item string }{
		{"release/missing", "sha256", `"` + strings.Repeat("0", 64) + `"`}, {"release/missing", "sha256", `""`}, {"release/prepare", "stored", `{}`},
	} {
		body := fmt.Sprintf(`{%q: [%s%s]}`, c.list, strings.Repeat(c.item+",", (4<<20-100)/(len(c.item)+1)), c.item)
		// The peak would else depend on when the garbage of earlier requests is collected.
		h.daemon.End(syscall.SIGTERM)
		h.daemon = h.Serve()
		h.refusesWithin(4<<20, func() { h.Refused(413, "too_large", h.Post("ci", c.operation, body)) })
	}
	h.OK("deploy", "--biz", h.Jar("tax", "2"))
}

func TestUploadPastItsLimitIsRefusedOnEveryWayIn(t *testing.T) {
	t.Parallel()
	const limit = memoryCap + 1<<20
	h := newCappedHost(t, fmt.Sprintf("/limits: {upload: %dMiB}", limit>>20))
	huge := h.File("huge-1.jar", nil)
	require.NoError(t, os.Truncate(huge, limit))
	refused := func(args ...string) {
		failure := h.Fails(fault.Refused, "too_large", append(args, "deploy", "--biz", huge)...)
		assert.Contains(t, failure.Message, "161 MiB")
		assert.Contains(t, failure.Hint, "limits.upload")
	}
	refused()
	require.Equal(t, h.before, h.Snapshot())
	h.refusesWithin(0, func() { refused() })
	h.refusesWithin(0, func() { refused(h.Remote("ci")...) })
	// With no length declared, the limit is all that can be known.
	h.refusesWithin(limit, func() {
		h.Refused(413, "too_large", h.stream(formType+"Transfer-Encoding: chunked", "40000000\r\n"+filePart("biz", "a.jar"), "x"))
	})
}

func TestJarPastALimitIsRefusedWithoutBeingUnpacked(t *testing.T) {
	t.Parallel()
	h := newCappedHost(t)
	pom := fixture.Entry{Name: "META-INF/maven/g/bomb/pom.properties", Data: bytes.Repeat([]byte("#"), 1<<20)}
	for _, c := range []struct {
		says string
		jar  []byte
	}{
		{"more than 1000000 entries", craftZip(loader.MaxEntries+1, 1, 0, 0)},
		{"1000001 entries, where 1000000", craftZip(1, loader.MaxEntries+1, 0, 0)},
		{"expand to more than 268435456", craftZip(1, 1, loader.ExpansionFloor+1, 0)},
		{"expand to more than 4194", craftZip(1, 1, 101*4<<20, 4<<20)},
		{"expand to more than 8589934592", craftZip(5, 5, 2<<30, 82<<20)},
		{"pom.properties", fixture.Zip(t, pom)},
	} {
		jar := h.File("bomb-1.jar", c.jar)
		// It is read once as it arrives, and at most once more for its directory.
		h.refusesWithin(2*int64(len(c.jar)), func() {
			assert.Regexp(t, "bomb-1.jar.*"+c.says, h.Fails(fault.Refused, "too_large", "deploy", "--biz", jar).Message)
		})
	}
	// The refusal reaches a client that is still sending.
	next := h.File("next-1.jar", nil)
	require.NoError(t, os.Truncate(next, 100<<20))
	h.refusesWithin(64<<20, func() {
		h.Fails(fault.Refused, "too_large", "deploy", "--biz", h.File("bomb-1.jar", fixture.Zip(t, pom)), "--biz", next)
	})
	h.OK("prepare", "many", "--biz", h.File("many-1.jar", craftZip(loader.MaxEntries, loader.MaxEntries, 0, 0)))
	h.OK("prepare", "dense", "--biz", h.File("dense-1.jar", craftZip(1, 1, loader.ExpansionFloor, 0)))
}

func TestSlowRequestIsEndedButSlowWorkIsNot(t *testing.T) {
	t.Parallel()
	h := &cappedHost{Host: rig.NewRunning(t, "/limits: {request_time: 2s}")}
	h.before, h.daemon = h.Snapshot(), h.Serve()
	h.AwaitMetric(`oodrel_selfcheck_ok{app="finance"} 1`) // the first check reads jars
	stall := func() {
		failure := h.Refused(http.StatusRequestTimeout, "too_slow", h.stream(gigabyteForm, filePart("biz", "a.jar")+"PK", ""))
		assert.Contains(t, failure.Message, "within 2s")
		assert.Contains(t, failure.Hint, "limits.request_time")
	}
	h.refusesWithin(0, stall)
	h.refusesWithin(0, func() {
		conn := h.dial()
		defer conn.Close()
		_, err := io.WriteString(conn, "POST / HTTP/1.1\r\nHost: te")
		require.NoError(t, err)
		_, err = io.ReadAll(conn)
		require.NoError(t, err, "the daemon hangs up on headers that never end")
	})

	deploy, letThrough := holdDeploy(h.Host)
	stall() // so the deploy has outlasted the limit
	letThrough()
	require.Zero(t, deploy.Wait().Code)
	h.Serves("tax", "2.0")
}

func TestDocsStateEachLimit(t *testing.T) {
	t.Parallel()
	cfg, err := config.Load(rig.New(t).Config)
	require.NoError(t, err)
	_, table, _ := strings.Cut(string(fixture.ReadFile(t, "../../docs/api.md")), "\n## Limits\n")
	for _, limit := range []string{
		fmt.Sprintf("`limits.upload`, %d GiB", cfg.Limits.Upload>>30),
		"`limits.files`, " + humanize.Comma(int64(cfg.Limits.Files)),
		fmt.Sprintf("`limits.request_time`, %g min", cfg.Limits.RequestTime.Minutes()),
		humanize.Comma(loader.MaxEntries) + " entries",
		fmt.Sprintf("%d GiB unpacked", loader.MaxExpandedBytes>>30),
		fmt.Sprintf("past %d MiB, %d times", loader.ExpansionFloor>>20, loader.MaxExpansionRatio),
	} {
		assert.Contains(t, table, limit)
	}
}
