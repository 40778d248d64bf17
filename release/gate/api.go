package gate

import (
	"slices"
	"strings"

	"oodrel/loader/classfile"
)

// apiBreak is one way in which a class no longer serves the code that was built against it.
type apiBreak struct {
	*kind
	// member is "" for the class itself.
	member, what string
}

func exported(access classfile.Access) bool {
	return access.Any(classfile.Public|classfile.Protected) && !access.Any(classfile.Synthetic)
}

// extensible reports whether code in another jar could be a subtype.
func extensible(c *class) bool {
	hasConstructor := slices.ContainsFunc(c.Methods, func(m classfile.Member) bool { return m.Name == "<init>" && exported(m.Access) })
	return !c.Any(classfile.Final|classfile.Enum) && c.Permitted == nil && (c.Any(classfile.Interface) || hasConstructor)
}

// surface lists the members that other jars can use through a class, except those that an exported supertype answers for.
func surface(a *ancestry) (members []classfile.Member) {
	self := a.classes[0]
	for _, owner := range a.all() {
		if owner != self && exported(owner.Access) {
			continue
		}
		for _, member := range slices.Concat(owner.Fields, owner.Methods) {
			if !exported(member.Access) || (member.Any(classfile.Protected) && !extensible(self)) {
				continue
			}
			// A public class has bridges to what it inherits from one that is not.
			if resolved := a.resolve(member.Name, member.Descriptor); resolved.Member != nil &&
				(resolved.owner == owner || (resolved.Any(classfile.Synthetic) && !narrowed(resolved))) {
				members = append(members, member)
			}
		}
	}
	return members
}

// narrowed reports a bridge to an override with a narrower result, which is what compilers call.
func narrowed(bridge found) bool {
	parameters, _, _ := strings.Cut(bridge.Descriptor, ")")
	return slices.ContainsFunc(bridge.owner.Methods, func(m classfile.Member) bool {
		return m.Name == bridge.Name && !m.Any(classfile.Synthetic) && strings.HasPrefix(m.Descriptor, parameters+")")
	})
}

// unanswered lists what a class inherits from an exported supertype that cannot answer for it: the
// member is now overridden or hidden on the way, or the supertype can be extended only through this class.
func unanswered(before, after *ancestry) (members []classfile.Member) {
	self := before.classes[0]
	for _, owner := range filter(before.all()[1:], func(c *class) bool { return exported(c.Access) }) {
		for _, member := range slices.Concat(owner.Fields, owner.Methods) {
			if !exported(member.Access) || (member.Any(classfile.Protected) && !extensible(self)) || before.resolve(member.Name, member.Descriptor).owner != owner {
				continue
			}
			now := after.resolve(member.Name, member.Descriptor)
			closed := extensible(self) && !extensible(owner) && (now.Member != nil || member.Any(classfile.Protected))
			if closed || (now.Member != nil && now.owner.Name != owner.Name) {
				members = append(members, member)
			}
		}
	}
	return members
}

// breaks compares an exported class of one class path with what has its name on another (JLS chapter 13).
func breaks(from, to *classPath, name string) []apiBreak {
	before, after := from.ancestryOf(name), to.ancestryOf(name)
	if len(before.classes) == 0 || !exported(before.classes[0].Access) {
		return nil
	}
	if len(after.classes) == 0 {
		return []apiBreak{{apiRemoved, "", "is removed"}}
	}
	old, now := before.classes[0], after.classes[0]
	gained := func(flag classfile.Access) bool { return now.Any(flag) && !old.Any(flag) }
	whole := func(what string) []apiBreak { return []apiBreak{{apiChanged, "", what}} }
	var all []apiBreak
	switch {
	case !exported(now.Access):
		return whole("is no longer public")
	case gained(classfile.Interface):
		return whole("has become an interface")
	case old.Any(classfile.Interface) && !now.Any(classfile.Interface):
		return whole("has become a class")
	case extensible(old) && gained(classfile.Final):
		all = whole("has become final")
	case extensible(old) && now.Permitted != nil:
		all = whole("has become sealed")
	case gained(classfile.Abstract) && slices.ContainsFunc(old.Methods, func(m classfile.Member) bool { return m.Name == "<init>" && m.Any(classfile.Public) }):
		all = whole("has become abstract")
	}
	for _, super := range before.all()[1:] {
		if exported(super.Access) && !after.has(super.Name) && !after.partial {
			all = append(all, apiBreak{apiChanged, "", "is no longer a subtype of " + classfile.JavaName(super.Name)})
		}
	}
	for _, member := range append(surface(before), unanswered(before, after)...) {
		if k, what := memberBreak(old, member, after); k != nil {
			all = append(all, apiBreak{k, member.Java(name), what})
		}
	}
	if extensible(old) && !before.partial && !after.partial {
		all = append(all, newDuties(from, to, before, after)...)
	}
	return all
}

func memberBreak(old *class, member classfile.Member, after *ancestry) (k *kind, what string) {
	now := after.resolve(member.Name, member.Descriptor)
	gained := func(flag classfile.Access) bool { return now.Any(flag) && !member.Any(flag) }
	switch {
	case now.Member == nil && after.partial:
	case now.Member == nil:
		return apiRemoved, "is removed" + namesake(after, member, old.Name)
	case !now.Any(classfile.Public) && (member.Any(classfile.Public) || !now.Any(classfile.Protected)):
		// Only a subclass calls the constructor of an abstract class.
		if member.Name != "<init>" || !old.Any(classfile.Abstract) || !now.Any(classfile.Protected) {
			return apiChanged, "has become " + visibility(now.Access)
		}
	case gained(classfile.Static):
		return apiChanged, "has become static"
	case member.Any(classfile.Static) && !now.Any(classfile.Static):
		return apiChanged, "is no longer static"
	case gained(classfile.Final) && (!member.IsMethod() || (extensible(old) && overridable(member))):
		return apiChanged, "has become final"
	}
	return nil, ""
}

// newDuties lists the methods that a subtype must now implement, and need not before.
func newDuties(from, to *classPath, before, after *ancestry) (all []apiBreak) {
	had, _ := from.unimplemented(before)
	has, _ := to.unimplemented(after)
	for _, method := range has {
		same := func(old found) bool {
			return old.Name == method.Name && old.Descriptor == method.Descriptor && !old.HasDefault
		}
		if !method.HasDefault && !slices.ContainsFunc(had, same) {
			all = append(all, apiBreak{abstractAdded, method.Java(method.owner.Name),
				"is abstract, and what implements " + classfile.JavaName(before.classes[0].Name) + " so far has no code for it"})
		}
	}
	return all
}
