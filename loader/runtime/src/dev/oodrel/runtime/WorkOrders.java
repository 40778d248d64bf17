package dev.oodrel.runtime;

import java.util.concurrent.Callable;

/** Holds and releases the work, so that one generation of one JVM at a time does it. */
final class WorkOrders {
    private static final long POLL_MILLIS = 5;

    /** The generation that has the work, or has yet to let go of it. */
    private static volatile Generation worker;

    private static volatile long order;
    private static boolean wanted;
    private static long wantedSince;
    private static boolean begun;

    private WorkOrders() {}

    static void begin(Generation first) {
        worker = first;
        wanted = !first.work.held;
    }

    /** Whatever was due up to the given time, in milliseconds, was another JVM's to do. */
    static synchronized void want(long number, boolean run, long since) {
        order = number;
        wanted = run;
        wantedSince = since;
        wake();
    }

    /** Has the work follow the generation that serves. */
    static synchronized void wake() {
        if (!begun) {
            begun = true;
            Channel.daemon("oodrel-work", WorkOrders::follow);
        }
        WorkOrders.class.notifyAll();
    }

    static boolean isWith(Generation generation) {
        return worker == generation;
    }

    private static void follow() {
        try {
            for (long obeyed = 0; ; ) {
                obeyed = obeyNext(obeyed);
            }
        } catch (InterruptedException e) {
            Channel.problem("moving the work", e);
        }
    }

    private static long obeyNext(long obeyed) throws InterruptedException {
        long number;
        boolean run;
        long since;
        synchronized (WorkOrders.class) {
            while (order == obeyed && worker == Generations.serving) {
                WorkOrders.class.wait();
            }
            number = order;
            run = wanted;
            since = wantedSince;
        }
        try {
            if (worker != Generations.serving) {
                since = passOn();
            }
            // Threads that start from here must find the application's classes.
            worker.enter();
            if (run) {
                release(number, since);
            } else {
                hold(number);
            }
            worker.report.add(
                    "work_order",
                    number,
                    "work",
                    run ? "running" : "held",
                    "held_at",
                    worker.work.heldAt);
        } catch (Exception | LinkageError e) {
            System.err.println("oodrel: the background work did not move");
            e.printStackTrace();
            worker.report.add(
                    "work_order", number, "work", "failed", "failure", Failure.describe(e));
        }
        return number;
    }

    /** Takes the work from a generation that no longer serves, and returns when that stopped. */
    private static long passOn() throws Exception {
        Generation old = worker;
        try {
            old.enter();
            old.work.hold();
            while (!old.closed && old.work.busy()) {
                Thread.sleep(POLL_MILLIS);
            }
            old.work.registrations.hold();
            return old.work.heldAt;
        } finally {
            worker = Generations.serving;
        }
    }

    private static void release(long number, long since) throws Exception {
        Work work = worker.work;
        work.release(since);
        // A listener cannot start while it is still stopping.
        if (awaitEnd(number, work.lifecycles::busy)) {
            work.lifecycles.release();
        }
    }

    /** Returns once nothing runs any more, or another order has come. */
    private static void hold(long number) throws Exception {
        Work work = worker.work;
        work.hold();
        if (awaitEnd(number, work::busy)) {
            work.registrations.hold();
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
