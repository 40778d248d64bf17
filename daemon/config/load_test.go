package config

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
)

func TestDefaults(t *testing.T) {
	assert.Equal(t, &Config{
		StateDir:      "/var/lib/oodrel",
		Limits:        Limits{Upload: 2 << 30, Files: 10_000, RequestTime: 15 * time.Minute},
		CheckInterval: 30 * time.Second,
		Sandbox: Sandbox{
			Policy: Policy{Level: "write"}, UID: 60999, Workers: 2, Queue: 16, Idle: 10 * time.Minute, Heartbeat: 5 * time.Second, DebugTime: time.Hour,
			CacheTime: 30 * 24 * time.Hour, KeepFree: 1 << 30,
			Limits: BuildLimits{Time: 15 * time.Minute, Output: 16 << 20, Memory: 2 << 30, Disk: 10 << 30, Processes: 1024},
		},
		Apps: map[string]*App{"finance": {
			Home: "/opt/finance", Jar: "app.jar", LibDir: "lib", LoaderPath: []string{"lib/", "lib/domain", "lib/biz"}, Strategy: Restart,
			Run:       &Run{Port: 8080, Java: "java", StopTimeout: 90 * time.Second, Runtime: true},
			Health:    Health{Type: "http", Host: "127.0.0.1", Port: 8080, Path: "/actuator/health", Timeout: time.Minute, AwaitRunners: true, WarmupRounds: 1, SmokeTimeout: time.Minute},
			BlueGreen: Overlap{DrainTimeout: 30 * time.Second, HoldWork: true},
			Canary:    Canary{Time: 2 * time.Minute, MinRequests: 50, ExtraErrors: 1, Slowdown: 2},
			Reload:    Reloading{Otherwise: Restart, MaxLeaked: 30},
			Log:       Log{MaxSize: 50 << 20, Keep: 3, Retain: 720 * time.Hour},
			Gate:      Gate{BizSize: 1 << 20},
			Keep:      30, KeepPrepared: 24 * time.Hour,
		}},
	}, mustLoad(t, t.TempDir(), minimal))
}

func TestAWrittenValueLeavesTheDefaultsBesideIt(t *testing.T) {
	config := mustLoad(t, t.TempDir(), minimal+"    log: {keep: 0}\n    health: {port: 9090}\nlimits: {upload: 50MB}\n")
	app := config.Apps["finance"]
	assert.Equal(t, Log{MaxSize: 50 << 20, Keep: 0, Retain: 720 * time.Hour}, app.Log)
	assert.Equal(t, 9090, app.Health.Port)
	assert.Equal(t, "/actuator/health", app.Health.Path)
	assert.Equal(t, Limits{Upload: 50_000_000, Files: 10_000, RequestTime: 15 * time.Minute}, config.Limits)
}

func TestAConfigurationInFlowStyleLoads(t *testing.T) {
	config := mustLoad(t, t.TempDir(), `
state_dir: /var/lib/oodrel
listen: 127.0.0.1:7878
tokens:
  - {name: ci, secret_file: /etc/oodrel/ci.token, scopes: [read, push, operate, build, approve]}
  - {name: tax, secret_file: /etc/oodrel/tax.token, scopes: [push], apps: [finance], layers: [biz], jars: ["tax*"]}
apps:
  finance:
    home: /opt/finance
    jar: app.jar
    loader_path: [lib/, lib/domain, lib/biz]
    strategy: restart
    run: {port: 8080, user: finance, java_options: [-Xmx512m], args: []}
    health: {path: /actuator/health, timeout: 60s}
    keep: 30
  billing:
    home: /opt/billing
    service: {stop: [systemctl, stop, billing], start: [systemctl, start, billing], port: 8081}
sandbox:
  policy: {level: write, allow_hosts: []}
  workspace_roots: [/srv/workspaces]
`)
	assert.Equal(t, []Token{
		{Name: "ci", SecretFile: "/etc/oodrel/ci.token", Scopes: []Scope{Read, Push, Operate, Build, Approve}},
		{Name: "tax", SecretFile: "/etc/oodrel/tax.token", Scopes: []Scope{Push}, Apps: []string{"finance"}, Layers: []string{"biz"}, Jars: []string{"tax*"}},
	}, config.Tokens)
	assert.Equal(t, "finance", config.Apps["finance"].User())
	assert.Equal(t, 8081, config.Apps["billing"].Health.Port)
	assert.Equal(t, 2*time.Minute, config.Apps["billing"].Service.Timeout)
	assert.Equal(t, []string{"/srv/workspaces"}, config.Sandbox.WorkspaceRoots)
}

