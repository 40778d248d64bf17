package gate

import (
	"slices"

	"oodrel/loader/classfile"
)

func (l *linker) checkUse() {
	use := l.use
	switch use.Kind {
	case classfile.Signature:
		l.load(use.Class)
		return
	case classfile.Pass:
		l.checkPass()
		return
	}
	a := l.reach(use.Class)
	if a == nil {
		return
	}
	switch target, written := a.classes[0], classfile.JavaName(use.Class); {
	case use.Kind == classfile.Type:
	case use.Kind == classfile.Catch:
		l.verb = "catches"
		if !a.partial && !a.has("java/lang/Throwable") {
			l.fail(wrongKind, written, "which is no Throwable")
		}
	case (use.Kind == classfile.New || use.Kind == classfile.Construct) && target.Any(classfile.Abstract|classfile.Interface):
		l.verb = "instantiates"
		l.fail(wrongKind, written, "which is abstract")
	case use.Kind == classfile.New:
	case use.Kind == classfile.Lambda:
		l.checkLambda(a)
	case use.Kind >= classfile.InvokeVirtual && use.OnInterface && !target.Any(classfile.Interface):
		l.fail(wrongKind, written, "which is a class, as an interface")
	case use.Kind >= classfile.InvokeVirtual && !use.OnInterface && target.Any(classfile.Interface):
		l.fail(wrongKind, written, "which is an interface, as a class")
	default:
		l.checkMember(a)
	}
}

// checkPass does as the verifier, which lets any object pass for an interface, and which refuses
// the whole class whatever its code catches.
func (l *linker) checkPass() {
	given := l.ancestryOf(l.use.Class)
	if given.partial || given.has(l.use.Name) {
		return
	}
	if wanted, _ := l.find(l.use.Name); wanted != nil && wanted.err == nil && !wanted.Any(classfile.Interface) {
		l.verb = "passes"
		l.fail(wrongKind, classfile.JavaName(l.use.Class)+" as "+classfile.JavaName(l.use.Name), "which is not one of its supertypes")
	}
}

func (l *linker) checkLambda(a *ancestry) {
	l.verb = "has a lambda for"
	switch target, written := a.classes[0], classfile.JavaName(l.use.Class); {
	case !target.Any(classfile.Interface):
		l.fail(wrongKind, written, "which is a class")
	case target.Permitted != nil:
		l.fail(wrongKind, written, "which is sealed")
	case !a.partial:
		l.verb = "has a lambda that does not implement"
		abstract, _ := l.unimplemented(a)
		for _, method := range abstract {
			if method.Name != l.use.Name || !slices.Contains(l.use.Implements, method.Descriptor) {
				l.fail(unimplemented, method.Java(method.owner.Name), "which is abstract")
			}
		}
	}
}

func (l *linker) checkMember(a *ancestry) {
	use := l.use
	wanted := classfile.Member{Name: use.Name, Descriptor: use.Descriptor}
	member := a.resolve(use.Name, use.Descriptor)
	fail := func(k *kind, which string, args ...any) { l.fail(k, wanted.Java(use.Class), which, args...) }
	wantsStatic := use.Kind == classfile.GetStatic || use.Kind == classfile.PutStatic || use.Kind == classfile.InvokeStatic
	writes := use.Kind == classfile.PutStatic || use.Kind == classfile.PutField
	if wanted.IsMethod() {
		l.verb = "calls"
	} else if writes {
		l.verb = "sets"
	}
	switch {
	case a.partial && (member.Member == nil || (wanted.IsMethod() && member.owner.Any(classfile.Interface) && member.owner != a.classes[0])):
		// A superclass that cannot be known may have it.
	case member.Member == nil && wanted.IsMethod():
		fail(missingMethod, "which is missing%s", namesake(a, wanted, use.Class))
	case member.Member == nil:
		fail(missingField, "which is missing%s", namesake(a, wanted, use.Class))
	case wantsStatic && !member.Any(classfile.Static):
		fail(wrongKind, "which is not static")
	case !wantsStatic && member.Any(classfile.Static):
		fail(wrongKind, "which is static")
	case !l.mayAccess(member):
		fail(inaccessible, "which is %s", visibility(member.Access))
	case writes && member.Any(classfile.Final) && member.owner.Name != l.from.Name:
		fail(inaccessible, "which is final")
	case use.In.Any(classfile.Synthetic) && l.from.Any(classfile.Abstract):
		// An abstract class may have a bridge to an abstract method, as in Guava; its subclasses have their own.
	case use.Kind == classfile.InvokeSpecial && member.Any(classfile.Abstract):
		fail(unimplemented, "which is abstract")
	}
}

func (l *linker) mayAccess(member found) bool {
	switch {
	case member.Any(classfile.Public), member.owner.Name == l.from.Name:
		return true
	case member.Any(classfile.Private):
		return member.owner.NestHost == l.from.NestHost
	case l.samePackage(member.owner):
		return true
	case !member.Any(classfile.Protected):
		return false
	case member.Name == "<init>":
		return l.use.Kind != classfile.Construct && member.owner.Name == l.from.Super
	}
	own := l.ancestryOf(l.from.Name)
	// The class that an instance member is named through must be kin too (JVMS 5.4.4).
	kin := member.Any(classfile.Static) || own.has(l.use.Class) || l.ancestryOf(l.use.Class).has(l.from.Name)
	return own.partial || (own.has(member.owner.Name) && kin)
}

func visibility(access classfile.Access) string {
	switch {
	case access.Any(classfile.Public):
		return "public"
	case access.Any(classfile.Protected):
		return "protected"
	case access.Any(classfile.Private):
		return "private"
	}
	return "package-private"
}

// namesake points to a member that has the wanted name and other types.
func namesake(a *ancestry, wanted classfile.Member, through string) string {
	for i, owner := range a.all() {
		for _, member := range slices.Concat(owner.Fields, owner.Methods) {
			if member.Name != wanted.Name || member.IsMethod() != wanted.IsMethod() || member.Any(classfile.Synthetic) || (i > 0 && member.Name == "<init>") {
				continue
			}
			if member.Descriptor != wanted.Descriptor && member.Java(through) == wanted.Java(through) { // such as javax for jakarta
				return " as " + wanted.JavaInFull(through) + "; there is " + member.JavaInFull(owner.Name)
			}
			return "; there is " + member.Java(owner.Name)
		}
	}
	return ""
}
