package rig

import (
	"fmt"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"oodrel/internal/fixture"
)

// Host is a configuration with one app, finance, in a directory of its own.
type Host struct {
	T                        testing.TB
	Dir, Home, State, Config string
	Port, APIPort            int
	// Env is added to the environment of every command.
	Env []string
	// As runs every command as this user, if set.
	As *Account
	// MemoryCap, if set, is the most bytes of data that each command may map. It is too low for a JVM.
	MemoryCap int
	// Program, if set, is run in place of the binary under test.
	Program string

	started []*Process
	jars    int
}

// Account is a user other than root.
type Account struct {
	Name     string
	UID, GID int
}

// Nobody returns the account that a root test runs applications as. It skips any other test.
func Nobody(t testing.TB) *Account {
	if os.Geteuid() != 0 {
		t.Skip("only root can act as another user")
	}
	found, err := user.Lookup("nobody")
	require.NoError(t, err)
	account := &Account{Name: found.Username}
	_, err = fmt.Sscan(found.Uid+" "+found.Gid, &account.UID, &account.GID)
	require.NoError(t, err)
	return account
}

// New returns a host whose app runs under the keeper. When the test ends, nothing of it still runs.
func New(t testing.TB) *Host {
	dir := fixture.PublicDir(t)
	h := &Host{
		T: t, Dir: dir, Home: dir + "/home", State: dir + "/state", Config: dir + "/oodrel.yaml",
		Port: fixture.FreePort(t), APIPort: fixture.FreePort(t),
	}
	require.NoError(t, os.Mkdir(h.Home, 0o755))
	require.NoError(t, os.Chmod(h.Home, 0o755))
	if os.Geteuid() == 0 {
		nobody := Nobody(t)
		require.NoError(t, os.Chown(h.Home, nobody.UID, nobody.GID))
	}
	for _, name := range []string{"ci", "tax", "reader", "pusher", "builder", "builder-of-b", "scraper"} {
		fixture.WriteFile(t, h.TokenFile(name), []byte(Secret(name)+"\n"))
	}
	h.Configure(h.RunSection(""))
	t.Cleanup(h.shutDown)
	return h
}

// NewSwap returns a host with the strategy swap, no JVM, and the release v1 active.
func NewSwap(t testing.TB, appLines ...string) *Host {
	h := New(t)
	h.Configure(append(appLines, "strategy: swap")...)
	h.OK("deploy", "v1", "--dir", h.PlainTree())
	return h
}

// NewHeld is like NewSwap. Its activations wait while it has the flag "hold", and fail with the flag "fail".
func NewHeld(t testing.TB) *Host {
	return NewSwap(t, `balancer: {drain: [sh, -c, "while test -e hold; do sleep 0.02; done; ! test -e fail"], undrain: ["true"], timeout: 5m}`)
}

// Flag puts an empty file into the home.
func (h *Host) Flag(name string) (remove func()) {
	fixture.WriteFile(h.T, h.Home+"/"+name, nil)
	return func() { require.NoError(h.T, os.Remove(h.Home+"/"+name)) }
}

// NewRunning returns a host on which v1 of the light application serves.
func NewRunning(t testing.TB, appLines ...string) *Host {
	h := New(t)
	h.Configure(append(appLines, h.RunSection(""))...)
	h.OK("deploy", "v1", "--dir", h.LightTree())
	return h
}

// Secret is the secret of one of the host's tokens, which Configure lists. It is long, as real ones are.
func Secret(name string) string { return "secret-of-" + name + "-0123456789abcdef0123456789" }

// AddToken adds a token with those keys, until Configure is called again.
func (h *Host) AddToken(name, keys string) {
	fixture.WriteFile(h.T, h.TokenFile(name), []byte(Secret(name)+"\n"))
	h.Edit(h.Config, "tokens:\n", fmt.Sprintf("tokens:\n  - {name: %s, secret_file: %[1]s.token, %s}\n", name, keys))
}

