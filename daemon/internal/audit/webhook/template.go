package webhook

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/valyala/fasttemplate"
)

// template is JSON with {{NAME}} in its strings. It is no text/template, which would make the binary
// a quarter larger, and would let a template forget to escape.
type template struct{ *fasttemplate.Template }

// parseTemplate tries the template out, so that a mistake shows at once and not at night.
func parseTemplate(source string) (*template, error) {
	parsed, err := fasttemplate.NewTemplate(source, "{{", "}}")
	if err != nil {
		return nil, errors.New("a {{ has no }}")
	}
	t := &template{parsed}
	// This is JSON nowhere but inside a string.
	_, err = t.fill(event{}, func(string) string { return "?" })
	return t, err
}

func valuesOf(e event) map[string]string {
	values := map[string]string{
		"event": string(e.Event), "id": e.ID, "host": e.Host, "text": e.Text, "time": e.Time.Format(time.RFC3339),
		"app": e.App, "actor": e.Actor, "origin": e.Origin, "action": string(e.Action), "outcome": string(e.Outcome), "code": e.Code, "message": e.Message,
		"operation": e.Operation, "release": e.Release, "from": e.From, "active": e.Active, "changes": describeChanges(e.AuditEntry), "request": "", "awaits": "",
	}
	if e.Approval != nil {
		values["request"], values["awaits"] = e.Approval.ID, strings.Join(e.Approval.Awaits, ", ")
	}
	return values
}

// render makes the body. With no template, that is the event itself.
func (t *template) render(e event) ([]byte, error) {
	if t == nil {
		return json.Marshal(e)
	}
	return t.fill(e, func(value string) string {
		quoted, _ := json.Marshal(value) // a string always encodes
		return string(quoted[1 : len(quoted)-1])
	})
}

func (t *template) fill(e event, escape func(string) string) ([]byte, error) {
	values := valuesOf(e)
	body, err := t.ExecuteFuncStringWithErr(func(w io.Writer, tag string) (int, error) {
		name, filter, _ := strings.Cut(tag, "|")
		name, filter = strings.TrimSpace(name), strings.TrimSpace(filter)
		value, known := values[name]
		if key, isNote := strings.CutPrefix(name, "meta."); isNote {
			value, known = e.Meta[key], true
		}
		switch {
		case !known:
			return 0, fmt.Errorf("there is no value %.40q; there are %s and meta.KEY", name, strings.Join(slices.Sorted(maps.Keys(values)), ", "))
		case filter == "slack": // it reads <!channel> and <URL|label> as markup
			value = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace(value)
		case filter != "":
			return 0, fmt.Errorf("there is no filter %.40q, only slack", filter)
		}
		return io.WriteString(w, escape(value))
	})
	if err == nil && !json.Valid([]byte(body)) {
		err = errors.New(`it is not JSON with each value inside quotes, as in {"text": "{{text}}"}`)
	}
	return []byte(body), err
}
