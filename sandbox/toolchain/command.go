package toolchain

import (
	"fmt"
	"path"
	"strings"
)

// SettingsPath is where a build finds the generated settings.
const SettingsPath = "/.oodrel/settings.xml"

const loopback = "127.0.0.1"

// Env returns the variables that lead a build to its tools and, with network, to the proxy on port.
func Env(tools Tools, port int, network bool) []string {
	var env, dirs []string
	if tools.JDK != "" {
		env, dirs = append(env, "JAVA_HOME="+tools.JDK), append(dirs, path.Join(tools.JDK, "bin"))
	}
	for _, home := range []string{tools.Maven, tools.Gradle} {
		if home != "" {
			dirs = append(dirs, path.Join(home, "bin"))
		}
	}
	// Debian's Maven resets the terminal's colours at exit, even in batch mode.
	env = append(env, "MAVEN_OPTS=-Djansi.noreset=true")
	env = append(env, "PATH="+strings.Join(append(dirs, "/usr/local/bin:/usr/bin:/bin"), ":"))
	if !network {
		return env
	}
	for _, name := range []string{"http_proxy", "https_proxy", "HTTP_PROXY", "HTTPS_PROXY"} {
		env = append(env, fmt.Sprintf("%s=http://%s:%d", name, loopback, port))
	}
	// Gradle ignores those variables. So does Maven, which has the generated settings.
	return append(env, fmt.Sprintf("GRADLE_OPTS=-Dhttp.proxyHost=%s -Dhttp.proxyPort=%d -Dhttps.proxyHost=%[1]s -Dhttps.proxyPort=%[2]d", loopback, port))
}

// MavenArgs returns the program and its leading arguments. The generated settings replace the global ones too.
func MavenArgs(tools Tools, online bool) []string {
	args := []string{path.Join(tools.Maven, "bin", "mvn"), "--batch-mode", "-Dstyle.color=never", "-s", SettingsPath, "-gs", SettingsPath}
	if !online {
		args = append(args, "-o")
	}
	return args
}
