package main

import (
	"cmp"
	"os"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"oodrel/daemon"
	"oodrel/daemon/api"
	"oodrel/daemon/client"
	"oodrel/daemon/config"
	"oodrel/internal/tempdir"
)

// cli holds the flags that every verb takes, and the connection that they lead to.
type cli struct {
	configPath, host, tokenFile, app string
	caFile, certFile, keyFile        string
	json, version, allowPlain        bool
	// reportsBadConfig is set by a verb whose own error says what is wrong with the file.
	reportsBadConfig bool

	// words are the command line from the verb on.
	words  []string
	client *client.Client
}

func (c *cli) globalFlags(flags *pflag.FlagSet) {
	flags.StringVar(&c.configPath, "config", "", "configuration `FILE` (else OODREL_CONFIG, else "+config.DefaultPath+")")
	flags.StringVar(&c.app, "app", "", "the application's `NAME`, where there are several")
	flags.StringVar(&c.host, "host", "", "talk to the daemon at `URL` (else OODREL_HOST)")
	flags.StringVar(&c.tokenFile, "token-file", "", "`FILE` with the token for --host (else OODREL_TOKEN)")
	flags.StringVar(&c.caFile, "ca-file", "", "trust only the CAs in `FILE` for https (else OODREL_CA_FILE)")
	flags.StringVar(&c.certFile, "cert-file", "", "`FILE` with a client certificate (else OODREL_CERT_FILE)")
	flags.StringVar(&c.keyFile, "key-file", "", "`FILE` with its key (else OODREL_KEY_FILE)")
	flags.BoolVar(&c.allowPlain, "allow-plain-http", false, "allow http beyond loopback (else OODREL_ALLOW_PLAIN_HTTP=true)")
	flags.BoolVar(&c.json, "json", false, "print one JSON object, also on failure")
	flags.BoolP("help", "h", false, "show help")
	flags.BoolVar(&c.version, "version", false, "show the version")
	flags.Lookup("version").Hidden = true
}

func (c *cli) configFile() string {
	return cmp.Or(c.configPath, os.Getenv("OODREL_CONFIG"), config.DefaultPath)
}

func (c *cli) appInput() api.AppInput { return api.AppInput{App: c.app} }

// remoteHost is "" for this host. A flag beats a variable.
func (c *cli) remoteHost() string {
	if c.configPath != "" {
		return c.host
	}
	return cmp.Or(c.host, os.Getenv("OODREL_HOST"))
}

// remote returns a client of any host, protected as the flags say.
func (c *cli) remote(host, tokenFile, tokenVariable string) (_ *client.Client, err error) {
	token := strings.TrimSpace(os.Getenv(tokenVariable))
	if tokenFile != "" {
		token, err = config.ReadSecret(tokenFile)
	}
	if err != nil {
		return nil, err
	}
	allowPlain, err := strconv.ParseBool(cmp.Or(os.Getenv("OODREL_ALLOW_PLAIN_HTTP"), "false"))
	if err != nil {
		return nil, usageError("", "OODREL_ALLOW_PLAIN_HTTP must be true or false")
	}
	return client.Remote(host, token,
		client.WithCA(cmp.Or(c.caFile, os.Getenv("OODREL_CA_FILE"))),
		client.WithCertificate(cmp.Or(c.certFile, os.Getenv("OODREL_CERT_FILE")), cmp.Or(c.keyFile, os.Getenv("OODREL_KEY_FILE"))),
		client.AllowPlainHTTP(c.allowPlain || allowPlain))
}

func (c *cli) connect() (*client.Client, error) {
	// What will be sent is open by now. Later, this process may be another user, or exit at a signal.
	tempdir.RemoveAll()
	var err error
	switch {
	case c.client != nil:
	case c.remoteHost() != "":
		c.client, err = c.remote(c.remoteHost(), c.tokenFile, "OODREL_TOKEN")
	case c.tokenFile != "":
		// Going on would act on this host, with all the rights of the local user.
		err = usageError("", "--token-file needs --host")
	default:
		c.client, err = c.local()
	}
	return c.client, err
}

func (c *cli) local() (*client.Client, error) {
	cfg, err := config.Load(c.configFile())
	if err == nil {
		return daemon.Connect(cfg)
	}
	running := daemon.ConnectDespite(c.configFile())
	if running == nil {
		return nil, err
	}
	if !c.reportsBadConfig {
		var p printer
		p.line("oodrel: warning: the daemon goes on with the configuration that it has, since this one is bad: %s", err)
		_ = p.flush(os.Stderr) // there is nowhere left to report it
	}
	return running, nil
}

func (c *cli) close() {
	if c.client != nil {
		c.client.Close()
	}
}

// call runs an operation that changes nothing.
func call[In, Out any](c *cli, endpoint api.Endpoint[In, Out], input In) (output Out, err error) {
	connection, err := c.connect()
	if err != nil {
		return output, err
	}
	return client.Call(connection, endpoint, input, "")
}

// query calls, and prints the answer.
func query[In, Out any](c *cli, endpoint api.Endpoint[In, Out], input In, print func(*printer, Out)) error {
	output, err := call(c, endpoint, input)
	if err != nil {
		return err
	}
	return show(c, output, print)
}

// queryVerdict is query for a check, whose answer decides the exit code.
func queryVerdict[In, Out any](c *cli, endpoint api.Endpoint[In, Out], input In, ok func(Out) bool, print func(*printer, Out)) error {
	output, err := call(c, endpoint, input)
	if err != nil {
		return err
	}
	return showVerdict(c, output, ok(output), print)
}