func TestRelativePathsStartAtTheFileOrAtTheHome(t *testing.T) {
	dir := t.TempDir()
	config := mustLoad(t, dir, `
state_dir: state/
tokens: [{name: ci, secret_file: ci.token, scopes: [read]}]
apps:
  finance: {home: finance, run: {port: 8080, java: jdk/bin/java, env_file: app.env}}
  billing: {home: /opt/billing/, service: {start: [./start.sh], stop: [./stop.sh], port: 8081, pid_file: app.pid, log_file: ../app.log}}
`)
	assert.Equal(t, filepath.Join(dir, "state"), config.StateDir)
	assert.Equal(t, filepath.Join(dir, "ci.token"), config.Tokens[0].SecretFile)
	finance, billing := config.Apps["finance"], config.Apps["billing"]
	assert.Equal(t, filepath.Join(dir, "finance"), finance.Home)
	assert.Equal(t, filepath.Join(dir, "finance/jdk/bin/java"), finance.Run.Java)
	assert.Equal(t, filepath.Join(dir, "finance/app.env"), finance.Run.EnvFile)
	assert.Equal(t, "/opt/billing", billing.Home)
	assert.Equal(t, "/opt/billing/app.pid", billing.Service.PIDFile)
	assert.Equal(t, "/opt/app.log", billing.Service.LogFile)
}

func TestArgumentsAndVariablesStayAsWritten(t *testing.T) {
	run := mustLoad(t, t.TempDir(), `
apps:
  finance:
    home: /opt/finance
    run: {port: 8080, args: [1.10, 007, no, 1e3, 2026-05-22, "a b"], env: {RATE: 0.20, DEBUG: on, SECRET: $x}}
`).Apps["finance"].Run
	assert.Equal(t, []string{"1.10", "007", "no", "1e3", "2026-05-22", "a b"}, run.Args)
	assert.Equal(t, map[string]string{"RATE": "0.20", "DEBUG": "on", "SECRET": "$x"}, run.Env)
}

// savedForms returns a text as editors and Windows save it.
func savedForms(t *testing.T, clean string) map[string]string {
	t.Helper()
	crlf := strings.ReplaceAll(clean, "\n", "\r\n")
	utf16 := func(order unicode.Endianness) string {
		encoded, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(crlf)
		require.NoError(t, err)
		return encoded
	}
	return map[string]string{
		"clean": clean, "BOM": "\uFEFF" + clean, "CRLF": crlf, "UTF-16LE": utf16(unicode.LittleEndian), "UTF-16BE": utf16(unicode.BigEndian),
		"no final newline": strings.TrimSuffix(clean, "\n"), "trailing spaces": strings.ReplaceAll(clean, "\n", "  \n"), "blank lines": "\n" + clean + "\n\n",
	}
}

func TestEverySavedFormLoadsLikeTheCleanFile(t *testing.T) {
	const clean = `# 财务系统
apps:
  finance:
    home: /opt/财务 系统
    jar: 财务 应用.jar
    run:
      port: 8080
      args:
        - --title=年度 报表
`
	want := mustLoad(t, t.TempDir(), clean)
	app := want.Apps["finance"]
	require.Equal(t, []string{"/opt/财务 系统", "财务 应用.jar", "--title=年度 报表"}, append([]string{app.Home, app.Jar}, app.Run.Args...))
	for name, saved := range savedForms(t, clean) {
		t.Run(name, func(t *testing.T) { assert.Equal(t, want, mustLoad(t, t.TempDir(), saved)) })
	}
}

func TestInRelease(t *testing.T) {
	app := App{Home: "/opt/finance"}
	for entry, want := range map[string]string{"lib/": "lib", "./lib/biz/": "lib/biz", "/opt/finance/lib/domain": "lib/domain"} {
		treePath, managed := app.InRelease(entry)
		assert.True(t, managed, entry)
		assert.Equal(t, want, treePath)
	}
	for _, entry := range []string{"config/", "library", "lib/../config", "/opt/other/lib"} {
		_, managed := app.InRelease(entry)
		assert.False(t, managed, entry)
	}
}
