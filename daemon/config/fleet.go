package config

import (
	"cmp"
	"net/url"
	"os"
	"reflect"
	"slices"
	"time"

	"oodrel/release"
)

// Fleet joins this host to others, through NATS JetStream.
type Fleet struct {
	NATS      NATS              `yaml:"nats"`
	Name      string            `yaml:"name"`
	Labels    map[string]string `yaml:"labels"`
	Layers    []string          `yaml:"layers"`
	Heartbeat time.Duration     `yaml:"heartbeat"`
	Metrics   bool              `yaml:"metrics"`
}

// NATS says where to dial, and as whom.
type NATS struct {
	Servers    []string `yaml:"servers"`
	CredsFile  string   `yaml:"creds_file"`
	CAFile     string   `yaml:"ca_file"`
	CertFile   string   `yaml:"cert_file"`
	KeyFile    string   `yaml:"key_file"`
	AllowPlain bool     `yaml:"allow_plain"`
	Replicas   int      `yaml:"replicas"`
}

// HostLabel is the label that every host has, with its name.
const HostLabel = "name"

// UnmarshalYAML decodes over the defaults.
func (f *Fleet) UnmarshalYAML(decode func(any) error) error {
	type fleet Fleet
	*f = Fleet{Heartbeat: 10 * time.Second}
	return decode((*fleet)(f))
}

func (f *Fleet) resolve(dir string) {
	if f == nil {
		return
	}
	for _, path := range []*string{&f.NATS.CredsFile, &f.NATS.CAFile, &f.NATS.CertFile, &f.NATS.KeyFile} {
		absolute(path, dir)
	}
	host, _ := os.Hostname() // without one, the check asks for a name
	f.Name = cmp.Or(f.Name, host)
}

func (f *Fleet) check(check checks) {
	if f == nil {
		return
	}
	check.name("name", f.Name)
	check.require(f.Heartbeat >= 100*time.Millisecond, "heartbeat", "must be at least 100ms")
	for key, value := range f.Labels {
		check.name("labels", key)
		check.name("labels."+key, value)
		check.require(key != HostLabel, "labels", "every host has the label %s already", HostLabel)
	}
	check.require(f.Layers == nil || len(f.Layers) > 0, "layers", "is empty; leave it out to allow all")
	for _, layer := range f.Layers {
		oneOf(check, "layers", release.Layer(layer), release.Layers()...)
	}
	check.require(len(f.NATS.Servers) > 0, "nats.servers", "name at least one, such as tls://nats1:4222")
	for _, server := range f.NATS.Servers {
		address, err := url.Parse(server)
		if err != nil || address.User != nil || address.Hostname() == "" || !slices.Contains([]string{"tls", "nats"}, address.Scheme) {
			check.require(false, "nats.servers", "write each like tls://nats1:4222, with no password in it")
			continue
		}
		check.require(address.Scheme == "tls" || f.NATS.AllowPlain || IsLoopback(address.Hostname()), "nats.servers",
			"%s would carry jars in the clear; write tls://, or on a network that you trust set nats.allow_plain", server)
	}
	check.require((f.NATS.CertFile == "") == (f.NATS.KeyFile == ""), "nats.cert_file", "goes together with key_file")
	check.require(f.NATS.Replicas >= 0 && f.NATS.Replicas <= 5, "nats.replicas", "must be from 1 to 5")
}

func (f *Fleet) dialsLike(other *Fleet) bool {
	if f == nil || other == nil {
		return f == other
	}
	return reflect.DeepEqual(f.NATS, other.NATS) && f.Name == other.Name
}
