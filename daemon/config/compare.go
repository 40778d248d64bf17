package config

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"oodrel/internal/codes"
	"oodrel/internal/fault"
)

// CheckReloadable refuses a change to what a running daemon has built itself on: its state, its
// listener, and the workers that rest between builds.
func (c *Config) CheckReloadable(next *Config) error {
	old, fresh := c.Sandbox, next.Sandbox
	changed := map[string]bool{
		"state_dir":                c.StateDir != next.StateDir,
		"listen":                   c.Listen != next.Listen,
		"metrics_listen":           c.MetricsListen != next.MetricsListen,
		"tls (on or off)":          (c.TLS == nil) != (next.TLS == nil),
		"limits.request_time":      c.Limits.RequestTime != next.Limits.RequestTime,
		"fleet.nats or fleet.name": !c.Fleet.dialsLike(next.Fleet),
		"sandbox.uid":              old.UID != fresh.UID,
		"sandbox.workers":          old.Workers != fresh.Workers,
		"sandbox.queue":            old.Queue != fresh.Queue,
		"sandbox.idle":             old.Idle != fresh.Idle,
		"sandbox.heartbeat":        old.Heartbeat != fresh.Heartbeat,
		"sandbox.limits.memory":    old.Limits.Memory != fresh.Limits.Memory,
		"sandbox.limits.processes": old.Limits.Processes != fresh.Limits.Processes,
	}
	maps.DeleteFunc(changed, func(_ string, differs bool) bool { return !differs })
	if len(changed) == 0 {
		return nil
	}
	return fault.New(codes.RestartNeeded, "a change of %s needs a restart of the daemon, so nothing was reloaded",
		strings.Join(slices.Sorted(maps.Keys(changed)), ", ")).
		WithHint("restart the daemon, which leaves the applications running; or take that change back, and reload")
}

// Changes names the keys that differ, but for the tokens. It shows no value, since one may be a secret.
func (c *Config) Changes(next *Config) (changes []string) {
	for _, key := range changedKeys(c, next) {
		if key != "apps" && key != "tokens" {
			changes = append(changes, key+" changed")
		}
	}
	all := map[string]*App{}
	maps.Copy(all, c.Apps)
	maps.Copy(all, next.Apps)
	for _, name := range slices.Sorted(maps.Keys(all)) {
		switch old, fresh := c.Apps[name], next.Apps[name]; {
		case old == nil:
			changes = append(changes, "app "+name+" added")
		case fresh == nil:
			changes = append(changes, "app "+name+" removed")
		case !reflect.DeepEqual(old, fresh):
			changes = append(changes, "app "+name+" changed: "+strings.Join(changedKeys(old, fresh), ", "))
		}
	}
	return changes
}

func changedKeys[Section any](old, fresh *Section) (keys []string) {
	for field, value := range reflect.ValueOf(*old).Fields() {
		if key := field.Tag.Get("yaml"); key != "-" && key != "" &&
			!reflect.DeepEqual(value.Interface(), reflect.ValueOf(*fresh).FieldByIndex(field.Index).Interface()) {
			keys = append(keys, key)
		}
	}
	return keys
}
