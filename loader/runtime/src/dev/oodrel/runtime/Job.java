package dev.oodrel.runtime;

import java.lang.reflect.Method;
import java.time.Duration;
import java.time.Instant;
import java.util.Date;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Delayed;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;

/** One call of a TaskScheduler, which can be made later, taken back, and made again. */
final class Job extends CompletableFuture<Object> implements ScheduledFuture<Object> {

    private static final String SCHEDULING = "org.springframework.scheduling.";

    /** No restart is quicker than this, so none would shorten a period up to it. */
    private static final long SHORT_PERIOD_MILLIS = 5000;

    private final Work work;
    private final Object scheduler;
    private final Method method;
    private final Object[] args;
    private final long asked = System.currentTimeMillis();
    private volatile ScheduledFuture<?> scheduled;

    /** Null while it is taken back. Else the time up to which this scheduling has ticks. */
    private AtomicLong until;

    Job(Work work, Object scheduler, Method method, Object[] args) {
        this.work = work;
        this.scheduler = scheduler;
        this.method = method;
        this.args = args;
    }

    /** Since is when another JVM stopped running the job, or 0. */
    void schedule(long since) {
        if (until != null) {
            return;
        }
        until = new AtomicLong(Long.MAX_VALUE);
        Object task = work.runs.watched(args[0]);
        if (isTriggered()) {
            Object trigger = between(args[1], since, until);
            scheduled = (ScheduledFuture<?>) Reflect.invoke(method, scheduler, task, trigger);
            return;
        }
        long now = System.currentTimeMillis();
        long start =
                args[1] instanceof Date || args[1] instanceof Instant
                        ? now + millisOf(args[1]) - asked
                        : now;
        if (isOnce()) {
            scheduled =
                    (ScheduledFuture<?>)
                            Reflect.call(scheduler, "schedule", task, Instant.ofEpochMilli(start));
            return;
        }
        Object given = args[args.length - 1];
        Duration period =
                given instanceof Duration ? (Duration) given : Duration.ofMillis((Long) given);
        start = firstRun(start, since, period.toMillis());
        scheduled =
                (ScheduledFuture<?>)
                        Reflect.call(
                                scheduler,
                                method.getName(),
                                task,
                                Instant.ofEpochMilli(start),
                                period);
    }

    /** Returns when a periodic job first runs, given when a start would run it. */
    static long firstRun(long atStart, long since, long period) {
        return period <= SHORT_PERIOD_MILLIS ? Math.max(atStart, since + period) : atStart;
    }

    /** A tick that is due by then still runs here, also if it has to wait for a thread. */
    void unschedule(long heldAt) {
        if (until == null) {
            return;
        }
        until.set(heldAt);
        until = null;
        if (scheduled == null) { // its trigger had no first tick
            return;
        }
        long due = System.currentTimeMillis() + scheduled.getDelay(TimeUnit.MILLISECONDS);
        if (due > heldAt || !(isTriggered() || isOnce())) {
            scheduled.cancel(false);
            return;
        }
        work.runs.await(scheduled);
        if (isOnce()) {
            work.jobs.all.remove(this);
        }
    }

    private boolean isTriggered() {
        return Reflect.is(args[1], SCHEDULING + "Trigger");
    }

    private boolean isOnce() {
        return method.getName().equals("schedule") && !isTriggered();
    }

    private static long millisOf(Object time) {
        return time instanceof Date ? ((Date) time).getTime() : ((Instant) time).toEpochMilli();
    }

    /**
     * Has a cron job go on from where the other JVM left it, so that a tick in between is not lost,
     * and end where the next takes over.
     */
    private static Object between(Object trigger, long since, AtomicLong until) {
        boolean continues = since != 0 && Reflect.is(trigger, SCHEDULING + "support.CronTrigger");
        AtomicBoolean first = new AtomicBoolean(continues);
        return Reflect.proxy(
                (self, called, values) -> {
                    if (values.length == 0) {
                        return Reflect.invoke(called, trigger);
                    }
                    Object context = first.getAndSet(false) ? lastRunAt(called, since) : values[0];
                    Object next = Reflect.invoke(called, trigger, context);
                    return next == null || millisOf(next) > until.get() ? null : next;
                },
                Reflect.type(SCHEDULING + "Trigger"));
    }

    private static Object lastRunAt(Method asks, long time) throws ReflectiveOperationException {
        // Spring 5 counts in dates, and later ones in instants.
        Object last =
                asks.getReturnType() == Date.class ? new Date(time) : Instant.ofEpochMilli(time);
        return Reflect.make(SCHEDULING + "support.SimpleTriggerContext", last, last, last);
    }

    @Override
    public boolean cancel(boolean interrupt) {
        synchronized (work.jobs) {
            work.jobs.all.remove(this);
        }
        if (scheduled != null) {
            scheduled.cancel(interrupt);
        }
        return super.cancel(interrupt);
    }

    @Override
    public long getDelay(TimeUnit unit) {
        return scheduled == null ? 0 : scheduled.getDelay(unit);
    }

    @Override
    public int compareTo(Delayed other) {
        return Long.compare(getDelay(TimeUnit.NANOSECONDS), other.getDelay(TimeUnit.NANOSECONDS));
    }
}
