package selfcheck

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"oodrel/internal/digest"
	"oodrel/internal/fault"
	"oodrel/loader"
)

// attempts bounds how often a look starts again because files changed under it.
const attempts = 3

// Checker checks JVMs. The zero value is ready to use, and is safe for concurrent use. Keep one:
// it saves rereading jars, and what it saw earlier shows up overwrites that one look cannot.
type Checker struct {
	// Digests may be shared with the store. Without it the Checker keeps its own.
	Digests *digest.Cache

	ownDigests   digest.Cache
	resolver     loader.Resolver
	memories     memories
	declarations declarationCache
}

// Check looks at one JVM. Whatever keeps it from looking is an error among the findings.
func (c *Checker) Check(t Target) Report {
	report, err := c.check(t)
	for attempt := 1; attempt < attempts && errors.Is(err, errUnsteady); attempt++ {
		report, err = c.check(t)
	}
	if err != nil {
		report = Unseen(failure(t.PID, err))
	}
	report.PID = t.PID
	if t.Declared != nil {
		report.Release = t.Declared.Release
	}
	return report
}

func (c *Checker) check(t Target) (Report, error) {
	proc, err := findProcess(t.PID)
	if err != nil {
		return Report{}, err
	}
	report, err := c.look(t, proc)
	// A process that ends meanwhile shows no descriptors, which would pass for jars not yet opened.
	return report, cmp.Or(proc.stillRuns(), err)
}

func (c *Checker) look(t Target, proc process) (Report, error) {
	memory := c.memories.of(proc)
	memory.mu.Lock()
	defer memory.mu.Unlock()
	if memory.start == 0 {
		start, err := proc.jvmStart()
		if err != nil {
			return Report{}, err
		}
		memory.start = start
	}
	launch, chroot, err := proc.launch()
	if err != nil {
		return Report{}, err
	}
	facts := proc.facts(t.Generation)
	v := &view{target: t, memory: memory, time: &timeline{memory.start, launch, map[string]*node{}}}
	if v.held, err = proc.heldFiles(chroot); err != nil {
		return Report{}, err
	}
	if len(v.held) == 0 { // A JVM holds at least its own modules, until it exits.
		return Report{}, errGone
	}
	v.followGeneration(facts)
	v.model, err = c.resolver.Resolve(v.time.launch)
	if flipped := v.followWorkingDir(&c.resolver); !flipped && err != nil {
		if cause, found := v.lostApplication(); found {
			return Unseen(cause), nil
		}
		return Report{}, err
	}
	if err := v.readDisk(); err != nil {
		return Report{}, err
	}
	v.pair()
	user, err := proc.user()
	if err != nil {
		return Report{}, err
	}
	v.findBarriers(user)
	if err := hashAll(cmp.Or(c.Digests, &c.ownDigests), v.files()); err != nil {
		return Report{}, err
	}
	v.judge()
	report := v.report()
	classes, err := v.classesFindings()
	if err != nil {
		return Report{}, err
	}
	report.Add(classes...)
	report.Add(v.outlivedFindings(facts)...)
	report.Spring = v.spring(facts)
	unscanned, err := v.unscannedFindings(report.Spring, &c.declarations)
	report.Add(fold(unscanned)...)
	return report, err
}

// lostApplication explains a launch that can no longer be followed.
func (v *view) lostApplication() (fault.Finding, bool) {
	if cause, found := otherTree(v.target.Declared, v.held); found {
		return cause, true
	}
	args := v.time.launch.Args
	option := slices.Index(args, "-jar")
	if option < 0 || option+1 == len(args) {
		return fault.Finding{}, false
	}
	application := resolve(v.time.launch.Dir, args[option+1])
	for _, f := range v.held {
		switch {
		case f.path != application:
		case f.deleted:
			return jarDeleted.at(f.path, v.repairHint(), "the JVM holds its application jar, which has been deleted"), true
		case v.time.written(f.stamp):
			return jarOverwritten.at(f.path, v.repairHint(), "the application jar was written in place after the JVM started, and cannot be read"), true
		}
	}
	return fault.Finding{}, false
}

func (v *view) report() Report {
	report := newReport()
	setting := v.model.LoaderPath
	report.Launcher = v.model.Launcher
	report.LoaderPath = LoaderPath{setting.Value, setting.Source, setting.Origin, append([]loader.Setting{}, v.model.Overridden...)}
	report.ClassPath = v.entries()
	report.sources = v.sources()
	for _, f := range slices.Concat(v.others, v.retired) {
		report.OtherJars = append(report.OtherJars, f.path)
	}
	slices.Sort(report.OtherJars)
	report.Add(fold(slices.Concat(v.differences(), barrierFindings(v.jars), v.launcherFindings(), v.untidyFindings()))...)
	return report
}

// differences lets a due restart stand for all that follows from it.
func (v *view) differences() []fault.Finding {
	if cause, found := otherTree(v.target.Declared, v.held); found {
		return []fault.Finding{cause}
	}
	if cause, later, found := v.movedClassPath(); found {
		return append([]fault.Finding{cause}, v.driftFindings(later)...)
	}
	declared := v.manifestFindings()
	return slices.Concat(v.driftFindings(v.jars), declared, v.expectFindings(declared), v.changedInputs())
}

// launcherFindings leaves out that the JVM skips a corrupt jar, where it holds that jar from better days.
func (v *view) launcherFindings() []fault.Finding {
	return slices.DeleteFunc(slices.Clone(v.model.Findings), func(f fault.Finding) bool {
		return brokenFile[f.Code] && slices.ContainsFunc(v.jars, func(j *jar) bool { return j.Path == f.Path && j.drifted() })
	})
}

func failure(pid int, err error) fault.Finding {
	const findHint = "find the JVM's id with `pgrep -a java`"
	switch {
	case errors.Is(err, errGone), errors.Is(err, errZombie):
		return noProcess.at("", findHint, "cannot look at process %d: %v", pid, err)
	case errors.Is(err, errNotJVM):
		return notAJVM.at("", findHint, "process %d is not a JVM: %v", pid, err)
	case errors.Is(err, fs.ErrPermission):
		return notPermitted.at("", fmt.Sprintf("run `sudo oodrel check --pid %d`, or run it as the JVM's user and group", pid),
			"cannot look at process %d: %v", pid, err)
	}
	return cannotLook.at("", fmt.Sprintf("see how it was started with `ps -ww -o args= -p %d`, and check again", pid),
		"cannot look at process %d: %v", pid, err)
}
