package daemon

import (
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
	"oodrel/internal/disk"
	"oodrel/internal/fault"
)

// CreateToken makes a secret beside the configuration, adds its token, and has a running daemon take it.
// If any of that fails, both files are as they were.
func CreateToken(configPath string, token config.Token) (out api.TokenOutput, err error) {
	cfg, err := config.Load(configPath)
	if err != nil {
		return out, err
	}
	dir := filepath.Dir(cfg.Path)
	target, err := filepath.EvalSymlinks(cfg.Path)
	if err != nil {
		return out, err
	}
	// The file itself is replaced, and its lock with it.
	lock := flock.New(filepath.Dir(target), flock.SetFlag(os.O_RDONLY))
	if err := lock.Lock(); err != nil {
		return out, err
	}
	defer lock.Close()
	if cfg, err = config.Load(configPath); err != nil { // another command may have had the lock
		return out, err
	}
	before, err := os.ReadFile(target)
	if err != nil {
		return out, err
	}
	token.SecretFile = token.Name + ".token"
	after, err := cfg.AddToken(before, dir, token)
	if err != nil {
		return out, err
	}
	out = api.TokenOutput{Name: token.Name, SecretFile: filepath.Join(dir, token.SecretFile), Config: cfg.Path}
	if err := writeSecret(cfg, out.SecretFile); err != nil {
		return out, err
	}
	if err := rewrite(target, after); err != nil {
		return out, errors.Join(err, os.Remove(out.SecretFile))
	}
	cfg.Tokens = append(cfg.Tokens, token)
	if out.Reload, err = announceToken(cfg, token.Name); err != nil {
		if undoErr := rewrite(target, before); undoErr != nil {
			return out, fmt.Errorf("%w\nThe token stays in %s, since taking it out failed too: %w", err, cfg.Path, undoErr)
		}
		return out, errors.Join(fmt.Errorf("no token was created: %w", err), os.Remove(out.SecretFile))
	}
	return out, nil
}

// writeSecret gives the file to the state's owner, since that is who the daemon runs as.
func writeSecret(cfg *config.Config, path string) error {
	err := disk.Write(disk.Host(), path, []byte(config.NewSecret()+"\n"), 0o600)
	if errors.Is(err, fs.ErrExist) {
		return fault.New(fault.Refused, "token_exists", "%s exists already", path).WithHint("choose another name, or delete that file if its token was revoked")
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

// rewrite replaces a file in one step, and keeps its mode and its owner.
func rewrite(path string, data []byte) error {
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	host, temporary := disk.Host(), filepath.Join(filepath.Dir(path), "."+filepath.Base(path)+".new")
	if err := errors.Join(disk.Discard(host, temporary), disk.Write(host, temporary, data, 0o600)); err != nil {
		return err
	}
	uid, gid := disk.Owner(info)
	if err = errors.Join(host.Chown(temporary, uid, gid), host.Chmod(temporary, info.Mode().Perm()), host.Sync(temporary)); err == nil {
		err = host.Rename(temporary, path)
	}
	if err != nil {
		return errors.Join(err, host.Remove(temporary))
	}
	return host.Sync(filepath.Dir(path))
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
		return nil, fault.New(fault.Usage, "bad_config", "the daemon of %s reads another configuration than %s", cfg.StateDir, cfg.Path).WithHint("name the daemon's with --config")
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
	recorder.RecordChange(audit.Itself, actionStart, "oodrel "+Version().Version+" serves "+cfg.Path+"; "+strings.Join(rules, "; "), nil)
}
