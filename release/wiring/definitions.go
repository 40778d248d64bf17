package wiring

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"oodrel/internal/codes"
	"oodrel/internal/lazy"
	"oodrel/loader/classfile"
)

// checkConfigurations finds what keeps Spring from making its subclass of a @Configuration.
func (m *model) checkConfigurations() {
	for _, b := range m.judged() {
		written, isConfiguration := b.class.Annotations.Find(configuration, application)
		if b.member == nil || b.member.Any(classfile.Static) || !isConfiguration || written.Of("proxyBeanMethods") != nil {
			continue
		}
		if b.class.Any(classfile.Final) {
			m.fail(codes.UnusableBean, place{class: b.class}, b.class.Name, "", "is final, so Spring cannot extend it as a @Configuration needs").
				Hint = "take final away, or write @Configuration(proxyBeanMethods = false)"
		} else if b.member.Any(classfile.Final | classfile.Private) {
			m.fail(codes.UnusableBean, b.place, b.member.Name, "", "is private or final, so Spring cannot override it as a @Bean method needs").
				Hint = "take private or final away, or make the method static"
		}
	}
}

// checkCallbacks finds the methods that Spring cannot call as their annotations ask.
func (m *model) checkCallbacks() {
	const scheduling = spring + "scheduling/annotation/"
	beans := m.judged()
	schedules := slices.ContainsFunc(beans, func(b *bean) bool { return b.annotations.Has(scheduling + "EnableScheduling") })
	for _, b := range beans {
		if b.member != nil || b.isDeferred() {
			continue
		}
		for _, at := range m.membersOf(b.class) {
			jobs := withRepeats(at.member.Annotations, scheduling+"Scheduled")
			if !schedules {
				jobs = nil
			}
			for _, job := range jobs {
				m.checkJob(at, job)
			}
			starts, _ := at.member.Annotations.Find("jakarta/annotation/PostConstruct", "javax/annotation/PostConstruct")
			called := len(jobs) > 0 || (starts.Type != "" && m.whyIgnored(starts.Type) == "")
			if called && len(at.member.Parameters) > 0 && !strings.Contains(at.member.Descriptor, "kotlin/coroutines/") {
				m.fail(codes.UnusableBean, at, at.member.Name, "", "has parameters, which Spring has no values for when it calls the method").
					Hint = "take the parameters away, and inject what it needs into the class"
			}
		}
	}
}

func (m *model) checkJob(at place, job classfile.Applied) {
	const cronFields = 6
	cron := cmp.Or(job.Of("cron")...)
	fields := len(strings.Fields(cron))
	switch {
	case job.Of("cron", "fixedDelay", "fixedDelayString", "fixedRate", "fixedRateString", "initialDelay", "initialDelayString") == nil:
		m.fail(codes.BadSchedule, at, at.member.Name, "", "is @Scheduled with no cron, rate or delay")
	case fields > 1 && fields != cronFields && !strings.Contains(cron, "{"):
		m.fail(codes.BadSchedule, at, at.member.Name, "", "has the cron %q with %d fields, where Spring takes 6: second, minute, hour, day, month, weekday", cron, fields)
	case fields == cronFields && !strings.Contains(cron, "{"):
		m.checkCronRanges(at, cron)
	}
}

func (m *model) checkCronRanges(at place, cron string) {
	units, most := []string{"second", "minute", "hour", "day", "month", "weekday"}, []int{59, 59, 23, 31, 12, 7}
	for i, field := range strings.Fields(cron) {
		for _, match := range cronValue().FindAllStringSubmatch(field, -1) {
			if value, _ := strconv.Atoi(match[2]); value > most[i] {
				m.fail(codes.BadSchedule, at, at.member.Name, "", "has the cron %q with the %s %d, where the last is %d", cron, units[i], value, most[i])
			}
		}
	}
}

// cronValue leaves out a step, as in */90.
var cronValue = lazy.Regexp(`(^|[,-])(\d+)`)

// isDeferred reports a bean that is made only when it is asked for, which may be never.
func (b *bean) isDeferred() bool {
	return b.annotations.Has(context+"Lazy", context+"Scope") || (b.owner != nil && b.owner.annotations.Has(context+"Lazy"))
}
