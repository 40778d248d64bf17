package config

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"oodrel/internal/codes"
	"oodrel/internal/disk"
	"oodrel/internal/fault"
	"oodrel/internal/text"
)

// TokenDir holds one definition for each created token. It has the configuration's whole name, so that
// no two share it. It lies beside a link, not its target, as the secrets do: a link may be pointed elsewhere.
func TokenDir(configPath string) string { return configPath + ".tokens" }

// DefinitionFile is where a created token of that name is defined.
func (c *Config) DefinitionFile(name string) string {
	return filepath.Join(TokenDir(c.Path), name+".yaml")
}

// writtenToken leaves out the limits that do not apply, since an empty one is an error.
type writtenToken struct {
	Name       string   `yaml:"name"`
	SecretFile string   `yaml:"secret_file"`
	Scopes     []Scope  `yaml:"scopes,flow"`
	Apps       []string `yaml:"apps,flow,omitempty"`
	Layers     []string `yaml:"layers,flow,omitempty"`
	Jars       []string `yaml:"jars,flow,omitempty"`
	Workspaces []string `yaml:"workspaces,flow,omitempty"`
	Budget     Budget   `yaml:"budget,omitempty"`
}

const definitionHeader = "# To revoke this token, delete this file and run `oodrel reload`.\n"

// Define checks a new token, and returns the content of its definition file.
func (c *Config) Define(token Token) ([]byte, error) {
	if c.hasToken(token.Name) {
		return nil, fault.New(codes.TokenExists, "there is a token %s already", token.Name).
			WithHint("choose another name, or revoke that one: delete %s, or its entry in %s", c.DefinitionFile(token.Name), c.Path)
	}
	body, err := yaml.Marshal(writtenToken(token))
	if err != nil {
		return nil, err
	}
	var problems []string
	c.checkToken(checks{problems: &problems}, token)
	if len(problems) == 0 {
		// A file that cannot be read back would keep the next daemon from starting.
		_, problems = c.parseDefinition(token.Name, string(body))
	}
	if len(problems) > 0 {
		return nil, fault.New(codes.BadToken, "%s", strings.Join(problems, "; ")).WithHint("see `oodrel help token`")
	}
	return append([]byte(definitionHeader), body...), nil
}

func (c *Config) hasToken(name string) bool {
	return slices.ContainsFunc(c.Tokens, func(token Token) bool { return token.Name == name })
}

// loadDefinitions adds the created tokens to those of the file.
func (c *Config) loadDefinitions() error {
	dir := TokenDir(c.Path)
	if err := c.checkGuarded(dir, fs.ModeDir); err != nil {
		return refuseDefinition(dir, err)
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return refuseDefinition(dir, err)
	}
	for _, entry := range entries {
		name, isYAML := strings.CutSuffix(entry.Name(), ".yaml")
		// An editor's backup must not keep a revoked token alive.
		if !isYAML || strings.HasPrefix(entry.Name(), ".") {
			continue
		}
		if err := refuseDefinition(c.DefinitionFile(name), c.loadDefinition(name)); err != nil {
			return err
		}
	}
	return nil
}

// refuseDefinition passes what is absent: no token was ever created, or one is being revoked just now.
func refuseDefinition(path string, cause error) error {
	if cause == nil || errors.Is(cause, fs.ErrNotExist) {
		return nil
	}
	hint := "correct it, or delete it to revoke what it defines; docs/access.md has the rules"
	if errors.Is(cause, fs.ErrPermission) {
		hint = "use sudo, or give it the owner, group and read permissions of the configuration"
	}
	return fault.New(codes.BadConfig, "%s: %s", path, hideSecrets(cause.Error())).WithHint("%s", hint)
}

func (c *Config) loadDefinition(name string) error {
	path := c.DefinitionFile(name)
	if err := c.checkGuarded(path, 0); err != nil {
		return err
	}
	source, err := text.ReadFile(path)
	if err != nil {
		return err
	}
	token, problems := c.parseDefinition(name, source)
	if len(problems) > 0 {
		return errors.New(strings.Join(problems, "\n  "))
	}
	c.Tokens = append(c.Tokens, token)
	return nil
}

// parseDefinition reads what could also be an entry of `tokens`, so its paths start where those do.
func (c *Config) parseDefinition(name, source string) (token Token, problems []string) {
	document, problems := decodeYAML(source, &token)
	if problems != nil {
		return token, problems
	}
	problems = misreadValues(document, "")
	token.resolve(filepath.Dir(c.Path))
	check := checks{problems: &problems}
	// Otherwise a copy of the file would outlive the revocation.
	check.require(token.Name == name, "name", "must be %q, as the file is called, not %q", name, token.Name)
	check.require(!c.hasToken(name), "name", "%q is also under `tokens` in %s; keep one of the two", name, c.Path)
	c.checkToken(check, token)
	return token, problems
}

// checkGuarded refuses a path through which others than root and the configuration's owner could grant
// themselves a scope. A link could lead anywhere, also into a workspace.
func (c *Config) checkGuarded(path string, kind fs.FileMode) error {
	info, err := os.Lstat(path)
	if err != nil {
		return err
	}
	configInfo, err := os.Stat(c.Path)
	if err != nil {
		return err
	}
	owner, _ := disk.Owner(info)
	trusted, _ := disk.Owner(configInfo)
	switch {
	case info.Mode().Type() != kind:
		return errors.New("tokens are read only from plain files in a plain directory, with no link")
	case info.Mode()&0o022 != 0:
		return fmt.Errorf("its mode %o lets others define a token; run `chmod go-w %s`", info.Mode().Perm(), path)
	case owner != 0 && owner != trusted:
		return fmt.Errorf("it belongs to the user %d, who is neither root nor the owner of %s", owner, c.Path)
	}
	return nil
}
