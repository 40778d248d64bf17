package config

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"oodrel/internal/fault"
)

const (
	withCI   = minimal + "tokens: [{name: ci, secret_file: ci.token, scopes: [read]}]\n"
	teamYAML = "name: team\nsecret_file: team.token\nscopes: [push]\nworkspaces: [work/税]\n"
)

// define writes a file into a configuration's TokenDir.
func define(t *testing.T, configPath, file, content string) string {
	t.Helper()
	require.NoError(t, os.MkdirAll(TokenDir(configPath), 0o700))
	path := filepath.Join(TokenDir(configPath), file)
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func tokenNames(t *testing.T, configPath string) (names []string) {
	t.Helper()
	config, err := Load(configPath)
	require.NoError(t, err)
	for _, token := range config.Tokens {
		names = append(names, token.Name)
	}
	return names
}

func refusalOf(t *testing.T, configPath string) string {
	t.Helper()
	_, err := Load(configPath)
	require.Error(t, err)
	assert.Equal(t, "bad_config", fault.From(err).Code)
	return err.Error()
}

func TestADefinitionLoadsLikeAnEntryInEverySavedForm(t *testing.T) {
	for form, saved := range savedForms(t, teamYAML) {
		dir := t.TempDir()
		path := writeFile(t, dir, withCI)
		define(t, path, "team.yaml", saved)
		config, err := Load(path)
		require.NoError(t, err, form)
		assert.Equal(t, []Token{
			{Name: "ci", SecretFile: dir + "/ci.token", Scopes: []Scope{Read}},
			{Name: "team", SecretFile: dir + "/team.token", Scopes: []Scope{Push}, Workspaces: []string{dir + "/work/税"}},
		}, config.Tokens, form)
	}
}

func TestTokensWithoutAnEntryIsAnEmptyList(t *testing.T) {
	path := writeFile(t, t.TempDir(), "tokens:\n# - {name: ci}\n"+minimal)
	assert.Empty(t, tokenNames(t, path))
}

func TestStrayFilesDefineNothing(t *testing.T) {
	path := writeFile(t, t.TempDir(), withCI)
	for _, file := range []string{"team.yaml~", "team.yaml.bak", "team.yaml.dpkg-old", "#team.yaml#", ".#team.yaml", ".team.yaml.swp", ".yaml", "team.yml", "README"} {
		define(t, path, file, teamYAML)
	}
	assert.Equal(t, []string{"ci"}, tokenNames(t, path))
}

func TestConfigurationsInOneDirectoryShareNoToken(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{"a.yaml", "a.yml", "a"} {
		require.NoError(t, os.WriteFile(dir+"/"+name, []byte(minimal), 0o600))
	}
	define(t, dir+"/a.yaml", "team.yaml", teamYAML)
	assert.Equal(t, []string{"team"}, tokenNames(t, dir+"/a.yaml"))
	assert.Empty(t, tokenNames(t, dir+"/a.yml"))
	assert.Empty(t, tokenNames(t, dir+"/a"))
}

func TestTokensStayWithALinkThatIsPointedElsewhere(t *testing.T) {
	link := t.TempDir() + "/oodrel.yaml"
	define(t, link, "team.yaml", teamYAML)
	for range 2 {
		require.NoError(t, os.Symlink(writeFile(t, t.TempDir(), minimal), link))
		assert.Equal(t, []string{"team"}, tokenNames(t, link))
		require.NoError(t, os.Remove(link))
	}
}

func TestABadDefinitionIsRefusedByItsPath(t *testing.T) {
	secret := NewSecret()
	for name, c := range map[string]struct{ file, content, want string }{
		"a copy":          {"team copy.yaml", teamYAML, `must be "team copy"`},
		"empty":           {"team.yaml", "", `must be "team"`},
		"also an entry":   {"ci.yaml", "{name: ci, secret_file: x, scopes: [read]}", "is also under `tokens` in"},
		"misspelt limit":  {"team.yaml", teamYAML + "jar: [tax*]\n", `did you mean "jars"?`},
		"valueless limit": {"team.yaml", teamYAML + "jars:\n", "line 5: jars has no value"},
		"empty limit":     {"team.yaml", teamYAML + "jars: []\n", "jars: is empty"},
		"unknown app":     {"team.yaml", teamYAML + "apps: [hr]\n", `there is no app "hr"`},
		"two documents":   {"team.yaml", teamYAML + "---\njars: [tax*]\n", "second YAML document"},
		"pasted secret":   {"team.yaml", teamYAML + "apps: [" + secret + "]\n", "[secret]"},
	} {
		t.Run(name, func(t *testing.T) {
			path := writeFile(t, t.TempDir(), withCI)
			file := define(t, path, c.file, c.content)
			refusal := refusalOf(t, path)
			assert.Contains(t, refusal, file+": ")
			assert.Contains(t, refusal, c.want)
			assert.NotContains(t, refusal, secret)
		})
	}
}

func TestWhatOthersCouldWriteIsRefused(t *testing.T) {
	type exposure struct {
		expose func(path string) error
		want   string
	}
	exposures := map[string]exposure{
		"group":  {func(path string) error { return os.Chmod(path, 0o770) }, "chmod go-w"},
		"others": {func(path string) error { return os.Chmod(path, 0o702) }, "chmod go-w"},
		"link": {func(path string) error {
			require.NoError(t, os.Rename(path, path+"~"))
			return os.Symlink(path+"~", path)
		}, "with no link"},
	}
	if os.Geteuid() == 0 {
		exposures["owner"] = exposure{func(path string) error { return os.Chown(path, 4711, -1) }, "the user 4711"}
	}
	for name, c := range exposures {
		for _, part := range []string{"", "/team.yaml"} {
			path := writeFile(t, t.TempDir(), minimal)
			define(t, path, "team.yaml", teamYAML)
			require.NoError(t, c.expose(TokenDir(path)+part))
			refusal := refusalOf(t, path)
			assert.Contains(t, refusal, TokenDir(path)+part+": ", name)
			assert.Contains(t, refusal, c.want, name)
		}
	}
}

func TestTheTokenDirIsACredentialBeforeItExists(t *testing.T) {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	writeFile(t, dir, minimal)
	alias := t.TempDir() + "/alias"
	require.NoError(t, os.Symlink(dir, alias))
	config, err := Load(alias + "/input")
	require.NoError(t, err)
	assert.Equal(t, []string{dir + "/input.tokens"}, config.CredentialFiles())
}

func TestDefineRefuses(t *testing.T) {
	config, err := Load(writeFile(t, t.TempDir(), withCI))
	require.NoError(t, err)
	for name, c := range map[string]struct {
		token Token
		code  string
	}{
		"a taken name":                {Token{Name: "ci"}, "token_exists"},
		"a path":                      {Token{Name: "../new"}, "bad_token"},
		"a limit that would vanish":   {Token{Name: "new", Apps: []string{}}, "bad_token"},
		"what would not be read back": {Token{Name: "new", Jars: []string{"tax\u00a0"}}, "bad_token"},
	} {
		c.token.SecretFile, c.token.Scopes = "new.token", []Scope{Read}
		_, err := config.Define(c.token)
		require.Error(t, err, name)
		assert.Equal(t, c.code, fault.From(err).Code, name)
	}
}

func FuzzADefinedTokenLoadsAsItWasGiven(f *testing.F) {
	f.Add("new", "*税, b", 0)
	f.Add("null", "~", 2)
	f.Add("1.10", "a\n# b: {c}", 0)
	f.Fuzz(func(t *testing.T, name, pattern string, jobs int) {
		path := writeFile(t, t.TempDir(), minimal)
		config, err := Load(path)
		require.NoError(t, err)
		token := Token{Name: name, SecretFile: "/new.token", Scopes: []Scope{Read}, Jars: []string{pattern}, Budget: Budget{Jobs: jobs}}
		definition, err := config.Define(token)
		if err != nil {
			require.Equal(t, "bad_token", fault.From(err).Code)
			return
		}
		define(t, path, name+".yaml", string(definition))
		config, err = Load(path)
		require.NoError(t, err)
		require.Equal(t, []Token{token}, config.Tokens)
	})
}
