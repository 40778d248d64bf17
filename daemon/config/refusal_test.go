package config

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"oodrel/internal/fault"
)

func requireUsageError(t *testing.T, err error, code string) *fault.Error {
	t.Helper()
	require.Error(t, err)
	failure := fault.From(err)
	assert.Equal(t, code, failure.Code)
	assert.Equal(t, fault.Usage, failure.Exit)
	assert.NotEmpty(t, failure.Hint)
	return failure
}

func TestBadInputNamesItsCause(t *testing.T) {
	inApp := func(line string) string { return minimal + "    " + line + "\n" }
	run := func(keys string) string { return strings.Replace(minimal, "port: 8080", keys, 1) }
	instead := func(line string) string { return strings.Replace(minimal, "run: {port: 8080}", line, 1) }
	token := func(keys string) string {
		return minimal + "tokens: [{name: ci, secret_file: ci.token, " + keys + "}]\n"
	}
	for _, bad := range []struct{ name, source, cause string }{
		{"empty file", "", "apps: name at least one"},
		{"misspelt key", inApp("stratgy: swap"), `line 5: unknown key "stratgy"; did you mean "strategy"?`},
		{"misspelt key under run", run("port: 8080, java-options: []"), `line 4: unknown key "java-options"; did you mean "java_options"?`},
		{"misspelt key at the top", minimal + "statedir: /x\n", `line 5: unknown key "statedir"; did you mean "state_dir"?`},
		{"key like no other", inApp("log: {colour: red}"), `unknown key "colour"; the keys here are max_size, keep`},
		{"duplicate key", inApp("home: /srv"), `line 5: mapping key "home" already defined at line 3`},
		{"duplicate app", minimal + "  finance: {home: /srv}\n", `line 5: mapping key "finance" already defined at line 2`},
		{"tab in the indent", minimal + "    keep: 3\n\tjar: a.jar\n", "tab character"},
		{"tab before a key's first child", "apps:\n\tfinance:\n\t\thome: /opt\n", "line 2 is indented with a tab character"},
		{"no-break spaces throughout", strings.ReplaceAll(minimal, "  ", "\u00a0\u00a0"), "line 2 has a no-break space (U+00A0)"},
		{"no-break space in one indent", minimal + "  \u00a0 keep: 3\n", "line 5 has a no-break space"},
		{"no-break space after a colon", inApp("keep:\u00a03"), "line 5 has a no-break space"},
		{"no-break space before a comment", inApp("jar: a.jar\u00a0# ours"), "line 5 has a no-break space"},
		{"no-break space in a list", run("port: 8080, args: [--a,\u00a0--b]"), "line 4 has a no-break space"},
		{"no-break space before a variable", run("port: 8080, env: {\u00a0A: b}"), "line 4 has a no-break space"},
		{"full-width space", minimal + "\u3000\u3000keep: 3\n", "line 5 has a full-width space (U+3000)"},
		{"invisible space", inApp("jar: a.jar\u200b"), "line 5 has an unusual or invisible space (U+200B)"},
		{"second document", minimal + "---\nlisten: :7878\n", "second YAML document"},
		{"not UTF-8", minimal + "# \xb2\xc6\xce\xf1\n", "line 5 is not UTF-8"},
		{"too long", minimal + strings.Repeat("#\n", 1<<19), "larger than 1 MiB"},

		{"duration without a unit", inApp("health: {timeout: 60}"), "line 5: found the number `60` where a duration such as 0s, 30s, 5m or 168h belongs"},
		{"fraction", inApp("keep: 1.5"), "line 5: found the number `1.5` where a whole number belongs"},
		{"list for a mapping", run("port: 8080, env: [A=b]"), "where a mapping such as {NAME: value} belongs"},
		{"blank state_dir", minimal + "state_dir:\n", "line 5: state_dir has no value"},
		{"blank section", inApp("service:"), "line 5: service has no value"},
		{"blank item", run("port: 8080, args: [a, ~]"), "line 4: an item of args has no value"},
		{"blank limit of a token", token("scopes: [push], jars: "), "line 5: jars has no value"},
		{"text for a list", run("port: 8080, args: --debug"), "line 4: found the text `--debug` where a list such as [a, b] belongs"},
		{"text for a number", run("port: http"), "line 4: found the text `http` where a whole number belongs"},
		{"no size", inApp("log: {max_size: lots}"), `line 5: "lots" is not a size`},
		{"keep nothing", inApp("keep: 0"), "apps.finance.keep: must be at least 1, not 0"},
		{"no time", inApp("health: {timeout: 0s}"), "apps.finance.health.timeout: must be above zero"},
		{"no upload", minimal + "limits: {upload: 0}\n", "limits.upload: must be above zero"},
		{"port out of range", run("port: 80800"), "apps.finance.run.port: must be a port from 1 to 65535, not 80800"},
		{"listen without a host", minimal + "listen: 7878\n", "listen: must be host:port"},
		{"comma in state_dir", minimal + "state_dir: /a,b\n", "which loader.path reads as syntax"},
		{"state among the jars", minimal + "state_dir: /opt/finance/lib/state\n", "has state_dir inside its lib/"},
		{"sandbox level", minimal + "sandbox: {policy: {level: all}}\n", `sandbox.policy.level: must be one of [read write network], not "all"`},

		{"app with no keys", "apps:\n  finance:\n", "line 2: finance has no value"},
		{"app name with a slash", strings.Replace(minimal, "finance:", "a/b:", 1), `"a/b" must be 1 to 64 letters`},
		{"shared home", minimal + "  tax: {home: /opt/finance/, strategy: swap}\n", "apps.tax.home: is also the home of finance"},
		{"shared port", minimal + "  tax: {home: /opt/tax, run: {port: 8080}}\n", "8080 is also the port of finance"},
		{"run beside service", inApp("service: {start: [a], stop: [b], port: 8080}"), "apps.finance.run: cannot stand beside `service`"},
		{"neither run nor service", instead("keep: 3"), "restart needs `run` or `service`"},
		{"service without stop", instead("service: {start: [a], port: 8080}"), "service.stop: must be a program and its arguments"},
		{"bluegreen of a service", "apps: {a: {home: a, strategy: bluegreen, service: {start: [x], stop: [y], port: 1}}}", "bluegreen needs `run`"},
		{"a port that both JVMs would take",
			"apps: {a: {home: a, strategy: bluegreen, bluegreen: {nginx: {upstream_file: u}}, run: {port: 1, args: [--management.server.port=2]}}}", "use health.port"},
		{"a drain with no way back", inApp("balancer: {drain: [out]}"), "balancer.undrain"},
		{"unknown strategy", inApp("strategy: rolling"), `not "rolling"`},
		{"jar outside the home", inApp("jar: ../app.jar"), "jar: must be a file's path in home"},
		{"lib_dir outside the home", inApp("lib_dir: /opt/lib"), "lib_dir: must be a directory's path in home"},
		{"class_path alone", inApp("class_path: [app.jar]"), "class_path: needs main_class"},
		{"shipped file in lib", inApp("shipped_files: [lib/a.yml]"), "is part of a release already"},
		{"shipped file outside the home", inApp("shipped_files: [/etc/passwd]"), "must be a file's path in home"},
		{"loader_path without lib", inApp("loader_path: [config/]"), "needs an entry at or below lib/"},
		{"loader_path in one item", inApp(`loader_path: ["lib/,lib/biz"]`), "write each entry as an item of its own"},
		{"own loader.path", run("port: 8080, java_options: [-Dloader.path=lib]"), "oodrel sets -Dloader.path itself, from loader_path"},
		{"own server.port", run("port: 8080, args: [--server.port=9090]"), "oodrel sets server.port itself"},
		{"health host by name", inApp("health: {host: localhost}"), "health.host: must be an IP address"},
		{"health path without a slash", inApp("health: {path: health}"), "health.path: must start with /"},
		{"empty smoke command", inApp("health: {smoke: []}"), "health.smoke: must be a program"},

		{"no scopes", token("scopes: []"), "tokens[0].scopes: name at least one"},
		{"unknown scope", token("scopes: [admin]"), `not "admin"`},
		{"empty apps", token("scopes: [push], apps: []"), "tokens[0].apps: is empty"},
		{"empty layers", token("scopes: [push], layers: []"), "tokens[0].layers: is empty"},
		{"empty jars", token("scopes: [push], jars: []"), "tokens[0].jars: is empty"},
		{"unknown app", token("scopes: [push], apps: [finanse]"), `there is no app "finanse"`},
		{"unknown layer", token("scopes: [push], layers: [business]"), `must be one of [platform domain biz], not "business"`},
		{"broken pattern", token(`scopes: [push], jars: ["tax["]`), `"tax[" is not a pattern`},
		{"token name twice", token("scopes: [read]}, {name: ci, secret_file: b, scopes: [read]"), `tokens[1].name: "ci" is used twice`},
	} {
		t.Run(bad.name, func(t *testing.T) {
			path := writeFile(t, t.TempDir(), bad.source)
			_, err := Load(path)
			failure := requireUsageError(t, err, "bad_config")
			assert.Contains(t, failure.Message, path)
			assert.Contains(t, failure.Message, bad.cause)
		})
	}
}

