package gate_test

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"oodrel/internal/fault"
	"oodrel/internal/fixture"
)

// starterSets each go with the web and actuator starters. A bare name is one of Spring Boot's, and cloud:NAME one of Spring Cloud's.
var starterSets = []string{
	"cloud:netflix-eureka-client", "cloud:openfeign cloud:loadbalancer", "cloud:config cloud:bootstrap", "cloud:consul-discovery", "cloud:circuitbreaker-resilience4j",
	"org.mybatis.spring.boot:mybatis-spring-boot-starter:3.0.4", "com.baomidou:mybatis-plus-spring-boot3-starter:3.5.9 com.alibaba:druid-spring-boot-3-starter:1.2.23",
	"com.github.pagehelper:pagehelper-spring-boot-starter:2.1.0", "security", "oauth2-client", "oauth2-resource-server", "oauth2-authorization-server",
	"data-jpa org.flywaydb:flyway-core", "data-jdbc org.liquibase:liquibase-core", "data-redis org.springframework.session:spring-session-data-redis",
	"data-mongodb", "data-elasticsearch", "data-r2dbc", "data-rest data-jpa", "data-ldap", "amqp", "org.springframework.kafka:spring-kafka", "artemis", "batch quartz",
	"integration", "thymeleaf validation mail", "webflux websocket", "graphql", "cache com.github.ben-manes.caffeine:caffeine freemarker",
	"org.springdoc:springdoc-openapi-starter-webmvc-ui:2.8.9 io.micrometer:micrometer-registry-prometheus",
}

// bootLine is a release of Spring Boot, with the version of the Spring Cloud starters that go with it.
type bootLine struct{ boot, cloud, breaker string }

var bootLines = []bootLine{{"3.4.1", "4.2.0", "3.2.0"}, {realEarlierBoot, "4.2.0", "3.2.0"}, {fixture.Boot, "4.3.0", "3.3.0"}}

func (l bootLine) platform(t *testing.T, set string) []string {
	var coordinates []string
	for name := range strings.FieldsSeq(set) {
		switch starter, isCloud := strings.CutPrefix(name, "cloud:"); {
		case isCloud && strings.HasPrefix(starter, "circuitbreaker"):
			name = "org.springframework.cloud:spring-cloud-starter-" + starter + ":" + l.breaker
		case isCloud:
			name = "org.springframework.cloud:spring-cloud-starter-" + starter + ":" + l.cloud
		case !strings.Contains(name, ":"):
			name = fixture.Starters(name)[0]
		}
		coordinates = append(coordinates, name)
	}
	return fixture.Platform(t, l.boot, coordinates)
}

// TestRealStartersPass adds each set to a release, and takes it through a patch and a minor upgrade. Only `make mutations` takes them all.
func TestRealStartersPass(t *testing.T) {
	t.Parallel()
	sets := starterSets[:1]
	if os.Getenv("OODREL_ALL_MUTATIONS") != "" {
		sets = starterSets
	}
	example := realCore(t)
	for _, set := range sets {
		t.Run(set, func(t *testing.T) {
			t.Parallel()
			base := example.on(t, bootLines[0].platform(t, ""))
			for i, line := range bootLines {
				target := example.on(t, line.platform(t, set))
				if i == 0 {
					assert.Empty(t, realOf(realCheck(t, nil, target), fault.SeverityError), "as a first release")
				}
				assert.Empty(t, realOf(realCheck(t, base, target), fault.SeverityError), "on Spring Boot %s", line.boot)
				base = target
			}
		})
	}
}
