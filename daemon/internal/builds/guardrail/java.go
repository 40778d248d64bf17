package guardrail

import (
	"slices"
	"strconv"
	"strings"

	"oodrel/internal/digest"
)

const maxSymbolBytes = 1000

// outline finds the classes and members of Java source. It knows declarations, and takes bodies as they are.
type outline struct {
	tokens []string
	last   []int
	pkg    string
	found  units
	err    error
}

func readJava(data []byte) (units, error) {
	o := &outline{found: units{}}
	o.tokens, o.err = javaTokens(string(data))
	if o.err == nil {
		o.last, o.err = pairBrackets(o.tokens)
	}
	if o.err == nil {
		o.declarations("", 0, len(o.tokens))
	}
	if o.err != nil {
		return nil, o.err
	}
	return o.found, nil
}

func (o *outline) token(i int) string {
	if i < 0 || i >= len(o.tokens) {
		return ""
	}
	return o.tokens[i]
}

func (o *outline) text(from, to int) string { return strings.Join(o.tokens[from:max(from, to)], " ") }

// find returns the first of the tokens that is in no bracket, or else the end.
func (o *outline) find(from, to int, wanted ...string) int {
	for from < to && !slices.Contains(wanted, o.tokens[from]) {
		from = o.last[from] + 1
	}
	return min(from, to)
}

// afterAnnotation passes over `@a.b.Name(…)`.
func (o *outline) afterAnnotation(i int) int {
	for i += 2; o.token(i) == "."; i += 2 {
	}
	if o.token(i) == "(" {
		return o.last[i] + 1
	}
	return i
}

func (o *outline) member(owner, name, parameters string, from, to int) {
	symbol := owner + "#" + name
	o.found.put(symbol+parameters, Subject{Package: o.pkg, Symbol: symbol, Part: true}, o.text(from, to))
}

func (o *outline) declarations(owner string, from, to int) {
	for from < to && o.err == nil {
		from = o.declaration(owner, from, to)
	}
}

// declaration reads one, and returns where the next begins.
func (o *outline) declaration(owner string, start, to int) int {
	for i := start; i < to; {
		switch token := o.tokens[i]; {
		case token == "@" && o.token(i+1) != "interface":
			i = o.afterAnnotation(i)
		case owner == "" && (token == "package" || token == "import"):
			end := o.find(i, to, ";")
			if token == "package" {
				o.pkg = strings.Join(o.tokens[i+1:end], "")
			}
			return end + 1
		case token == "class" || token == "interface" || token == "enum" || (token == "record" && slices.Contains([]string{"(", "<"}, o.token(i+2))):
			return o.class(owner, start, i, to)
		case token == ";" || token == "=":
			end := o.find(i, to, ";")
			o.fields(owner, start, end)
			return end + 1
		case token == "(" || token == "{":
			return o.method(owner, start, i, to)
		default:
			i = o.last[i] + 1
		}
	}
	o.fields(owner, start, to)
	return to
}

func (o *outline) class(owner string, start, keyword, to int) int {
	symbol := strings.TrimPrefix(o.pkg+"."+o.token(keyword+1), ".")
	if owner != "" {
		symbol = owner + "." + o.token(keyword+1)
	}
	body := o.find(keyword, to, "{")
	if len(symbol) > maxSymbolBytes {
		o.err = errTooLarge
	}
	// A sealed class that gains a subclass stays what it was.
	o.found.put(symbol, Subject{Package: o.pkg, Symbol: symbol, Part: owner != ""}, o.text(start, o.find(keyword, body, "permits")))
	if body == to {
		return to
	}
	from, end := body+1, o.last[body]
	if o.tokens[keyword] == "enum" {
		from = o.constants(symbol, from, o.find(from, end, ";")) + 1
	}
	o.declarations(symbol, from, end)
	return end + 1
}

func (o *outline) constants(owner string, from, to int) int {
	for ordinal := 0; from < to; ordinal++ {
		name, end := from, o.find(from, to, ",")
		for name < end && o.tokens[name] == "@" {
			name = o.afterAnnotation(name)
		}
		o.member(owner, o.token(name), "", from, end)
		// Databases hold ordinals, so a constant is added only at the end.
		id := owner + "#" + o.token(name)
		o.found.put(id, o.found[id].Subject, strconv.Itoa(ordinal))
		from = end + 1
	}
	return to
}

// fields takes `int a = 1, b;` as one text under each name.
func (o *outline) fields(owner string, from, to int) {
	generics, inValue, names := 0, false, 0
	for i := from; i < to && names < 64; i = o.last[i] + 1 {
		switch token, next := o.tokens[i], o.token(i+1); {
		case token == "=":
			inValue = true
		case token == "<" && !inValue:
			generics++
		case token == ">" && !inValue:
			generics--
		case generics == 0 && isWordByte(token[0]) && (!inValue || o.token(i-1) == ",") &&
			(next == "=" || next == "," || i+1 == to || (next == "[" && slices.Contains([]string{"=", ",", ";"}, o.token(i+3)))):
			names++
			o.member(owner, token, "", from, to)
		}
	}
}

// method also reads a constructor or an initialiser. Its parameters or its body open at the token given.
func (o *outline) method(owner string, start, opening, to int) int {
	name, parameters, end := o.token(opening-1), "", o.find(opening, to, "{", ";", "default")
	if o.token(end) == "default" {
		end = o.find(end, to, ";")
	}
	if o.tokens[opening] == "(" {
		parameters = "(" + o.parameterTypes(opening+1, o.last[opening]) + ")"
	}
	switch {
	case name == "static":
		name = "<clinit>"
	case opening == start || strings.HasSuffix("."+owner, "."+name):
		name = "<init>"
	}
	if end < to {
		end = o.last[end] + 1
	}
	if name == "<clinit>" || opening == start { // there can be many such blocks
		parameters = " " + digest.Bytes([]byte(o.text(start, end)))[:16]
	}
	o.member(owner, name, parameters, start, end)
	return end
}

// parameterTypes leaves out names, annotations and type arguments, which make no other method.
func (o *outline) parameterTypes(from, to int) string {
	var types strings.Builder
	for i, generics := from, 0; i < to; i++ {
		switch token := o.tokens[i]; {
		case token == "@":
			i = o.afterAnnotation(i) - 1
		case token == "<":
			generics++
		case token == ">":
			generics--
		case generics == 0 && token != "final" && i+1 < to && o.tokens[i+1] != ",":
			types.WriteString(token)
		}
	}
	return types.String()
}