func TestUnusualSpacesMayStandInTextAndComments(t *testing.T) {
	source := strings.Replace(minimal, "port: 8080", "port: 8080, args: [\"\u00a0a\", 财务\u3000系统]", 1) + "# a:\u00a0b\n"
	config, problems := parse(source, "/etc")
	require.Empty(t, problems)
	assert.Equal(t, []string{"\u00a0a", "财务\u3000系统"}, config.Apps["finance"].Run.Args)
}

func TestProjectsAndSkillsNameANoBreakSpaceToo(t *testing.T) {
	_, problems := parseProject("build:\n\u00a0\u00a0- make\n")
	assert.Contains(t, strings.Join(problems, ""), "line 2 has a no-break space")
	_, err := ParseSkill("metadata:\n\u00a0\u00a0id: a\n")
	assert.ErrorContains(t, err, "line 2 has a no-break space")
}

func TestOneRunShowsEveryProblem(t *testing.T) {
	_, problems := parse(minimal+"    keep: 0\n    health: {type: udp}\ncheck_interval: -1s\n", "/etc")
	assert.Len(t, problems, 3)
}

func TestAMissingFileIsToldFromABadOne(t *testing.T) {
	dir := t.TempDir()
	_, err := Load(filepath.Join(dir, "absent.yaml"))
	assert.Contains(t, requireUsageError(t, err, "no_config").Message, "absent.yaml")
	_, err = Load(dir)
	assert.Contains(t, requireUsageError(t, err, "bad_config").Message, "is a directory")
}
