package api

import (
	"time"

	"oodrel/daemon/config"
)

// TrafficHistory feeds the console's charts.
var TrafficHistory = declare[AppInput, TrafficOutput](get, "traffic", "Give the last minutes' requests, errors and latency, old release beside new.",
	config.Read).forPrograms()

// TrafficOutput is what the daemon has seen since its start.
type TrafficOutput struct {
	Canary bool   `json:"canary" jsonschema:"each sample counts from the canary's beginning; otherwise from the sample before"`
	Old    Series `json:"old"`
	New    Series `json:"new"`
}

// Series is one release's samples, oldest first.
type Series struct {
	Release string   `json:"release"`
	Samples []Sample `json:"samples,omitempty"`
}

// Sample is the figures at one moment.
type Sample struct {
	At time.Time `json:"at"`
	Figures
}
