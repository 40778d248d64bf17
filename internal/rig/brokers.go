package rig

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/stretchr/testify/require"

	"oodrel/internal/fixture"
)

// StartRabbit starts RabbitMQ, and returns the properties that lead Spring to it.
func (h *Host) StartRabbit() (properties []string) {
	port, names, dir := fixture.FreePort(h.T), fixture.FreePort(h.T), h.Dir+"/rabbit"
	// Erlang would start an epmd that outlives the test.
	epmd := fixture.RabbitTool(h.T, "epmd")
	h.startServer(exec.Command(epmd, "-address", "127.0.0.1", "-port", fmt.Sprint(names)), names)

	fixture.WriteFile(h.T, dir+"/rabbitmq.conf", fmt.Appendf(nil, "listeners.tcp.1 = 127.0.0.1:%d\n", port))
	server := exec.Command(fixture.RabbitTool(h.T, "rabbitmq-server"))
	server.Env = []string{
		"PATH=" + filepath.Dir(epmd) + ":" + os.Getenv("PATH"), "HOME=" + dir, "LANG=C.UTF-8",
		"ERL_EPMD_ADDRESS=127.0.0.1", fmt.Sprint("ERL_EPMD_PORT=", names), "ERL_CRASH_DUMP_SECONDS=0",
		"RABBITMQ_NODENAME=shop@localhost", fmt.Sprint("RABBITMQ_DIST_PORT=", fixture.FreePort(h.T)),
		"RABBITMQ_CONFIG_FILE=" + dir + "/rabbitmq.conf", "RABBITMQ_ENABLED_PLUGINS_FILE=" + dir + "/plugins",
		"RABBITMQ_MNESIA_BASE=" + dir, "RABBITMQ_LOG_BASE=" + dir, "RABBITMQ_LOGS=-",
		// With this the script becomes the server, so that there is one process to end.
		"RABBITMQ_ALLOW_INPUT=1",
		"RABBITMQ_SERVER_ADDITIONAL_ERL_ARGS=-noinput +S 1 +sbwt none -start_epmd false -kernel inet_dist_use_interface {127,0,0,1}",
	}
	h.startServer(server, port)
	return []string{"spring.rabbitmq.host=127.0.0.1", fmt.Sprint("spring.rabbitmq.port=", port)}
}

const kafkaConfig = `process.roles=broker,controller
node.id=1
listeners=PLAINTEXT://127.0.0.1:%d,CONTROLLER://127.0.0.1:%d
advertised.listeners=PLAINTEXT://127.0.0.1:%[1]d
controller.quorum.voters=1@127.0.0.1:%[2]d
controller.listener.names=CONTROLLER
log.dirs=%s/kafka
num.partitions=2
offsets.topic.num.partitions=1
offsets.topic.replication.factor=1
group.initial.rebalance.delay.ms=0
`

// StartKafka starts Kafka, and returns the properties that lead Spring to it.
func (h *Host) StartKafka() (properties []string) {
	port := fixture.FreePort(h.T)
	config := h.File("kafka.properties", fmt.Appendf(nil, kafkaConfig, port, fixture.FreePort(h.T), h.Dir))
	format := h.Spawn(fixture.JavaServer(h.T, fixture.KafkaServer, "kafka.tools.StorageTool", "format", "-t", "shop-shop-shop-shop-sA", "-c", config))
	require.Zero(h.T, format.Wait().Code, format.Output())
	h.startServer(fixture.JavaServer(h.T, fixture.KafkaServer, "kafka.Kafka", config), port)
	return []string{fmt.Sprint("spring.kafka.bootstrap-servers=127.0.0.1:", port), "spring.kafka.consumer.auto-offset-reset=earliest"}
}

// StartArtemis starts Artemis, and returns the properties that lead Spring to it.
func (h *Host) StartArtemis() (properties []string) {
	port := fixture.FreePort(h.T)
	url := fmt.Sprint("tcp://127.0.0.1:", port)
	h.startServer(fixture.JavaServer(h.T, fixture.ArtemisServer, "servers.Artemis", url), port)
	return []string{"spring.artemis.mode=native", "spring.artemis.broker-url=" + url}
}

// startServer returns once the port is open.
func (h *Host) startServer(command *exec.Cmd, port int) {
	command.Dir = h.Dir
	server := h.Spawn(command)
	fixture.Eventually(h.T, fmt.Sprint("a server listens on port ", port), func() bool {
		require.False(h.T, server.Ended(), server.Output())
		conn, err := Dial(port)
		if err == nil {
			conn.Close()
		}
		return err == nil
	})
}
