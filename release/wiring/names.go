package wiring

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"oodrel/loader/classfile"
)

var namers = []string{"jakarta/inject/Named", "javax/inject/Named"}

// nameOf returns the name that a scan gives to a component, or else the one that an import gives.
func (m *model) nameOf(class *Class, scanned bool) string {
	for _, annotation := range class.Annotations {
		if given := m.nameIn(annotation); given != "" {
			return given
		}
	}
	if !scanned {
		return strings.ReplaceAll(class.Name, "/", ".")
	}
	return decapitalized(classfile.JavaName(class.Name[strings.LastIndexByte(class.Name, '/')+1:]))
}

// nameIn returns "" unless the annotation gives its class a bean name.
func (m *model) nameIn(annotation classfile.Applied) string {
	if !slices.Contains(namers, annotation.Type) && !m.isStereotype(annotation.Type) {
		return ""
	}
	elements := []string{"value"}
	if definition := m.find(annotation.Type); definition != nil {
		for _, element := range definition.Members {
			alias, _ := element.Annotations.Find(spring + "core/annotation/AliasFor")
			if slices.Contains(alias.Of("value", "attribute"), "value") || slices.Contains(alias.Of("annotation"), component) {
				elements = slices.Insert(elements, 0, element.Name)
			}
		}
	}
	texts := slices.DeleteFunc(elements, func(element string) bool { return !slices.Contains(annotation.Texts, element) })
	return cmp.Or(annotation.Of(texts...)...)
}

func (m *model) isStereotype(annotation string) bool {
	return m.expand(classfile.Annotations{{Type: annotation}}).Has(component)
}

// decapitalized leaves URLParser as it is, as Java's Introspector does.
func decapitalized(name string) string {
	runes := []rune(name)
	if len(runes) == 0 || (len(runes) > 1 && unicode.IsUpper(runes[1])) {
		return name
	}
	return string(unicode.ToLower(runes[0])) + string(runes[1:])
}
