package config

import (
	"cmp"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"oodrel/internal/codes"
	"oodrel/internal/fault"
	"oodrel/internal/text"
)

// Load reads and checks a configuration file, with the tokens in its TokenDir. Relative paths start at its directory.
func Load(path string) (*Config, error) {
	source, err := text.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fault.New(codes.NoConfig, "there is no configuration at %s", path).
			WithHint("name one with --config or OODREL_CONFIG, or reach another host with --host URL")
	}
	if err != nil {
		return nil, fault.New(codes.BadConfig, "cannot read the configuration: %w", err).WithHint("check the path, or use sudo")
	}
	dir, err := filepath.Abs(filepath.Dir(path))
	if err != nil {
		return nil, err
	}
	config, problems := parse(source, dir)
	if len(problems) > 0 {
		return nil, fault.New(codes.BadConfig, "%s: %s", path, hideSecrets(strings.Join(problems, "\n  "))).
			WithHint("correct the file; docs/configuration.md lists every key")
	}
	config.Path = filepath.Join(dir, filepath.Base(path))
	if err := config.loadDefinitions(); err != nil {
		return nil, err
	}
	return config, nil
}

// Salvage reads only where the state is, from a file that Load refuses. It returns nil if it cannot.
func Salvage(path string) *Config {
	source, readErr := text.ReadFile(path)
	path, err := filepath.Abs(path)
	if err != nil || readErr != nil {
		return nil
	}
	where := struct {
		StateDir string `yaml:"state_dir"`
	}{defaults().StateDir}
	if yaml.Unmarshal([]byte(source), &where) != nil {
		for line := range strings.Lines(source) {
			if strings.HasPrefix(line, "state_dir:") && yaml.Unmarshal([]byte(line), &where) != nil {
				return nil
			}
		}
	}
	absolute(&where.StateDir, filepath.Dir(path))
	return &Config{Path: path, StateDir: where.StateDir}
}

// Check refuses a configuration that Load would refuse.
func Check(source string) error {
	if _, problems := parse(source, "/"); len(problems) > 0 {
		return errors.New(strings.Join(problems, "; "))
	}
	return nil
}

func parse(source, dir string) (*Config, []string) {
	config := defaults()
	document, problems := decodeYAML(source, config)
	if problems != nil {
		return nil, problems
	}
	allowNoTokens(document)
	if problems := misreadValues(document, ""); len(problems) > 0 {
		return nil, problems
	}
	config.resolve(dir)
	return config, config.problems()
}

// allowNoTokens takes `tokens:` without a value for an empty list: deleting the last entry must be enough to revoke it.
func allowNoTokens(document *yaml.Node) {
	for _, root := range document.Content {
		for pair := range slices.Chunk(root.Content, 2) {
			if len(pair) == 2 && pair[0].Value == "tokens" && pair[1].ShortTag() == "!!null" {
				*pair[1] = yaml.Node{Kind: yaml.SequenceNode}
			}
		}
	}
}

func absolute(path *string, base string) {
	if *path != "" && !filepath.IsAbs(*path) {
		*path = filepath.Join(base, *path)
	} else if *path != "" {
		*path = filepath.Clean(*path)
	}
}

func (t *Token) resolve(dir string) {
	absolute(&t.SecretFile, dir)
	for i := range t.Workspaces {
		absolute(&t.Workspaces[i], dir)
	}
}

func (c *Config) resolve(dir string) {
	absolute(&c.StateDir, dir)
	c.resolveTLS(dir)
	c.Fleet.resolve(dir)
	c.resolveWebhooks(dir)
	for i := range c.Tokens {
		c.Tokens[i].resolve(dir)
	}
	for _, paths := range [][]string{c.Sandbox.WorkspaceRoots, c.Sandbox.Tools, c.Sandbox.SkillDirs} {
		for i := range paths {
			absolute(&paths[i], dir)
		}
	}
	for _, path := range []*string{&c.Sandbox.JDK, &c.Sandbox.Maven, &c.Sandbox.Gradle, &c.Sandbox.MavenSettings} {
		absolute(path, dir)
	}
	for name, app := range c.Apps {
		if nginx := app.BlueGreen.Nginx; nginx != nil {
			nginx.Upstream = cmp.Or(nginx.Upstream, name)
			absolute(&nginx.UpstreamFile, dir)
			absolute(&nginx.PIDFile, dir)
		}
		absolute(&app.Home, dir)
		absolute(&app.Gate.JDK, dir)
		app.Signatures.resolve(dir)
		if app.Health.Port == 0 {
			app.Health.Port = app.Port()
		}
		// What belongs to the application starts at its home, as its own command line does.
		if app.Run != nil {
			absolute(&app.Run.EnvFile, app.Home)
			if strings.Contains(app.Run.Java, "/") {
				absolute(&app.Run.Java, app.Home)
			}
		}
		if app.Service != nil {
			absolute(&app.Service.PIDFile, app.Home)
			absolute(&app.Service.LogFile, app.Home)
		}
	}
}