// TokenFile holds that token's secret.
func (h *Host) TokenFile(name string) string { return h.Dir + "/" + name + ".token" }

// UserKey names the application's user where root must.
func UserKey() string {
	if os.Geteuid() == 0 {
		return "user: nobody, "
	}
	return ""
}

// RunSection is the app's `run:` line, with further keys and JVM options.
func (h *Host) RunSection(keys string, javaOptions ...string) string {
	var options []string
	for _, option := range slices.Concat(javaOptions, fixture.QuickJVM, h.archiveOptions(keys)) {
		options = append(options, strconv.Quote(option))
	}
	return fmt.Sprintf("run: {port: %d, %sjava_options: [%s], %s}", h.Port, UserKey(), strings.Join(options, ", "), keys)
}

// Configure writes the configuration. A line that starts with "/" is a top-level key; the others are the app's.
func (h *Host) Configure(lines ...string) {
	top := fmt.Sprintf(`state_dir: %s
listen: 127.0.0.1:%d
tokens:
  - {name: ci, secret_file: ci.token, scopes: [read, push, operate]}
  - {name: tax, secret_file: tax.token, scopes: [push, operate], apps: [finance], layers: [biz], jars: ["tax*"]}
  - {name: reader, secret_file: reader.token, scopes: [read]}
  - {name: scraper, secret_file: scraper.token, scopes: [read]}
  - {name: pusher, secret_file: pusher.token, scopes: [push]}
  - {name: builder, secret_file: builder.token, scopes: [build]}
  - {name: builder-of-b, secret_file: builder-of-b.token, scopes: [build], workspaces: [workspaces/b]}
`, h.State, h.APIPort)
	app := "apps:\n  finance:\n    home: " + h.Home + "\n"
	for _, line := range lines {
		if key, isTop := strings.CutPrefix(line, "/"); isTop {
			top += key + "\n"
		} else {
			app += "    " + line + "\n"
		}
	}
	fixture.WriteFile(h.T, h.Config, []byte(top+app))
}

// AppPath is a path in the app's part of the state.
func (h *Host) AppPath(parts ...string) string {
	return filepath.Join(append([]string{h.State, "apps", "finance"}, parts...)...)
}

// File writes a file under that name, in a new directory, and returns its path.
func (h *Host) File(name string, data []byte) string {
	h.jars++
	path := filepath.Join(h.Dir, "build", strconv.Itoa(h.jars), name)
	fixture.WriteFile(h.T, path, data)
	return path
}

// Jar writes a business jar of the light application.
func (h *Host) Jar(artifact, version string, behaviour ...string) string {
	return h.File(artifact+"-"+version+".jar", fixture.BizJar(h.T, artifact, version, behaviour...))
}

// LightTree writes the light application, which needs a JDK and Maven.
func (h *Host) LightTree() string {
	fixture.LightTree(h.T, h.Dir+"/tree")
	h.provideArchive()
	return h.Dir + "/tree"
}

// PlainTree writes a tree of the same shape that no JVM could run.
func (h *Host) PlainTree() string {
	for path, data := range map[string][]byte{
		"app.jar":                      fixture.Jar(h.T, "com.example:platform:1.0"),
		"lib/commons-1.0.jar":          fixture.Jar(h.T, "com.example:commons:1.0"),
		"lib/domain/contracts-1.0.jar": fixture.Jar(h.T, "com.example:contracts:1.0"),
		"lib/biz/tax-1.0.jar":          fixture.BizJar(h.T, "tax", "1.0"),
		"lib/biz/expenses-1.0.jar":     fixture.BizJar(h.T, "expenses", "1.0"),
	} {
		fixture.WriteFile(h.T, h.Dir+"/tree/"+path, data)
	}
	return h.Dir + "/tree"
}

// Gate returns the path of a file that does not exist yet, and a function that makes it.
func (h *Host) Gate(name string) (path string, open func()) {
	path = h.Dir + "/" + name + ".gate"
	return path, func() { fixture.WriteFile(h.T, path, nil) }
}
