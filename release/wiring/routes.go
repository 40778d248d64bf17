package wiring

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"oodrel/internal/codes"
	"oodrel/internal/lazy"
	"oodrel/loader/classfile"
)

const (
	bind    = spring + "web/bind/annotation/"
	mapping = bind + "RequestMapping"
)

var mappings = []string{mapping, bind + "GetMapping", bind + "PostMapping", bind + "PutMapping", bind + "DeleteMapping", bind + "PatchMapping"}

// handler is a controller's method with its mapping.
type handler struct {
	place
	verbs, paths []string
	// narrowing holds the other conditions, such as params and produces.
	narrowing string
}

func (h handler) routes() (routes []string) {
	for _, verb := range h.verbs {
		for _, path := range h.paths {
			routes = append(routes, verb+" "+path)
		}
	}
	return routes
}

// handlersOf returns none for a controller whose own mapping is in an annotation of somebody's own.
func (m *model) handlersOf(class *Class) (handlers []handler) {
	if !m.expand(class.Annotations).Has(spring + "stereotype/Controller") {
		return nil
	}
	var outer classfile.Applied
	for _, super := range slices.Backward(m.searchOrder(class, nil)) {
		if written, has := super.Annotations.Find(mapping); has {
			outer = written
		} else if m.expand(super.Annotations).Has(mapping, spring+"web/service/annotation/HttpExchange") {
			return nil
		}
	}
	for _, at := range m.membersOf(class) {
		if inner, maps := at.member.Annotations.Find(mappings...); maps {
			handlers = append(handlers, newHandler(at, outer, inner))
		}
	}
	return handlers
}

// searchOrder appends a class and its supertypes as Spring searches them for an annotation: interfaces before the superclass.
func (m *model) searchOrder(class *Class, found []*Class) []*Class {
	if class == nil || len(found) >= maxSupertypes || slices.Contains(found, class) {
		return found
	}
	found = append(found, class)
	for _, interfaces := range []bool{true, false} {
		for _, name := range class.Supertypes {
			if super := m.find(name); super != nil && super.Any(classfile.Interface) == interfaces {
				found = m.searchOrder(super, found)
			}
		}
	}
	return found
}

func newHandler(at place, outer, inner classfile.Applied) handler {
	h := handler{place: at, verbs: slices.Concat(outer.Of("method"), inner.Of("method"))}
	if inner.Type != mapping {
		h.verbs = append(h.verbs, strings.ToUpper(strings.TrimSuffix(simpleName(inner.Type), "Mapping")))
	}
	if len(h.verbs) == 0 {
		h.verbs = []string{"ANY"}
	}
	h.verbs = slices.Compact(slices.Sorted(slices.Values(h.verbs)))
	for _, prefix := range pathsOf(outer) {
		for _, path := range pathsOf(inner) {
			if path != "" {
				path = strings.TrimSuffix(prefix, "/") + path
			}
			h.paths = append(h.paths, cmp.Or(path, prefix, "/"))
		}
	}
	h.paths = slices.Compact(slices.Sorted(slices.Values(h.paths)))
	for _, element := range []string{"params", "headers", "consumes", "produces", "version"} {
		h.narrowing += fmt.Sprint(outer.Of(element), inner.Of(element))
	}
	return h
}

func pathsOf(annotation classfile.Applied) (paths []string) {
	const most = 64 // so that a crafted class cannot multiply them
	for _, path := range annotation.Of("value", "path") {
		if path != "" {
			path = "/" + strings.TrimPrefix(path, "/")
		}
		paths = append(paths, path)
	}
	if len(paths) == 0 {
		return []string{""}
	}
	return paths[:min(len(paths), most)]
}

var variable = lazy.Regexp(`([^$]\{\*?)([^{}:]+)`)

func (m *model) dispatches() bool {
	return m.HasClass(spring+"web/servlet/DispatcherServlet") || m.HasClass(spring+"web/reactive/DispatcherHandler")
}

func (m *model) checkRoutes() {
	dispatches := m.dispatches()
	first := map[string]handler{}
	for _, b := range m.judged() {
		if b.member != nil {
			continue
		}
		for _, h := range m.handlersOf(b.class) {
			if !dispatches {
				m.fail(codes.IgnoredAnnotation, place{class: b.class}, mapping, "", "has routes, which nothing serves").Hint = "put spring-webmvc or spring-webflux into the platform"
				break
			}
			m.checkParameters(b.class, h)
			for _, route := range h.routes() {
				key := variable().ReplaceAllString(route, "$1") + h.narrowing
				if other, taken := first[key]; taken {
					m.fail(codes.DuplicateRoute, h.place, key, m.doubtBy(MapsRoutes, "changes mappings in code"), "maps %s, as %s does", route, other.place).Rival = other.class.Name
				} else {
					first[key] = h
				}
			}
		}
	}
}

var (
	namedValues = []string{bind + "RequestParam", bind + "PathVariable", bind + "RequestHeader", bind + "CookieValue", bind + "RequestAttribute", bind + "SessionAttribute"}
	// plainValue matches what Spring takes for a request parameter with no annotation.
	plainValue = lazy.Regexp(`^\[?([A-Z]|Ljava/(lang/(String|Integer|Long|Boolean|Double)|math/BigDecimal);)$`)
)

func (m *model) checkParameters(controller *Class, h handler) {
	for i, parameter := range h.member.Parameters {
		annotation, annotated := parameter.Annotations.Find(namedValues...)
		plain := len(parameter.Annotations) == 0 && plainValue().MatchString(parameter.Descriptor) && len(m.ancestry(h.class.Name)) <= 2
		if (!annotated && !plain) || strings.HasSuffix(parameter.Type(), "Map") || strings.HasSuffix(parameter.Type(), "/HttpHeaders") {
			continue
		}
		written := cmp.Or(annotation.Of("value", "name")...)
		if written == "" && h.member.Any(classfile.Abstract) && m.mayNameParameters(controller) {
			continue // the name is that in the method's implementation
		}
		name := cmp.Or(written, m.parameterName(parameter))
		if name == "" && !h.class.isKotlin() {
			m.fail(codes.UnnamedParameter, h.place, h.member.Name, "", "takes its parameter %d from the request, and the class does not say by which name", i+1)
		}
		required := annotation.Type == bind+"PathVariable" && annotation.Of("required") == nil && parameter.Type() != "java/util/Optional"
		if required && name != "" && !h.mayHaveVariable(name) {
			m.fail(codes.MissingPathVariable, h.place, h.member.Name+" "+name, m.doubtBy(MapsRoutes, "changes mappings in code"),
				"takes the path variable %s, which %s does not have", name, strings.Join(h.paths, ", "))
		}
	}
}

func (m *model) mayNameParameters(class *Class) bool {
	return m.readsDebugNames() || slices.ContainsFunc(m.searchOrder(class, nil), func(super *Class) bool { return super.NamesParameters || super.isKotlin() })
}

func (h handler) mayHaveVariable(name string) bool {
	paths := strings.Join(h.paths, " ")
	return strings.Contains(paths+name, "${") || strings.Contains(paths, "#{") || slices.ContainsFunc([]string{"{" + name + "}", "{" + name + ":", "{*" + name + "}"},
		func(written string) bool { return strings.Contains(paths, written) })
}
