package rig

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"oodrel/internal/fixture"
)

// Registry is a real service registry.
type Registry struct {
	// Properties have the application register there.
	Properties []string
	// Instances is safe for concurrent use.
	Instances func() []Instance
	h         *Host
}

// Instance is an entry for the shop. Its PID comes from the metadata, and tells which JVM wrote it.
type Instance struct {
	Address string
	Up      bool
	PID     string
}

type eurekaInstance struct {
	IPAddr, Status string
	Port           struct {
		Number int `json:"$"`
	}
	Metadata  struct{ PID string }
	LeaseInfo struct{ LastRenewalTimestamp int64 }
}

type nacosInstance struct {
	IP               string
	Port             int
	Healthy, Enabled bool
	Metadata         struct{ PID string }
}

// These keep Spring Cloud from looking up the machine's own addresses, and let it run on a Boot newer than itself.
var cloudProperties = []string{
	"spring.application.name=shop", "spring.cloud.inetutils.ignored-interfaces=.*", "spring.cloud.compatibility-verifier.enabled=false",
}

// StartEureka starts a server that shows each change at once. It also tells when the one instance last renewed its lease.
func (h *Host) StartEureka() (registry *Registry, renewedAt func() int64) {
	port := fixture.FreePort(h.T)
	url := fmt.Sprintf("http://127.0.0.1:%d/eureka/", port)
	common := append([]string{
		"eureka.client.service-url.defaultZone=" + url, "eureka.instance.hostname=127.0.0.1", "eureka.instance.ip-address=127.0.0.1",
	}, cloudProperties...)
	args := []string{"-Djava.io.tmpdir=" + h.Dir, "servers.Eureka", "--server.address=127.0.0.1", fmt.Sprint("--server.port=", port)}
	for _, property := range append([]string{
		"eureka.client.register-with-eureka=false", "eureka.client.fetch-registry=false", "eureka.server.use-read-only-response-cache=false",
		"eureka.server.response-cache-auto-expiration-in-seconds=0",
	}, common...) {
		args = append(args, "--"+property)
	}
	h.startServer(fixture.JavaServer(h.T, fixture.EurekaServer, args...), port)
	list := func() []eurekaInstance {
		var answer struct {
			Application struct{ Instance []eurekaInstance }
		}
		h.askRegistry(url+"apps/SHOP", &answer)
		return answer.Application.Instance
	}
	registry = &Registry{h: h, Properties: append(common, "eureka.instance.metadata-map.pid=${PID}")}
	registry.Instances = func() (instances []Instance) {
		for _, one := range list() {
			instances = append(instances, Instance{fmt.Sprint(one.IPAddr, ":", one.Port.Number), one.Status == "UP", one.Metadata.PID})
		}
		return instances
	}
	return registry, func() int64 {
		instances := list()
		require.Len(h.T, instances, 1)
		return instances[0].LeaseInfo.LastRenewalTimestamp
	}
}

// StartNacos starts the server that OODREL_NACOS_JAR names. Its makers publish none in a registry, so without that the test is skipped.
func (h *Host) StartNacos() *Registry {
	jar := os.Getenv("OODREL_NACOS_JAR")
	interfaces, err := net.Interfaces()
	require.NoError(h.T, err)
	reachable := slices.ContainsFunc(interfaces, func(one net.Interface) bool { return one.Flags&(net.FlagUp|net.FlagLoopback) == net.FlagUp })
	if jar == "" || reachable {
		h.T.Skip("this test needs OODREL_NACOS_JAR and, since Nacos listens on every address, a network namespace with loopback alone")
	}
	port := fixture.FreePort(h.T) // it also takes the ports 1000 below, and 1000 and 1001 above
	h.startServer(exec.Command(fixture.Tool(h.T, "java"), slices.Concat(fixture.QuickTool, []string{
		"-Xmx512m", "--add-opens=java.base/java.lang=ALL-UNNAMED", "--add-opens=java.base/java.util=ALL-UNNAMED", "-Djava.io.tmpdir=" + h.Dir,
		"-Dnacos.standalone=true", "-Dnacos.functionMode=naming", "-Dnacos.home=" + h.Dir + "/nacos", "-Duser.home=" + h.Dir,
		"-Dnacos.inetutils.ip-address=127.0.0.1", "-Ddb.pool.config.connectionTimeout=60000", "-jar", jar, fmt.Sprint("--server.port=", port),
	})...), port)
	url := fmt.Sprintf("http://127.0.0.1:%d/nacos/v1/ns/instance/list?serviceName=shop", port)
	fixture.Eventually(h.T, "Nacos answers", func() bool { return Fetch(url).Status == http.StatusOK })
	const key = "spring.cloud.nacos.discovery."
	registry := &Registry{h: h, Properties: append([]string{
		fmt.Sprint(key, "server-addr=127.0.0.1:", port), key + "ip=127.0.0.1", key + "metadata.pid=${PID}", key + "graceful-shutdown-wait-time=0",
	}, cloudProperties...)}
	registry.Instances = func() (instances []Instance) {
		var answer struct{ Hosts []nacosInstance }
		h.askRegistry(url, &answer)
		for _, one := range answer.Hosts {
			instances = append(instances, Instance{fmt.Sprint(one.IP, ":", one.Port), one.Healthy && one.Enabled, one.Metadata.PID})
		}
		return instances
	}
	return registry
}

// askRegistry leaves the output empty for a service that is not known.
func (h *Host) askRegistry(url string, output any) {
	request, err := http.NewRequest(http.MethodGet, url, nil)
	if !assert.NoError(h.T, err) {
		return
	}
	request.Header.Set("Accept", "application/json")
	if answer := Do(request); answer.Status != http.StatusNotFound {
		assert.NoError(h.T, json.Unmarshal([]byte(answer.Body), output), answer.Body)
	}
}

// Await waits until the registry lists just these.
func (r *Registry) Await(instances ...Instance) {
	r.h.T.Helper()
	fixture.Eventually(r.h.T, fmt.Sprint("the registry lists ", instances), func() bool { return slices.Equal(r.Instances(), instances) })
}

// Watch polls until end, which returns each listing that differed from the one before.
func (r *Registry) Watch() (end func() [][]Instance) {
	const maxRounds, pause = 30_000, 20 * time.Millisecond
	var listings [][]Instance
	halt := r.h.Repeat(maxRounds, pause, func() { listings = append(listings, r.Instances()) })
	return func() [][]Instance {
		halt()
		listings = append(listings, r.Instances())
		return slices.CompactFunc(listings, slices.Equal)
	}
}
