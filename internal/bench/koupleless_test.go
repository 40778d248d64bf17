package bench

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"fmt"
	"io/fs"
	"net/http"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/stretchr/testify/require"

	"oodrel/internal/fixture"
	"oodrel/internal/rig"
)

// A taxModule is the example's tax jar as Koupleless takes it, and what it answers.
type taxModule struct{ version, jar, answer string }

// koupleless runs the rest of the example as a base, and changes its tax module back and forth.
type koupleless struct {
	*rig.Host
	jvm        *rig.Process
	arkletPort int
	live, next taxModule
}

func startKoupleless(h *rig.Host) *koupleless {
	built := fixture.FinanceWith(h.T, "testdata/koupleless",
		[]string{"package"},
		[]string{"package", "-pl", "module", "-am", "-Dbiz.version=1.1.0", "-Dtax.rate=0.21"},
	)
	k := &koupleless{
		Host:       h,
		arkletPort: fixture.FreePort(h.T),
		live:       taxModule{"1.0.0", built + "/module/target/tax-1.0.0-ark-biz.jar", "19.00"},
		next:       taxModule{"1.1.0", built + "/module/target/tax-1.1.0-ark-biz.jar", "21.00"},
	}
	k.startBase(built + "/base/target/base.jar")
	k.install(k.live)
	return k
}

// startBase sets no heartbeat endpoint and no MQTT broker, so arklet reports to nobody. But it listens
// on every address, with no setting against that, and installs what anyone sends: mind the network.
func (k *koupleless) startBase(jar string) {
	command := exec.Command("java", slices.Concat(exampleOptions, []string{
		fmt.Sprint("-Dserver.port=", k.Port),
		"-Dserver.address=127.0.0.1",
		fmt.Sprint("-Dkoupleless.arklet.http.port=", k.arkletPort),
		"-Dsofa.ark.telnet.server.enable=false",
		"-Dkoupleless.module.autoconfigure.exclude=" + strings.Join(k.actuatorConfigurations(), ","),
		// Ark unpacks modules into the one, and logs into the other.
		"-Djava.io.tmpdir=" + k.Dir,
		"-Duser.home=" + k.Dir,
		"-jar", jar,
		"--spring.application.name=base",
	})...)
	command.Dir = k.Dir
	command.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // for the same share of the cores as under the keeper
	k.jvm = k.Spawn(command)
	fixture.Eventually(k.T, "arklet answers", func() bool {
		require.False(k.T, k.jvm.Ended(), k.jvm.Output())
		return k.post("queryAllBiz", map[string]string{}).Status == http.StatusOK
	})
}

// actuatorConfigurations are for the module to skip, as Koupleless's manual advises for what the base
// already runs. Its starter brings the actuator into every module.
func (k *koupleless) actuatorConfigurations() []string {
	jar, err := zip.OpenReader(fixture.Finance(k.T).Tree + "/lib/spring-boot-actuator-autoconfigure-" + fixture.Boot + ".jar")
	require.NoError(k.T, err)
	defer jar.Close()
	list, err := fs.ReadFile(jar, "META-INF/spring/org.springframework.boot.autoconfigure.AutoConfiguration.imports")
	require.NoError(k.T, err)
	return strings.Fields(string(list))
}

// toFirstAnswer times a replacement. The old version goes first, since one Tomcat cannot give two a path.
func (k *koupleless) toFirstAnswer() time.Duration {
	began := time.Now()
	k.call("uninstallBiz", map[string]string{"bizName": "tax", "bizVersion": k.live.version})
	k.install(k.next)
	took := time.Since(began)
	k.live, k.next = k.next, k.live
	return took
}

// install ends with the module's first answer. Asking before the call returns would only slow it.
func (k *koupleless) install(module taxModule) {
	k.call("installBiz", map[string]string{"bizName": "tax", "bizVersion": module.version, "bizUrl": "file://" + module.jar})
	require.Contains(k.T, k.Get("/tax"+invoicePath).Body, module.answer)
}

func (k *koupleless) call(command string, input map[string]string) {
	answer := k.post(command, input)
	output := rig.Decode[struct{ Code string }](k.Host, http.StatusOK, answer)
	require.Equal(k.T, "SUCCESS", output.Code, answer.Body)
}

func (k *koupleless) post(command string, input map[string]string) rig.Answer {
	body, err := json.Marshal(input)
	require.NoError(k.T, err)
	url := rig.Way{Port: k.arkletPort}.URL("/" + command)
	request, err := http.NewRequest(http.MethodPost, url, bytes.NewReader(body))
	require.NoError(k.T, err)
	return rig.Do(request)
}
