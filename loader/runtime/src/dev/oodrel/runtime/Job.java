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

/** One call of a TaskScheduler, which can be made later, taken back, and made again. */
final class Job extends CompletableFuture<Object> implements ScheduledFuture<Object> {

    private static final String SCHEDULING = "org.springframework.scheduling.";

    /** No restart is quicker than this, so none would shorten a period up to it. */
    private static final long SHORT_PERIOD_MILLIS = 5000;

    private final Object scheduler;
    private final Method method;
    private final Object[] args;
    private final long asked = System.currentTimeMillis();
    private volatile ScheduledFuture<?> scheduled;

    /** Tells the runs of this scheduling from those of one that was taken back. */
    private Object turn;

    Job(Object scheduler, Method method, Object[] args) {
        this.scheduler = scheduler;
        this.method = method;
        this.args = args;
    }

    /** Since is when another JVM stopped running the job, or 0. */
    void schedule(long since) {
        if (turn != null) {
            return;
        }
        turn = new Object();
        Object task = counted(turn);
        if (isTriggered()) {
            scheduled =
                    (ScheduledFuture<?>)
                            Reflect.invoke(method, scheduler, task, continuing(args[1], since));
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

    void unschedule() {
        turn = null;
        if (scheduled != null) {
            scheduled.cancel(false);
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

    /** Keeps the interface by which a task names its scheduler. */
    private Object counted(Object ofTurn) {
        String aware = SCHEDULING + "SchedulingAwareRunnable";
        Class<?> type = Reflect.is(args[0], aware) ? Reflect.type(aware) : Runnable.class;
        return Reflect.proxy(
                (self, called, values) ->
                        called.getName().equals("run")
                                ? run(ofTurn)
                                : Reflect.invoke(called, args[0], values),
                type);
    }

    private Object run(Object ofTurn) {
        synchronized (Jobs.class) {
            if (ofTurn != turn) {
                return null;
            }
            Jobs.running++;
            if (isOnce()) {
                Jobs.ALL.remove(this);
            }
        }
        try {
            ((Runnable) args[0]).run();
        } finally {
            synchronized (Jobs.class) {
                Jobs.running--;
            }
            if (isOnce()) {
                complete(null);
            }
        }
        return null;
    }

    /**
     * Has a cron job go on from where the other JVM left it, so that a tick in between is not lost.
     */
    private static Object continuing(Object trigger, long since) {
        if (since == 0 || !Reflect.is(trigger, SCHEDULING + "support.CronTrigger")) {
            return trigger;
        }
        AtomicBoolean first = new AtomicBoolean(true);
        return Reflect.proxy(
                (self, called, values) -> {
                    if (values.length == 0 || !first.getAndSet(false)) {
                        return Reflect.invoke(called, trigger, values);
                    }
                    // Spring 5 counts in dates, and later ones in instants.
                    Object last =
                            called.getReturnType() == Date.class
                                    ? new Date(since)
                                    : Instant.ofEpochMilli(since);
                    return Reflect.invoke(
                            called,
                            trigger,
                            Reflect.make(
                                    SCHEDULING + "support.SimpleTriggerContext", last, last, last));
                },
                Reflect.type(SCHEDULING + "Trigger"));
    }

    @Override
    public boolean cancel(boolean interrupt) {
        synchronized (Jobs.class) {
            Jobs.ALL.remove(this);
            turn = null;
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
