package dev.oodrel.runtime;

import java.util.concurrent.Callable;

/** Holds and releases what the application does unasked, so that one JVM at a time does it. */
final class Work {

    /** A timer may fire a little early, so what is due this soon counts as done. */
    private static final long EARLY_MILLIS = 10;

    private static final long POLL_MILLIS = 5;

    /** Set if work moves between JVMs. Otherwise the runtime leaves it alone. */
    static boolean moves;

    /** Set if this JVM was started beside the one that serves. */
    static boolean beside;

    static volatile boolean held;

    private static long heldAt;
    private static volatile long order;
    private static boolean wanted;
    private static long wantedSince;
    private static boolean begun;

    private Work() {}

    static void begin(boolean movesWork, boolean isBeside) {
        moves = movesWork;
        beside = isBeside;
        held = moves && beside;
        if (held) {
            Channel.report("work", "held");
        }
    }

    /** Whatever was due up to the given time, in milliseconds, was another JVM's to do. */
    static synchronized void want(long number, boolean run, long since) {
        order = number;
        wanted = run;
        wantedSince = since;
        if (!begun) {
            begun = true;
            Channel.daemon("oodrel-work", Work::follow);
        }
        Work.class.notifyAll();
    }

    private static void follow() {
        for (long obeyed = 0; ; ) {
            boolean run;
            long since;
            try {
                synchronized (Work.class) {
                    while (order == obeyed) {
                        Work.class.wait();
                    }
                    obeyed = order;
                    run = wanted;
                    since = wantedSince;
                }
                // Threads that start from here must find the application's classes.
                Thread.currentThread().setContextClassLoader(Spring.loader);
                if (run) {
                    release(obeyed, since);
                } else {
                    hold(obeyed);
                }
                Channel.report(
                        "work_order", obeyed, "work", run ? "running" : "held", "held_at", heldAt);
            } catch (Exception | LinkageError e) {
                System.err.println("oodrel: the background work did not move");
                e.printStackTrace();
                Channel.report(
                        "work_order", obeyed, "work", "failed", "failure", Failure.describe(e));
            }
        }
    }

    private static void release(long number, long since) throws Exception {
        if (held) {
            held = false;
            heldAt = 0;
            Registrations.release();
            Jobs.release(since);
            Quartz.release(since);
        }
        // A listener cannot start while it is still stopping.
        if (awaitEnd(number, Lifecycles::busy)) {
            Lifecycles.release();
        }
    }

    /** Returns once nothing runs any more, or another order has come. */
    private static void hold(long number) throws Exception {
        if (!held && moves) {
            held = true;
            Quartz.hold();
            heldAt = System.currentTimeMillis() + EARLY_MILLIS;
            Jobs.hold(heldAt);
            Channel.report("held_at", heldAt);
            Lifecycles.hold();
        }
        if (awaitEnd(number, () -> Runs.busy() || Quartz.busy() || Lifecycles.busy())) {
            Registrations.hold();
        }
    }

    /** Returns false if another order came first. */
    private static boolean awaitEnd(long number, Callable<Boolean> busy) throws Exception {
        while (number == order && busy.call()) {
            Thread.sleep(POLL_MILLIS);
        }
        return number == order;
    }
}
