package daemon

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gofrs/flock"

	"oodrel/daemon/api"
	"oodrel/daemon/client"
	"oodrel/daemon/config"
	"oodrel/daemon/internal/audit"
	"oodrel/daemon/internal/auth"
	"oodrel/internal/codes"
	"oodrel/internal/disk"
	"oodrel/internal/fault"
)

// CreateToken makes a token's secret and its definition beside the configuration, and has a running daemon
// take it. If any of that fails, neither file stays.
func CreateToken(configPath string, token config.Token) (out api.TokenOutput, err error) {
	// This one is only for its refusals, which say more than the lock's would.
	if _, err := config.Load(configPath); err != nil {
		return out, err
	}
	// Configurations in one directory share the names of their secrets, so they share the lock.
	lock := flock.New(filepath.Dir(configPath), flock.SetFlag(os.O_RDONLY))
	if err := lock.Lock(); err != nil {
		return out, err
	}
	defer lock.Close()
	cfg, err := config.Load(configPath)
	if err != nil {
		return out, err
	}
	token.SecretFile = token.Name + ".token"
	definition, err := cfg.Define(token)
	if err != nil {
		return out, err
	}
	out = api.TokenOutput{
		Name: token.Name, Config: cfg.Path,
		SecretFile: filepath.Join(filepath.Dir(cfg.Path), token.SecretFile), DefinitionFile: cfg.DefinitionFile(token.Name),
	}
	// The secret comes first and goes last, since a definition without one keeps the daemon from starting.
	if err := writeSecret(cfg, out.SecretFile); err != nil {
		return out, err
	}
	if err := writeDefinition(cfg, out.DefinitionFile, definition); err != nil {
		return out, discardToken(out, err)
	}
	cfg.Tokens = append(cfg.Tokens, token)
	out.Reload, err = announceToken(cfg, token.Name)
	if err == nil && out.Reload != nil {
		err = checkSameTokens(cfg.Path, out.Reload.Path)
	}
	if err != nil {
		return out, discardToken(out, err)
	}
	return out, nil
}

// writeSecret gives the file to the state's owner, since that is who the daemon runs as.
func writeSecret(cfg *config.Config, path string) error {
	err := disk.Write(disk.Host(), path, []byte(config.NewSecret()+"\n"), 0o600)
	if errors.Is(err, fs.ErrExist) {
		return fault.New(codes.TokenExists, "%s exists already", path).
			WithHint("choose another name, or delete that file if its token was revoked and no other configuration uses it")
	} else if err != nil {
		return err
	}
	if uid, gid, owned := stateOwner(cfg); owned && uid != os.Geteuid() {
		err = disk.Host().Chown(path, uid, gid)
	}
	if err == nil {
		err = disk.SyncAll(disk.Host(), path, filepath.Dir(path))
	}
	if err != nil {
		return errors.Join(err, os.Remove(path))
	}
	return nil
}

// writeDefinition lets those read the file who can read the configuration, and only its owner write it.
func writeDefinition(cfg *config.Config, path string, definition []byte) error {
	info, err := os.Stat(cfg.Path)
	if err != nil {
		return err
	}
	host, dir := disk.Host(), filepath.Dir(path)
	if err := disk.EnsureDir(host, dir, 0o755); err != nil {
		return err
	}
	// Readers pass over this name, so none sees the file before it is whole and has its owner.
	temporary := filepath.Join(dir, ".new-"+rand.Text())
	if err := disk.Write(host, temporary, definition, 0o600|info.Mode()&0o044); err != nil {
		return err
	}
	uid, gid := disk.Owner(info)
	err = errors.Join(host.Chown(dir, uid, gid), host.Chown(temporary, uid, gid), host.Sync(temporary))
	if err == nil {
		err = host.Rename(temporary, path)
	}
	if err != nil {
		return errors.Join(err, host.Remove(temporary))
	}
	return disk.SyncAll(host, dir, filepath.Dir(dir))
}

// checkSameTokens notices a daemon that has the same configuration under another name, and so other tokens.
func checkSameTokens(ours, daemons string) error {
	written, writtenErr := os.Stat(config.TokenDir(ours))
	read, readErr := os.Stat(config.TokenDir(daemons))
	if writtenErr == nil && readErr == nil && os.SameFile(written, read) {
		return nil
	}
	return fault.New(codes.BadConfig, "the daemon reads its tokens beside %s, not beside %s", daemons, ours).WithHint("name the daemon's with --config")
}

// discardToken takes back a creation that failed for that cause.
func discardToken(token api.TokenOutput, cause error) error {
	if err := disk.Discard(disk.Host(), token.DefinitionFile); err != nil {
		return fmt.Errorf("%w\nThe token stays in %s, since deleting that failed too: %w", cause, token.DefinitionFile, err)
	}
	_ = disk.Host().Remove(filepath.Dir(token.DefinitionFile)) // it stays if it holds anything
	return errors.Join(fmt.Errorf("no token was created: %w", cause), disk.Host().Remove(token.SecretFile))
}

// announceToken reloads the daemon, which records the token. Without one, it makes the record itself.
func announceToken(cfg *config.Config, name string) (*api.ReloadOutput, error) {
	daemon, err := reach(cfg)
	if err != nil {
		return nil, err
	}
	if daemon == nil {
		local, actor, err := openLocal(cfg)
		if err == nil {
			recordToken(local.Audit, cfg, actor, actionTokenCreate, name)
			local.close()
		}
		return nil, err
	}
	if !serves(cfg) {
		return nil, fault.New(codes.BadConfig, "the daemon of %s reads another configuration than %s", cfg.StateDir, cfg.Path).
			WithHint("name the daemon's with --config")
	}
	reloaded, err := client.Call(daemon, api.ReloadConfig, api.ReloadInput{}, "")
	return &reloaded, err
}

func recordToken(recorder *audit.Recorder, cfg *config.Config, actor, action, name string) {
	recorder.RecordChange(actor, action, describeToken(cfg.Tokens[slices.IndexFunc(cfg.Tokens, func(token config.Token) bool { return token.Name == name })]), nil)
}

func describeToken(token config.Token) string {
	message := fmt.Sprintf("token %s, scopes %v", token.Name, token.Scopes)
	for i, limit := range [][]string{token.Apps, token.Layers, token.Jars, token.Workspaces} {
		if limit != nil {
			message += fmt.Sprintf(", %s %v", []string{"apps", "layers", "jars", "workspaces"}[i], limit)
		}
	}
	return message
}

// recordStart records who may do what, since the file can have changed while no daemon ran.
func recordStart(recorder *audit.Recorder, cfg *config.Config) {
	var rules []string
	for _, name := range slices.Sorted(maps.Keys(cfg.Apps)) {
		for _, rule := range cfg.Apps[name].Approvals {
			rules = append(rules, fmt.Sprintf("%s needs %d of %v, or later of %v, for the layers %v", name, rule.Needed, rule.Approvers, rule.EscalateTo, rule.Layers))
		}
		if keys := cfg.Apps[name].Signatures; len(keys.Platform)+len(keys.Domain)+len(keys.Biz) > 0 {
			rules = append(rules, fmt.Sprintf("%s has the keys %+v", name, keys))
		}
	}
	for _, token := range cfg.Tokens {
		rules = append(rules, describeToken(token))
	}
	recorder.RecordChange(auth.Itself.Name, actionStart, "oodrel "+Version().Version+" serves "+cfg.Path+"; "+strings.Join(rules, "; "), nil)
}
