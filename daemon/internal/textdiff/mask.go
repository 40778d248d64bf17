package textdiff

import (
	"fmt"
	"strings"

	"oodrel/internal/lazy"
	"oodrel/sandbox/toolchain"
)

var settingsNames = []string{"*.properties", "*.yml", "*.yaml", "*.json", "*.xml", "*.toml", "*.ini", "*.conf", "*.config", "*.cfg", "*.cnf"}

// Each of these has a name as its first group, and a value as its second.
var (
	settingLine  = lazy.Regexp(`^[\s\x{FEFF}#!;-]*["']?([^\s:="'<{]+)["']?\s*[:=]\s*(.*?)\s*$`)
	propertyLine = lazy.Regexp(`^[\s\x{FEFF}]*([^\s:=#!]+)\s+([^\s:=].*?)\s*$`)
	wholeLine    = lazy.Regexp(`^\s*()(.*?)\s*$`)
	xmlElement   = lazy.Regexp(`<([\w.:-]+)(?:\s[^<>]*)?>\s*(<!\[CDATA\[(?s:.*?)\]\]>|[^<\s][^<]*)`)
	// As <property name="password" value="x"/>, or the name and value of a variable in YAML.
	namedValue = lazy.Regexp(`\b(?:name|key)\s*[=:>]\s*["']?([\w.-]+)["']?(?:\s+value\s*[=:]\s*|>\s*<value>|>|</name>\s*<value>)("[^"]*"|[^<\s][^<\r\n]*)`)
	urlUser    = lazy.Regexp(`(://)(?:[^/\s:@]*:)?([^/\s]+)@`)
	oracleUser = lazy.Regexp(`(jdbc:oracle:\w+:)[^/\s@]+/([^\s@]+)@`)
	bearer     = lazy.Regexp(`\b(Bearer) +([\w.~+/=-]{6,})`)
	yamlAlias  = lazy.Regexp(`([^\s:"']+)["']?:[ \t]+\*([\w.-]+)`)
	yamlAnchor = lazy.Regexp(`[:-][ \t]+&([\w.-]+)[ \t]+([^\r\n]+)`)
	// Only a literal is masked in a script, since its approver answers for whatever runs.
	scriptValue = lazy.Regexp(`(?m)(\w+)=("[^"$\x60\n]*"|'[^'\n]*'|[^\s"'$\x60;&|()<>]+)(?:[\s;]|$)`)
)

var (
	inlineName  = lazy.Regexp(`([\w.-]+)["']?[ \t]*[:=][ \t]*`)
	inlineValue = lazy.Regexp(`^(?:"(?:[^"\\\n]|\\.)*"|'[^'\n]*'|\$\{[^}\n]*\}|\[[^\]]*\]|\{[^\s"'{}](?:[^}\n]|\}\})*\}[^\s"'&;,<{}]*|[^\s"'&;,<{}]+)`)
	// All below such a name is a credential. Below auth or login, most is not.
	credentialGroup = lazy.Regexp(`(?i)(secret|password|passphrase|passwd|pwd|credential|token|key|密码|口令|密钥)s?($|[.\[])`)
	harmless        = lazy.Regexp(`^["']?(|true|false|[|>][+-]?|[{\[]|\$\{[\w.-]+\}|\[masked-\d+\])["']?,?$`)
)

var (
	sqlPassword = lazy.Regexp(`(?i)\b(identified\s+(?:with\s+\w+\s+)?by|password\s*=?)\s*('(?:[^']|'')*'|"[^"]*")`)
	comment     = lazy.Regexp(`(?m)(^[ \t]*[#!;]|[ \t]#|<!--)[ \t]*([^\r\n]+)`)
	longWord    = lazy.Regexp(`[A-Za-z0-9+_=-]{16,}`)
	mixed       = lazy.Regexp(`\d[A-Za-z]+\d|[A-Za-z]\d+[A-Za-z].*\d`)
)

func isCredential(name string) bool {
	return toolchain.IsCredentialName(name[strings.LastIndex(name, ".")+1:]) || credentialGroup().MatchString(name)
}

// masks numbers the credentials on both sides of one change. A changed one thus still changes its line, and there is no digest to guess from.
type masks map[string]int

// hide replaces text[from:to].
func (m masks) hide(text string, from, to int) string {
	return text[:from] + m.of(text[from:to]) + text[to:]
}

func (m masks) of(value string) string {
	if harmless().MatchString(value) {
		return value
	}
	if m[value] == 0 {
		m[value] = len(m) + 1
	}
	return fmt.Sprintf("[masked-%d]", m[value])
}

