package knowledge

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"oodrel/internal/lazy"
)

// These hold for a whole file, and bound the searches of the graph.
const maxFlows, maxSteps, maxEdges = 100, 2000, 5000

const human = "HUMAN"

var (
	errLargeFlow = errors.New("it has more than 100 flows, 2,000 steps or 5,000 edges")
	errCutShort  = errors.New("its JSON is cut short")

	holdsFlows = lazy.Regexp(`(?i)(flow|process|definition|def)(e?s|list)?$`)

	// These tell a broken flow from other broken JSON.
	namesFlow = lazy.Regexp(`"(definitionId|processDefId)"\s*:\s*["\d]`)
	hasSteps  = lazy.Regexp(`(?s)"activities"\s*:\s*\[.*"(agentType|activityDefId)"`)
)

type flow struct {
	id    string
	steps []step
	edges []edge
	// settings is the whole JSON, of which the gate knows only a few keys.
	settings object
}

type step struct {
	id, performer string
	settings      object
}

type link struct{ from, to string }

func (l link) String() string { return l.from + " -> " + l.to }

type edge struct {
	link
	settings object
}

// object is untyped since any JSON is probed with it, and classes are named under keys of the team's choice.
type object map[string]any

// text returns the first of the keys that has a string or a number.
func (o object) text(keys ...string) string {
	for _, key := range keys {
		switch value := o[key].(type) {
		case float64:
			return strconv.FormatFloat(value, 'f', -1, 64)
		case string:
			if value != "" {
				return value
			}
		}
	}
	return ""
}

func asObject(value any) object {
	found, _ := value.(map[string]any)
	return found
}

func asList(value any) []any {
	if list, isList := value.([]any); isList || value == nil {
		return list
	}
	return []any{value}
}

func parseFlows(data []byte) (flows []*flow, err error) {
	ascii := bytes.ReplaceAll(data, []byte{0}, nil) // the keys, in any encoding
	mentions := func(key string) bool { return bytes.Contains(ascii, []byte(key)) }
	if !slices.ContainsFunc([]string{`"definitionId"`, `"processDefId"`, `"activities"`}, mentions) {
		return nil, nil
	}
	document, err := parseJSON(data)
	if err != nil {
		isFlow := hasSteps().Match(ascii) || (namesFlow().Match(ascii) && (mentions(`"activities"`) || errors.Is(err, errCutShort)))
		if !isFlow {
			return nil, nil
		}
		return nil, err
	}
	steps, edges := 0, 0
	flows = flowsIn(document)
	for _, f := range flows {
		steps, edges = steps+len(f.steps), edges+len(f.edges)
	}
	if len(flows) > maxFlows || steps > maxSteps || edges > maxEdges {
		return nil, errLargeFlow
	}
	return flows, nil
}

// flowsIn looks below a key only if that is named for flows, since a sample of an answer may quote a part of one.
func flowsIn(value any) (flows []*flow) {
	for _, item := range asList(value) {
		o := asObject(item)
		if f := flowOf(o); f != nil {
			flows = append(flows, f)
			continue
		}
		for _, key := range slices.Sorted(maps.Keys(o)) {
			if holdsFlows().MatchString(key) {
				flows = append(flows, flowsIn(o[key])...)
			}
		}
	}
	return flows
}

func parseJSON(data []byte) (document any, err error) {
	source, err := Decode(data)
	if err != nil {
		return nil, err
	}
	err = json.Unmarshal([]byte(source), &document)
	syntax, isSyntax := errors.AsType[*json.SyntaxError](err)
	if !isSyntax {
		return document, err
	}
	if strings.Contains(err.Error(), "unexpected end") {
		return nil, errCutShort
	}
	// Go would name one byte of a full-width comma.
	at := max(0, min(int(syntax.Offset), len(source))-1)
	rest, _, _ := strings.Cut(source[at:], "\n")
	return nil, fmt.Errorf("line %d is not JSON at %.20q (comments, a last comma and full-width punctuation are not allowed)",
		strings.Count(source[:at], "\n")+1, rest)
}

// flowOf reads both dialects, and their mixture: ooder's designer writes routes with from and to.
func flowOf(o object) *flow {
	id := cmp.Or(o.text("definitionId", "processDefId"), asObject(o["processDef"]).text("processDefId"), asObject(o["process"]).text("processDefId"))
	activities, isList := o["activities"].([]any)
	if id == "" || !isList {
		return nil
	}
	f := &flow{id: id, settings: o}
	for _, item := range activities {
		activity := asObject(item)
		f.steps = append(f.steps, step{activity.text("activityId", "activityDefId"), performerOf(activity), activity})
	}
	for _, item := range slices.Concat(asList(o["transitions"]), asList(o["routes"])) {
		route := asObject(item)
		f.edges = append(f.edges, edge{link{route.text("from", "fromActivityDefId"), route.text("to", "toActivityDefId")}, route})
	}
	isDefined := func(s step) bool { return s.settings.text("agentType", "activityDefId") != "" }
	if f.edges == nil && !slices.ContainsFunc(f.steps, isDefined) {
		return nil // the record of a run, say
	}
	return f
}

// performerOf takes a BPM step for a person's only if no key says otherwise, since each says so by default.
func performerOf(activity object) string {
	says := func(o object, key string) string { return strings.ToUpper(strings.TrimSpace(o.text(key))) }
	if agent := says(activity, "agentType"); agent != "" {
		return agent
	}
	category := cmp.Or(says(activity, "activityCategory"), says(asObject(activity["extendedAttributes"]), "activityCategory"))
	kind := says(activity, "activityType")
	values := []string{kind, strings.TrimPrefix(says(activity, "implementation"), "IMPL_"), category}
	if kind == "" || kind == "TASK" { // in a step that is declared a person's, an agent only assists
		values = append(values, says(asObject(activity["agentConfig"]), "agentType"))
	}
	for _, value := range values {
		if !slices.Contains([]string{"", "TASK", "USER", "USER_TASK", "MANUAL", "NO", human}, value) {
			return value
		}
	}
	if activity.text("activityDefId") == "" && kind != human && category != human {
		return "UNSTATED"
	}
	return human
}

// mayHoldPerson holds for a step that runs another flow.
func (s step) mayHoldPerson() bool {
	calls := []string{"SUBFLOW", "SUB_FLOW", "SUBPROCESS", "SUB_PROCESS", "CALL_ACTIVITY", "OUTFLOW", "BLOCK", "ACTIVITY_BLOCK", "SCENE"}
	return slices.Contains(calls, s.performer)
}

func (f *flow) stepsByID() map[string]step {
	steps := map[string]step{}
	for _, s := range f.steps {
		steps[s.id] = s
	}
	return steps
}
