package systemd

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"oodrel/daemon/config"
	"oodrel/internal/fault"
	"oodrel/packaging"
)

func startedBy(command string) *config.App {
	return &config.App{Service: &config.Service{Start: strings.Split(command, " ")}}
}

func TestTheDefaultsAreThePackagesUnit(t *testing.T) {
	setup := Setup{Program: packagedProgram, Config: &config.Config{Path: config.DefaultPath}}
	assert.Equal(t, packaging.Service, setup.service())
	assert.Empty(t, setup.settings()+setup.order())
	assert.NotContains(t, packaging.Service, "{{", "kardianos/service would expand it")
	for _, unit := range []string{packaging.Service, packaging.Target} {
		assert.True(t, strings.HasPrefix(unit, ownMark))
	}
}

func TestUnitsOfAStartCommand(t *testing.T) {
	for command, units := range map[string][]string{
		"systemctl start finance":                         {"finance.service"},
		"sudo -n /bin/systemctl -q restart a@1.service b": {"a@1.service", "b.service"},
		"systemctl start --no-block erp.target v1.2":      {"erp.target", "v1.2.service"},
		"systemctl --user start finance":                  nil,
		"./finance.sh start now":                          nil,
	} {
		assert.Equal(t, units, unitsOf(startedBy(command)), command)
	}
}

func TestPathsThatAreSyntaxAreRefused(t *testing.T) {
	for _, path := range []string{"/a\nExecStart=/b", "/100%", `/a"b`, "/$HOME", "/{{Name}}", "/a "} {
		assert.True(t, fault.Is(Setup{Program: path, Config: &config.Config{}}.check(), "bad_path"), path)
		assert.True(t, fault.Is(Setup{Config: &config.Config{Path: path}}.check(), "bad_path"), path)
	}
}

func FuzzAStartCommandAddsNothingButOrder(f *testing.F) {
	f.Add("systemctl start a\n[Service] b%i c\\")
	f.Fuzz(func(t *testing.T, command string) {
		order := Setup{Config: &config.Config{Apps: map[string]*config.App{"a": startedBy(command)}}}.order()
		assert.Regexp(t, `^(Before=[\w:.@-]+\n)*$`, strings.TrimPrefix(order, dropInHead+"[Unit]\n"))
	})
}