// apply masks the credentials in a file other than code. It goes by patterns, since the file need not be valid, and its layout must stay.
func (m masks) apply(name, text string) string {
	switch {
	case named(name, codeNames):
		return text
	case named(name, []string{"*.sql"}):
		text = m.inMatches(text, sqlPassword().FindAllStringSubmatchIndex(text, -1), always)
	case named(name, []string{"*.sh", "*.bash", "*.bat", "*.cmd"}):
		text = m.inMatches(text, scriptValue().FindAllStringSubmatchIndex(text, -1), isCredential)
	case named(name, settingsNames):
		return m.inSettings(name, text)
	}
	return m.inURLs(text)
}

func (m masks) inURLs(text string) string {
	text = m.inMatches(text, bearer().FindAllStringSubmatchIndex(text, -1), always)
	text = m.inMatches(text, oracleUser().FindAllStringSubmatchIndex(text, -1), always)
	return m.inMatches(text, urlUser().FindAllStringSubmatchIndex(text, -1), always)
}

func (m masks) inSettings(name, text string) string {
	text = m.inMatches(text, namedValue().FindAllStringSubmatchIndex(text, -1), isCredential)
	isXML := named(name, []string{"*.xml"})
	if isXML {
		text = m.inMatches(text, xmlElement().FindAllStringSubmatchIndex(text, -1), isCredential)
	} else {
		text = m.inAnchors(text)
		text = m.inLines(text, named(name, []string{"*.properties"}))
	}
	text = m.inURLs(text)
	return m.inMatches(text, inlineSettings(text), func(name string) bool { return isCredential(name) && (!isXML || name != "key") })
}

// inAnchors masks a value of YAML where it is written, if it is used as a credential elsewhere.
func (m masks) inAnchors(text string) string {
	used := map[string]bool{}
	for _, alias := range yamlAlias().FindAllStringSubmatch(text, -1) {
		used[alias[2]] = used[alias[2]] || isCredential(alias[1])
	}
	return m.inMatches(text, yamlAnchor().FindAllStringSubmatchIndex(text, -1), func(anchor string) bool { return used[anchor] })
}

// applyStrictly is for a host's own configuration, which is where secrets belong. It also masks comments, and what looks like a key under any name.
func (m masks) applyStrictly(name, text string) string {
	text = m.apply(name, text)
	text = m.inMatches(text, comment().FindAllStringSubmatchIndex(text, -1), always)
	return longWord().ReplaceAllStringFunc(text, func(word string) string {
		setting, value, isSetting := strings.Cut(word, "=")
		switch {
		case !mixed().MatchString(word):
			return word
		case isSetting && !mixed().MatchString(setting) && strings.Trim(value, "=") != "":
			return setting + "=" + m.of(value)
		}
		return m.of(word)
	})
}

func always(string) bool { return true }

func (m masks) inMatches(text string, matches [][]int, secret func(name string) bool) string {
	var out strings.Builder
	done := 0
	for _, at := range matches {
		if at[4] >= done && secret(text[at[2]:at[3]]) {
			out.WriteString(text[done:at[4]] + m.of(text[at[4]:at[5]]))
			done = at[5]
		}
	}
	return out.String() + text[done:]
}

// inlineSettings also finds those within another's value, as a URL's parameters are.
func inlineSettings(text string) (matches [][]int) {
	const longest = 16 << 10
	for _, at := range inlineName().FindAllStringSubmatchIndex(text, -1) {
		if isCredential(text[at[2]:at[3]]) {
			value := inlineValue().FindString(text[at[1]:min(len(text), at[1]+longest)])
			matches = append(matches, append(at, at[1], at[1]+len(value)))
		}
	}
	return matches
}

// inLines follows a value over lines that are continued with a backslash, or indented below its name.
func (m masks) inLines(text string, properties bool) string {
	var out strings.Builder
	below, group, wholeGroup, continued := -1, false, false, false
	for line := range strings.Lines(text) {
		content := strings.TrimSpace(line)
		indent := len(line) - len(strings.TrimLeft(line, " \t"))
		inside := below >= 0 && (indent > below || content == "" || (indent == below && group && strings.HasPrefix(content, "- ")))
		at := settingLine().FindStringSubmatchIndex(line)
		if at == nil && properties {
			at = propertyLine().FindStringSubmatchIndex(line)
		}
		secret := at != nil && isCredential(line[at[2]:at[3]])
		switch {
		case continued, inside && (!group || at == nil):
			at, secret = wholeLine().FindStringSubmatchIndex(line), true
		case inside && wholeGroup:
			secret = true
		case secret && !properties:
			group = at[4] == at[5] || line[at[4]:at[5]] == "{"
			below = at[2] - strings.Count(line[:at[2]], `"`)
			wholeGroup = credentialGroup().MatchString(line[at[2]:at[3]])
		default:
			below = -1
		}
		continued = secret && strings.HasSuffix(content, `\`)
		if secret {
			line = m.hide(line, at[4], at[5])
		}
		out.WriteString(line)
	}
	return out.String()
}
