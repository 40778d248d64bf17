package jvm

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"oodrel/daemon/config"
	"oodrel/daemon/internal/jvm/keeper"
	"oodrel/internal/fixture"
)

func TestTheCommandLine(t *testing.T) {
	app := &config.App{
		Home: "/opt/f", Jar: "app.jar", LoaderPath: []string{"lib/", "lib/biz", "conf"},
		Run: &config.Run{Port: 80, Java: "java", JavaOptions: []string{"-Xmx1g"}, Args: []string{"--x"}},
	}
	v1 := Launch{Tree: "/v1", Jar: "/opt/f/.copy.jar", Files: filesAt("app.jar", "lib/a.jar", "lib/biz/hr.jar", "lib/biz/notes.txt", "lib/biz/tax.jar")}
	const (
		path, expect, end = " -Dloader.path=/v1/lib,/v1/lib/biz,conf", " -Dooder.biz.expect=hr.jar,tax.jar", " -jar /opt/f/.copy.jar --x"
		proxied           = "java -Dserver.forward-headers-strategy=native -Xmx1g" + path + " -Dserver.port=1" + expect + " -Dserver.address=127.0.0.1"
		fromHome          = "java -Xmx1g -Dloader.path=lib/,lib/biz,conf -Dserver.port=80 -Dooder.biz.expect= -jar "
	)
	for name, c := range map[string]struct {
		launch    Launch
		ports     keeper.Ports
		dir, want string
	}{
		"a release":         {v1, keeper.Ports{}, "/opt/f", "java -Xmx1g" + path + " -Dserver.port=80" + expect + end},
		"the home's files":  {Launch{}, keeper.Ports{}, "/opt/f", fromHome + "app.jar --x"},
		"another directory": {Launch{Dir: "/srv"}, keeper.Ports{}, "/srv", fromHome + "/opt/f/app.jar --x"},
		"behind nginx":      {v1, keeper.Ports{Serve: 1, Health: 1}, "/opt/f", proxied + end},
		"a management port": {v1, keeper.Ports{Serve: 1, Health: 2}, "/opt/f", proxied + " -Dmanagement.server.port=2 -Dmanagement.server.address=127.0.0.1" + end},
	} {
		got, err := command(app, Account{}, c.launch, c.ports)
		require.NoError(t, err, name)
		assert.Equal(t, c.want, strings.Join(got.Args, " "), name)
		assert.Equal(t, c.dir, got.Dir, name)
	}
}

func TestOnlyEntriesInLibLeadIntoTheTree(t *testing.T) {
	for entry, want := range map[string]string{
		"lib": "/v1/lib", "./lib/biz/": "/v1/lib/biz", "/opt/f/lib/domain": "/v1/lib/domain", "lib/biz/*": "/v1/lib/biz/*",
		"library": "library", "lib/../conf": "lib/../conf", "/usr/lib": "/usr/lib",
	} {
		entries := []string{entry}
		assert.Equal(t, want, LoaderPath(&config.App{Home: "/opt/f"}, entries, "/v1"))
		assert.Equal(t, entry, entries[0], "the configuration stays as it is")
	}
}

func TestTheEnvironmentIsTheAccountsThenTheFileThenTheConfiguration(t *testing.T) {
	t.Setenv("OODREL_TOKEN", "the operator's")
	t.Setenv("TZ", "Asia/Shanghai")
	app := newApp(t)
	app.Run.EnvFile = app.Home + "/env"
	app.Run.Env = map[string]string{"DB": "configured"}
	_, err := Command(app, Account{}, Launch{})
	assert.Equal(t, "bad_env_file", errorCode(err))

	fixture.WriteFile(t, app.Run.EnvFile, []byte("DB=file\nHOME=/file\n"))
	got, err := command(app, Account{env: []string{"HOME=/account", "USER=f"}}, Launch{}, keeper.Ports{})
	require.NoError(t, err)
	assert.Subset(t, got.Env, []string{"DB=configured", "HOME=/file", "USER=f", "TZ=Asia/Shanghai", "LANG=C.UTF-8"})
	assert.NotContains(t, got.Env, "OODREL_TOKEN=the operator's")
}

func TestRootRunsAJarOnlyAsANamedUser(t *testing.T) {
	lookUp := func(user string) (Account, error) {
		return LookupAccount("finance", &config.App{Run: &config.Run{User: user}})
	}
	_, err := lookUp("no-such-account")
	assert.Equal(t, "bad_config", errorCode(err))
	if os.Geteuid() != 0 {
		_, err = lookUp("root")
		assert.Equal(t, "bad_config", errorCode(err))
		return
	}
	_, err = lookUp("")
	assert.Equal(t, "bad_config", errorCode(err))
	nobody, err := lookUp("nobody")
	require.NoError(t, err)
	assert.NotZero(t, nobody.Credential().Uid)
	byNumber, err := lookUp(fmt.Sprint(nobody.User.UID))
	require.NoError(t, err)
	assert.Equal(t, nobody, byNumber)
}
