package jvm

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"oodrel/daemon/config"
	"oodrel/daemon/internal/jvm/keeper"
)

func TestEachUpstreamHasANameThatIsAValidHost(t *testing.T) {
	app := config.DefaultApp()
	app.Strategy, app.Run, app.Health.Port = config.BlueGreen, &config.Run{Port: 8080}, 8081
	app.BlueGreen.Nginx = &config.Nginx{Upstream: "my_app"}
	written := string((Nginx{app: &app}).upstreams(Process{Spec: keeper.Spec{Ports: keeper.Ports{Serve: 61000, Health: 61001}}}))
	for name, port := range map[string]string{"my-app": "61000", "my_app": "61000", "my-app-management": "61001", "my_app_management": "61001"} {
		assert.Contains(t, written, "upstream "+name+" {\n    server 127.0.0.1:"+port+" ")
	}
}
