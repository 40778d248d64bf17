package runtime

import (
	"bytes"
	"encoding/json"
	"net/url"
	"slices"
	"strings"
)

// Facts is what a runtime has reported so far. The JVM may be older or newer than the reader, so fields are only ever added.
type Facts struct {
	// Protocol is 0 if the JVM has no runtime.
	Protocol int `json:"protocol"`
	// Commands is the descriptor that takes them, or 0.
	Commands int `json:"commands"`
	// Problem is set once the runtime could not do its part.
	Problem string `json:"problem"`

	// Requests is the descriptor of their counts, or 0 until Spring MVC has had one.
	Requests int `json:"requests"`

	Binds []Bind `json:"binds"`
	// TrafficOrder is the last one obeyed. While the JVM drains, Connections is 0 if and only if it has none.
	TrafficOrder int64 `json:"traffic_order"`
	Connections  int   `json:"connections"`

	// Serving has the number 0 in a JVM that does not reload, and Candidate unless a reload is under way.
	Serving   Generation `json:"serving"`
	Candidate Generation `json:"candidate"`
	// Outlived names code of a closed generation that still runs.
	Outlived string `json:"outlived"`

	Application
}

// Generation is one run of the application's main method, in a JVM that reloads.
type Generation struct {
	Number int    `json:"number"`
	Tree   string `json:"tree"`
	// LoadedAt is in Unix milliseconds.
	LoadedAt int64 `json:"loaded_at"`
	// Descriptor has its own facts. It is 0 for the first, whose facts stand among the JVM's.
	Descriptor int `json:"descriptor"`
}

// Application is what the runtime has reported of one generation.
type Application struct {
	// Spring is Spring Boot's version, or "" if no SpringApplication has run.
	Spring  string   `json:"spring"`
	State   State    `json:"state"`
	Failure Failure  `json:"failure"`
	Servers []Server `json:"servers"`
	// HealthPath is "" unless the actuator's health endpoint is exposed.
	HealthPath string `json:"health_path"`
	HealthPort int    `json:"health_port"`

	Jars []Gave `json:"jars"`
	// Unlisted says why there are no Jars.
	Unlisted string `json:"unlisted"`
	// Threads are the classes that started threads during the start.
	Threads []Maker `json:"threads"`

	WorkOrder int64 `json:"work_order"`
	Work      Work  `json:"work"`
	// HeldAt is the time, in Unix milliseconds, up to which it has run its jobs.
	HeldAt int64 `json:"held_at"`

	// TrialPorts are where a candidate listens until it takes over.
	TrialPorts []TrialPort `json:"trial_ports"`
	// Obstacle says why it can neither take over from another generation, nor give way to one.
	Obstacle string `json:"obstacle"`
}

// TrialPort is the port of loopback that stands for one of the application's.
type TrialPort struct {
	Port  int `json:"port"`
	Trial int `json:"trial"`
}

// TrialPort returns 0 unless that port has one.
func (a Application) TrialPort(port int) int {
	if i := slices.IndexFunc(a.TrialPorts, func(trial TrialPort) bool { return trial.Port == port }); i >= 0 {
		return a.TrialPorts[i].Trial
	}
	return 0
}

// State is how far Spring has come.
type State string

// The states.
const (
	Starting State = "starting"
	Started  State = "started" // the runners have yet to return
	Ready    State = "ready"
	Refusing State = "refusing" // the application says that it takes no traffic
	Failed   State = "failed"
	Closed   State = "closed"
)

// Work is the state of a JVM's jobs, listeners and registration.
type Work string

// The states of work.
const (
	Held       Work = "held"
	Running    Work = "running"
	WorkFailed Work = "failed"
)

// Failure begins at the root cause. Sources are the jars that had a part in it.
type Failure struct {
	Causes  []string `json:"causes"`
	Sources []Source `json:"sources"`
}

