package gate

import (
	"slices"
	"strings"

	"oodrel/loader/classfile"
)

// maxSupertypes is far beyond any real hierarchy, and keeps a crafted one from taking quadratic time.
const maxSupertypes = 256

// ancestry is a class with all of its supertypes. Members are resolved in it as JVMS 5.4.3 says.
type ancestry struct {
	// classes is the chain of superclasses, starting with the class itself.
	classes, interfaces []*class
	// lost names a type that cannot be loaded, and lostTo is that type if it is there but unusable.
	lost   string
	lostTo *class
	// partial is set if a supertype cannot be known, so that a member which is not found may exist.
	partial bool
}

// found is a member with the class that declares it.
type found struct {
	*classfile.Member
	owner *class
}

func (c *classPath) ancestryOf(name string) *ancestry {
	if known := c.ancestries[name]; known != nil {
		return known
	}
	if c.ancestries == nil || len(c.ancestries) > maxShapes {
		c.ancestries = map[string]*ancestry{}
	}
	a := &ancestry{}
	c.ancestries[name] = a
	a.climb(c, name, true)
	return a
}

func (a *ancestry) climb(c *classPath, name string, isSuperclass bool) {
	if a.has(name) {
		return
	}
	next, decided := c.find(name)
	switch {
	case !decided || len(a.classes)+len(a.interfaces) > maxSupertypes:
		a.partial = true
	case next == nil || next.err != nil:
		a.partial = true
		if a.lost == "" {
			a.lost, a.lostTo = name, next
		}
	default:
		a.add(c, next, isSuperclass)
	}
}

func (a *ancestry) add(c *classPath, next *class, isSuperclass bool) {
	if isSuperclass {
		a.classes = append(a.classes, next)
	} else {
		a.interfaces = append(a.interfaces, next)
	}
	if isSuperclass && next.Super != "" {
		a.climb(c, next.Super, true)
	}
	for _, name := range next.Interfaces {
		a.climb(c, name, false)
	}
}

func (a *ancestry) has(name string) bool {
	is := func(c *class) bool { return c.Name == name }
	return slices.ContainsFunc(a.classes, is) || slices.ContainsFunc(a.interfaces, is)
}

func (a *ancestry) all() []*class { return slices.Concat(a.classes, a.interfaces) }

// resolve returns no member if there is none.
func (a *ancestry) resolve(name, descriptor string) found {
	wanted := classfile.Member{Name: name, Descriptor: descriptor}
	for i, owner := range a.classes {
		member := owner.Declared(name, descriptor)
		if member == nil && wanted.IsMethod() {
			member = polymorphic(owner, name)
		}
		// An interface has only the public methods of Object, and no constructor is inherited.
		hidden := member != nil && i > 0 && (name == "<init>" || (a.classes[0].Any(classfile.Interface) && !member.Any(classfile.Public)))
		if member != nil && !hidden {
			return found{member, owner}
		}
		if !wanted.IsMethod() {
			if constant := a.constant(owner, name, descriptor, map[*class]bool{}); constant.Member != nil {
				return constant
			}
		}
	}
	var best found
	for _, owner := range a.interfaces {
		member := owner.Declared(name, descriptor)
		if member != nil && !member.Any(classfile.Static|classfile.Private) && (best.Member == nil || best.Any(classfile.Abstract)) {
			best = found{member, owner}
		}
	}
	return best
}

// constant looks for a field in the interfaces of a class, which come before its superclass.
func (a *ancestry) constant(of *class, name, descriptor string, seen map[*class]bool) found {
	for _, owner := range a.interfaces {
		if seen[owner] || !slices.Contains(of.Interfaces, owner.Name) {
			continue
		}
		seen[owner] = true
		if member := owner.Declared(name, descriptor); member != nil {
			return found{member, owner}
		}
		if inherited := a.constant(owner, name, descriptor, seen); inherited.Member != nil {
			return inherited
		}
	}
	return found{}
}

// polymorphic finds the methods of MethodHandle and VarHandle that take any descriptor.
func polymorphic(owner *class, name string) *classfile.Member {
	if owner.Name != "java/lang/invoke/MethodHandle" && owner.Name != "java/lang/invoke/VarHandle" {
		return nil
	}
	for i, method := range owner.Methods {
		if method.Name == name && method.Any(classfile.Native) && method.Any(classfile.Varargs) {
			return &owner.Methods[i]
		}
	}
	return nil
}

func overridable(method classfile.Member) bool {
	return !method.Any(classfile.Static|classfile.Private) && method.Name != "<init>" && method.Name != "<clinit>"
}

// unimplemented lists the methods that an instance would have no code for (JVMS 5.4.6). Those in
// conflict have two defaults, neither of which overrides the other.
func (c *classPath) unimplemented(a *ancestry) (abstract, conflict []found) {
	type signature struct{ name, descriptor string }
	settled := map[signature]bool{}
	for _, owner := range a.classes {
		for i, method := range owner.Methods {
			key := signature{method.Name, method.Descriptor}
			// Only a public method implements an interface's, and an interface's own wait for its subtypes.
			if owner.Any(classfile.Interface) || !overridable(method) || settled[key] || (owner.Name == object && !method.Any(classfile.Public)) {
				continue
			}
			// AspectJ writes an abstract pointcut as a method that nothing implements or calls.
			settled[key] = true
			if method.Any(classfile.Abstract) && !strings.HasPrefix(method.Name, "ajc$pointcut$") {
				abstract = append(abstract, found{&owner.Methods[i], owner})
			}
		}
	}
	var order []signature
	declared := map[signature][]found{}
	for _, owner := range filter(a.all(), func(c *class) bool { return c.Any(classfile.Interface) }) {
		for i, method := range owner.Methods {
			if key := (signature{method.Name, method.Descriptor}); overridable(method) && !settled[key] {
				declared[key] = append(declared[key], found{&owner.Methods[i], owner})
				if len(declared[key]) == 1 {
					order = append(order, key)
				}
			}
		}
	}
	for _, key := range order {
		specific := filter(declared[key], func(f found) bool {
			return !slices.ContainsFunc(declared[key], func(other found) bool {
				return other.owner != f.owner && c.ancestryOf(other.owner.Name).has(f.owner.Name)
			})
		})
		switch defaults := filter(specific, func(f found) bool { return !f.Any(classfile.Abstract) }); {
		case len(defaults) > 1:
			conflict = append(conflict, defaults[0])
		case len(defaults) == 0 && len(specific) > 0:
			abstract = append(abstract, specific[0])
		}
	}
	return abstract, conflict
}
