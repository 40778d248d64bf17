package dev.oodrel.runtime;

import java.util.Date;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

/** Holds Quartz schedulers, through Spring's SchedulerFactoryBean. */
final class Quartz {

    /** A scheduler on standby still fires a trigger that it has taken, if that is due this soon. */
    private static final long LAST_FIRE_MILLIS = 100;

    private static final List<Object> KNOWN = new CopyOnWriteArrayList<>();
    private static final List<Object> HELD = new CopyOnWriteArrayList<>();
    private static long quietAt;

    private Quartz() {}

    static void add(Object factory, boolean held) {
        KNOWN.add(factory);
        if (held) {
            HELD.add(factory);
        }
    }

    static void hold() {
        for (Object factory : KNOWN) {
            if (Reflect.test(factory, "isRunning")) {
                HELD.add(factory);
                Reflect.call(factory, "stop");
                quietAt = System.currentTimeMillis() + LAST_FIRE_MILLIS;
            }
        }
    }

    static boolean busy() {
        for (Object factory : HELD) {
            if (!Reflect.list(Reflect.call(factory, "getScheduler"), "getCurrentlyExecutingJobs")
                    .isEmpty()) {
                return true;
            }
        }
        return System.currentTimeMillis() < quietAt;
    }

    static void release(long since) {
        for (Object factory : HELD) {
            HELD.remove(factory);
            Object scheduler = Reflect.call(factory, "getScheduler");
            // A store in a database is shared, and knows what has fired.
            if (!Reflect.test(
                    Reflect.call(scheduler, "getMetaData"), "isJobStoreSupportsPersistence")) {
                skipTo(scheduler, new Date(since == 0 ? System.currentTimeMillis() : since));
            }
            Reflect.call(factory, "start");
        }
    }

    /** Quartz would catch up on the ticks that the other JVM has run. */
    private static void skipTo(Object scheduler, Date since) {
        Object all =
                Reflect.call(
                        Reflect.type("org.quartz.impl.matchers.GroupMatcher"), "anyTriggerGroup");
        for (Object key : Reflect.list(scheduler, "getTriggerKeys", all)) {
            Object trigger = Reflect.call(scheduler, "getTrigger", key);
            Date due = (Date) Reflect.call(trigger, "getNextFireTime");
            boolean paused =
                    Reflect.call(scheduler, "getTriggerState", key).toString().equals("PAUSED");
            if (due == null || due.after(since) || paused) {
                continue;
            }
            Date next = (Date) Reflect.call(trigger, "getFireTimeAfter", since);
            if (Reflect.is(trigger, "org.quartz.SimpleTrigger")) {
                next = firstOfSimple(trigger, since);
            }
            if (next == null) {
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