// Server is one port of a web server that Spring has started.
type Server struct {
	Port       int  `json:"port"`
	TLS        bool `json:"tls"`
	ClientAuth bool `json:"client_auth"`
	Management bool `json:"management"`
}

// Gave is what Spring took from one jar.
type Gave struct {
	Source    Source   `json:"source"`
	Beans     []string `json:"beans"`
	Routes    []string `json:"routes"` // nil if they are not known
	Jobs      []string `json:"jobs"`
	Listeners []string `json:"listeners"`
}

// Maker is a class that made a thread.
type Maker struct {
	Class  string `json:"class"`
	Source Source `json:"source"`
}

// Bind is a web server's wish for a port.
type Bind struct {
	Port int `json:"port"`
	// Address is "" for every address.
	Address string `json:"address"`
	// Drains is set if the runtime can drain that server.
	Drains bool `json:"drains"`
	// Speaks names what it speaks beyond plain HTTP/1.1.
	Speaks string `json:"speaks"`
	// Way is "" while it waits for the keeper's answer.
	Way Way `json:"way"`
}

// Way is how a JVM gets a port.
type Way string

// The ways.
const (
	Shared  Way = "shared"  // it binds the port so that another JVM can too, and the keeper steers
	Relayed Way = "relayed" // it binds on loopback, and the front takes the address that it asked for
	Plain   Way = "plain"   // as without oodrel
	Refused Way = "refused"
)

// Source is the URL that a class loader has for a jar.
type Source string

// Path is the file, or for a nested entry the outermost archive.
func (s Source) Path() string {
	path := string(s)
	for _, scheme := range []string{"jar:", "nested:", "file:"} {
		path = strings.TrimPrefix(path, scheme)
	}
	path, _, _ = strings.Cut(path, "!/")
	path, _, _ = strings.Cut(path, "/!")
	// The launchers escape some URLs and not others.
	if plain, err := url.PathUnescape(path); err == nil {
		return plain
	}
	return path
}

// Library is the file name of the nested jar that the source names, or "".
func (s Source) Library() string {
	_, nested, _ := strings.Cut(string(s), "BOOT-INF/lib/")
	name, _, _ := strings.Cut(nested, "!/")
	return Source(name).Path()
}

// Server returns the web server on a port, or none.
func (f Facts) Server(port int) Server {
	if i := slices.IndexFunc(f.Servers, func(server Server) bool { return server.Port == port }); i >= 0 {
		return f.Servers[i]
	}
	return Server{}
}

// Bind returns the wish for a port, or none.
func (f Facts) Bind(port int) Bind {
	if i := slices.IndexFunc(f.Binds, func(bind Bind) bool { return bind.Port == port }); i >= 0 {
		return f.Binds[i]
	}
	return Bind{}
}

// Has reports a JVM that has any port in that way.
func (f Facts) Has(way Way) bool {
	return slices.ContainsFunc(f.Binds, func(bind Bind) bool { return bind.Way == way })
}

// Routes lists the routes of all jars, sorted.
func (f Facts) Routes() (routes []string) {
	for _, jar := range f.Jars {
		routes = append(routes, jar.Routes...)
	}
	slices.Sort(routes)
	return slices.Compact(routes)
}

// ListsRoutes reports whether Routes has them all. Spring may not have started, or may map them only at the first request.
func (f Facts) ListsRoutes() bool {
	return f.Jars != nil && f.Unlisted == "" && !slices.ContainsFunc(f.Jars, func(jar Gave) bool { return jar.Routes == nil })
}

// fold takes in the whole lines, each of which replaces the fields that it has, and returns their length.
func (f *Facts) fold(lines []byte) (taken int) {
	lines = lines[:bytes.LastIndexByte(lines, '\n')+1]
	f.Binds = slices.Clone(f.Binds) // an earlier reader may hold them
	for line := range bytes.Lines(lines) {
		if err := json.Unmarshal(line, f); err != nil {
			f.Problem = "its report cannot be read: " + err.Error()
		}
	}
	return len(lines)
}
