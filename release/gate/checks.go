package gate

// changeChecks compare the target with its base.
var changeChecks = []func(*review) []problem{
	(*review).newProblems, // runs classPathChecks
	(*review).domainShrinks,
	(*review).brokenKnowledge,
	(*review).bizChanges,
	(*review).migrations,
	(*review).libraries,
	func(r *review) []problem { return r.system.doubts() }, // last: the others open the JDK if they need it
}

// classPathChecks judge one class path by itself, given the jars that the change could have broken.
// They run on the base too, and what that had wrong already is excused.
var classPathChecks = []func(*review, *classPath, []*jar) []problem{
	wholePath((*classPath).twoVersions),
	func(_ *review, path *classPath, jars []*jar) []problem { return path.shadowed(jars) },
	wholePath((*classPath).unmetRequirements),
	(*review).judgeJars,
	(*review).forbiddenResources,
	(*review).judgeWiring,
	wholePath((*classPath).hiddenResources),
	wholePath((*classPath).brokenLaunch),
	wholePath((*classPath).unread),
	wholePath((*classPath).unreadable), // last: a jar whose index is cached is not opened until it is needed
}

func wholePath(check func(*classPath) []problem) func(*review, *classPath, []*jar) []problem {
	return func(_ *review, path *classPath, _ []*jar) []problem { return check(path) }
}

func (r *review) judgeJars(path *classPath, jars []*jar) (problems []problem) {
	for _, j := range jars {
		problems = append(problems, r.judgeCode(path, j)...)
		problems = append(problems, path.brokenServices(j)...)
		problems = append(problems, path.brokenSignature(j)...)
	}
	return problems
}
