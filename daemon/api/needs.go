package api

import (
	"slices"
	"strings"

	"oodrel/daemon/config"
)

// Need is a set of things that an operation cannot do without, beside its scopes.
type Need uint

const (
	// WholeHost is a caller that is not limited to some apps or workspaces.
	WholeHost Need = 1 << iota
	// WholeApp is a caller that is not limited to some layers or jars.
	WholeApp
	// ToStart is the right to run the whole application, or a development instance.
	ToStart
	// ToProvision is the scope operate, or the policy network.
	ToProvision
	// The rest is the host's configuration, as far as the caller can see it.
	AnApp
	AFleet
	AWebhook
	AWorkspace
	ApprovalRules
)

// groupNeeds holds for all operations whose names begin alike.
var groupNeeds = map[string]Need{
	"fleet": AFleet, "webhook": AWebhook, "approval": ApprovalRules, "workspace": AWorkspace, "job": AWorkspace, "skill": AWorkspace,
}

func (e Endpoint[In, Out]) needs(needs Need) Endpoint[In, Out] {
	return e.with(func(spec *Spec) { spec.Needs |= needs })
}

// Usable reports whether some input can succeed, for a caller with these scopes whose needs are met so far.
func (s Spec) Usable(scopes []config.Scope, has Need) bool {
	group, _, _ := strings.Cut(s.Name, "/")
	needs := s.Needs | groupNeeds[group]
	if _, takesApp := s.Input.FieldByName("AppInput"); takesApp && group != "fleet" && !slices.Contains(s.Scopes, config.Build) {
		needs |= AnApp
	}
	if slices.Contains(s.Also, config.Push) { // it ships what it has built
		needs |= AnApp
	}
	if has&AWorkspace == 0 && (len(s.Scopes) == 1 || s.Name == Logs.Name) { // the scope build is then good for nothing
		scopes = slices.DeleteFunc(slices.Clone(scopes), func(scope config.Scope) bool { return scope == config.Build })
	}
	return s.OpenTo(scopes) && needs&^has == 0
}
