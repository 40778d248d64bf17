package api

import "oodrel/daemon/config"

// Whoami lets a client say beforehand what it may not do.
var Whoami = declare[struct{}, WhoamiOutput](get, "whoami", "Show who the caller is, what it may do, and which host this is.", config.Read, config.Push, config.Operate, config.Build, config.Approve, config.ToFleet)

// WhoamiOutput is a caller as the host sees it.
type WhoamiOutput struct {
	Actor    string         `json:"actor" jsonschema:"the caller's name in the history"`
	Host     string         `json:"host" jsonschema:"the host's name, since every tunnel looks like localhost"`
	Scopes   []config.Scope `json:"scopes"`
	Apps     []string       `json:"apps" jsonschema:"the apps that it can see"`
	Layers   []string       `json:"layers,omitzero" jsonschema:"set if it may change only these layers"`
	Jars     []string       `json:"jars,omitzero" jsonschema:"set if it may change only the jars that match these patterns"`
	InFleet  bool           `json:"in_fleet,omitempty"`
	Limited  bool           `json:"limited" jsonschema:"it is for some apps or workspaces only, and cannot read what concerns the whole host"`
	Unusable []string       `json:"unusable,omitempty" jsonschema:"operations that its scopes allow, but its limits or the host's configuration rule out"`
}
