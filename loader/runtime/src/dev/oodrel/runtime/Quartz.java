package dev.oodrel.runtime;

import java.util.Date;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArraySet;
import java.util.concurrent.atomic.AtomicBoolean;

/** Holds Quartz schedulers, whether Spring starts them or the application does. */
final class Quartz {

    /** A scheduler on standby still fires a trigger that it has taken, if that is due this soon. */
    private static final long LAST_FIRE_MILLIS = 100;

    private static final long POLL_MILLIS = 20;

    /** Spring's factories that have yet to start their scheduler. */
    private final Set<Object> putOff = new CopyOnWriteArraySet<>();

    private final Set<Object> started = new CopyOnWriteArraySet<>();
    private final Set<Object> onStandby = new CopyOnWriteArraySet<>();

    /** The schedulers that were started while the work is held, by their threads. */
    private final Map<Object, Object> waiting = new ConcurrentHashMap<>();

    private long quietAt;

    private final Work work;

    Quartz(Work work) {
        this.work = work;
    }

    /** A start would also recover the jobs that a shared store shows as running. */
    void putOff(Object factory) {
        putOff.add(factory);
    }

    synchronized void starts(Object scheduler) throws IllegalAccessException {
        started.add(scheduler);
        if (work.held) {
            waiting.put(Reflect.get(scheduler, "schedThread"), scheduler);
        }
    }

    /** A scheduler's thread comes by here before it takes any trigger. */
    void awaitRelease() throws IllegalAccessException, InterruptedException {
        Thread thread = Thread.currentThread();
        while (waiting.containsKey(thread)
                && !((AtomicBoolean) Reflect.get(thread, "halted")).get()) {
            Thread.sleep(POLL_MILLIS);
        }
    }

    void hold() {
        started.removeIf(scheduler -> Reflect.test(scheduler, "isShuttingDown"));
        for (Object scheduler : started) {
            if (!Reflect.test(scheduler, "isInStandbyMode")) {
                onStandby.add(scheduler);
                Reflect.call(scheduler, "standby");
                quietAt = System.currentTimeMillis() + LAST_FIRE_MILLIS;
            }
        }
    }

    /** Such a store finds its connections by a name that is the whole JVM's. */
    boolean hasDatabaseStore() {
        return started.stream()
                .anyMatch(scheduler -> Reflect.test(scheduler, "supportsPersistence"));
    }

    boolean busy() {
        for (Object scheduler : started) {
            if (!Reflect.list(scheduler, "getCurrentlyExecutingJobs").isEmpty()) {
                return true;
            }
        }
        return System.currentTimeMillis() < quietAt;
    }

    synchronized void release(long since) throws IllegalAccessException {
        for (Object factory : putOff) {
            Object facade = Reflect.call(factory, "getScheduler");
            if (Reflect.is(facade, "org.quartz.impl.StdScheduler")) { // else it runs elsewhere
                skipTo(Reflect.get(facade, "sched"), since);
            }
            Reflect.call(factory, "start");
            putOff.remove(factory);
        }
        for (Object scheduler : onStandby) {
            skipTo(scheduler, since);
            Reflect.call(scheduler, "start");
            onStandby.remove(scheduler);
        }
        waiting.values().forEach(scheduler -> skipTo(scheduler, since));
        waiting.clear();
    }

    /** Quartz would catch up on the ticks that the other JVM has run. */
    private static void skipTo(Object scheduler, long heldAt) {
        // A store in a database is shared, and knows what has fired.
        if (Reflect.test(scheduler, "isShuttingDown")
                || Reflect.test(scheduler, "supportsPersistence")) {
            return;
        }
        Date since = new Date(heldAt == 0 ? System.currentTimeMillis() : heldAt);
        Object all =
                Reflect.call(
                        Reflect.type("org.quartz.impl.matchers.GroupMatcher"), "anyTriggerGroup");
        for (Object key : Reflect.list(scheduler, "getTriggerKeys", all)) {
            Object trigger = Reflect.call(scheduler, "getTrigger", key);
            Date due = trigger == null ? null : (Date) Reflect.call(trigger, "getNextFireTime");
            boolean paused =
                    Reflect.call(scheduler, "getTriggerState", key).toString().equals("PAUSED");
            if (due == null || due.after(since) || paused) {
                continue;
            }
            Date next = (Date) Reflect.call(trigger, "getFireTimeAfter", since);
            if (Reflect.is(trigger, "org.quartz.SimpleTrigger")) {
                next = firstOfSimple(trigger, since);
            }
            Date end = (Date) Reflect.call(trigger, "getEndTime");
            if (next == null || (end != null && !next.before(end))) {
                Reflect.call(scheduler, "unscheduleJob", key);
            } else {
                Reflect.call(trigger, "setStartTime", next);
                Reflect.call(scheduler, "rescheduleJob", key, trigger);
            }
        }
    }

    /** A simple trigger counts from the start, as a fixed rate does. */
    private static Date firstOfSimple(Object trigger, Date since) {
        return new Date(
                Job.firstRun(
                        System.currentTimeMillis(),
                        since.getTime(),
                        (Long) Reflect.call(trigger, "getRepeatInterval")));
    }
}
