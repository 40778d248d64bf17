package jvm

import (
	"errors"
	"os"
	"os/user"
	"strconv"
	"syscall"

	"oodrel/daemon/config"
	"oodrel/daemon/internal/jvm/keeper"
	"oodrel/internal/codes"
	"oodrel/internal/fault"
)

// Account is who runs an application's code and scripts.
type Account struct {
	// User is set if oodrel, being root, must become somebody else.
	User *keeper.User
	env  []string
}

// LookupAccount applies the rule that a jar is code: root runs it only as a named user.
func LookupAccount(name string, app *config.App) (Account, error) {
	key := "apps." + name + ".service.user"
	if app.Run != nil {
		key = "apps." + name + ".run.user"
	}
	root := os.Geteuid() == 0
	if app.User() == "" {
		if root && app.Run != nil {
			return Account{}, fault.New(codes.BadConfig, "%s is required when oodrel runs as root", key).
				WithHint("name an unprivileged account; `useradd --system %s` makes one", name)
		}
		// A container may run under a uid that has no name, and so no home either.
		self, err := user.LookupId(strconv.Itoa(os.Geteuid()))
		if err != nil {
			return Account{}, nil
		}
		return Account{env: loginEnv(self)}, nil
	}
	found, err := user.Lookup(app.User())
	if _, notNumber := strconv.Atoi(app.User()); notNumber == nil {
		found, err = user.LookupId(app.User())
	}
	if err != nil {
		return Account{}, fault.New(codes.BadConfig, "%s: %w", key, err).WithHint("the account must be in /etc/passwd; `useradd --system` makes one")
	}
	ids, err := numericIDs(found)
	switch {
	case err != nil:
		return Account{}, err
	case ids.UID == os.Geteuid():
		return Account{env: loginEnv(found)}, nil
	case !root:
		return Account{}, fault.New(codes.BadConfig, "%s is %s, and only root can run as another user", key, app.User()).
			WithHint("run oodrel as root or as %s, or take the key out", app.User())
	}
	return Account{User: ids, env: loginEnv(found)}, nil
}

// Credential is what a child process needs to run as the account, or nil if that is oodrel's own.
func (a Account) Credential() *syscall.Credential { return a.User.Credential() }

func numericIDs(account *user.User) (*keeper.User, error) {
	groups, err := account.GroupIds()
	numbers := make([]int, len(groups)+2)
	for i, id := range append([]string{account.Uid, account.Gid}, groups...) {
		var bad error
		numbers[i], bad = strconv.Atoi(id)
		err = errors.Join(err, bad)
	}
	return &keeper.User{UID: numbers[0], GID: numbers[1], Groups: numbers[2:]}, err
}

func loginEnv(account *user.User) []string {
	return []string{"HOME=" + account.HomeDir, "USER=" + account.Username, "LOGNAME=" + account.Username}
}

// environment is nearly empty, so that a JVM is the same whether the daemon or a shell started it,
// and never sees a token. Without a UTF-8 locale, a JVM cannot open a jar with a Chinese name.
func (a Account) environment() []string {
	env := append([]string{"LANG=C.UTF-8"}, a.env...)
	for _, name := range []string{"PATH", "JAVA_HOME", "TZ"} {
		if value, set := os.LookupEnv(name); set {
			env = append(env, name+"="+value)
		}
	}
	return env
}
