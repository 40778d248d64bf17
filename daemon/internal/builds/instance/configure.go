package instance

import (
	"encoding/json"
	"fmt"
	"strings"

	"oodrel/daemon/config"
	"oodrel/sandbox"
)

const configPath, tokenPath = "/.oodrel/instance.yaml", "/.oodrel/instance.token"

// The keys of a configuration that an instance sets. JSON is YAML too.
type (
	document struct {
		StateDir      string         `json:"state_dir"`
		Listen        string         `json:"listen"`
		CheckInterval string         `json:"check_interval"`
		Tokens        []token        `json:"tokens"`
		Apps          map[string]app `json:"apps"`
	}
	token struct {
		Name       string         `json:"name"`
		SecretFile string         `json:"secret_file"`
		Scopes     []config.Scope `json:"scopes"`
	}
	app struct {
		Home         string          `json:"home"`
		Jar          string          `json:"jar"`
		LibDir       string          `json:"lib_dir"`
		LoaderPath   []string        `json:"loader_path"`
		MainClass    string          `json:"main_class,omitempty"`
		Strategy     config.Strategy `json:"strategy"`
		Keep         int             `json:"keep"`
		KeepPrepared string          `json:"keep_prepared"`
		Run          run             `json:"run"`
		Health       health          `json:"health"`
		Gate         rules           `json:"gate"`
		Log          logs            `json:"log"`
	}
	run struct {
		Port        int               `json:"port"`
		JavaOptions []string          `json:"java_options"`
		Args        []string          `json:"args,omitempty"`
		Env         map[string]string `json:"env"`
		StopTimeout string            `json:"stop_timeout"`
	}
	health struct {
		Type         string `json:"type"`
		Path         string `json:"path,omitempty"`
		Timeout      string `json:"timeout"`
		AwaitRunners bool   `json:"await_runners"`
	}
	rules struct {
		Rules          map[string]string `json:"rules,omitempty"`
		ForbiddenTerms []string          `json:"forbidden_terms,omitempty"`
		OwnPackages    []string          `json:"own_packages,omitempty"`
		BizSize        config.Size       `json:"biz_size"`
	}
	logs struct {
		MaxSize string `json:"max_size"`
		Keep    int    `json:"keep"`
	}
)

// configure takes from the real app only its layout, its health and the gate's rules.
func configure(real *config.App, memory int64, args []string) ([]byte, error) {
	own := app{
		Home: sandbox.HomeDir, Jar: real.Jar, LibDir: real.LibDir, LoaderPath: []string{}, MainClass: real.MainClass,
		Strategy: config.Reload, Keep: 2, KeepPrepared: "100000h", Log: logs{MaxSize: "8MiB", Keep: 1},
		Health: health{Type: real.Health.Type, Timeout: real.Health.Timeout.String(), AwaitRunners: real.Health.AwaitRunners},
		Gate:   rules{real.Gate.Rules, real.Gate.ForbiddenTerms, real.Gate.OwnPackages, real.Gate.BizSize},
		Run: run{
			Port: appPort, Args: args, StopTimeout: "5s",
			JavaOptions: []string{fmt.Sprint("-Xmx", memory*3/8), "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", fmt.Sprint("-Dmanagement.server.port=", appPort)},
			Env:         map[string]string{"mock": "true", "MOCK": "true", "_JAVA_OPTIONS": "-Dmock=true"},
		},
	}
	if real.Health.PathStated {
		own.Health.Path = real.Health.Path
	}
	for _, entry := range real.LoaderPath {
		if treePath, managed := real.InRelease(entry); managed {
			own.LoaderPath = append(own.LoaderPath, real.LibDir+strings.TrimPrefix(treePath, "lib"))
		}
	}
	return json.Marshal(document{
		StateDir: "/tmp/oodrel", Listen: fmt.Sprint("127.0.0.1:", apiPort), CheckInterval: "24h", Apps: map[string]app{"dev": own},
		Tokens: []token{{"dev", tokenPath, []config.Scope{config.Read, config.Push, config.Operate}}},
	})
}
