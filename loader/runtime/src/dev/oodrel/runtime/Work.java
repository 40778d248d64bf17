package dev.oodrel.runtime;

/** What one generation does unasked: its jobs, listeners and registration. */
final class Work {
    /** A timer may fire a little early, so what is due this soon counts as done. */
    private static final long EARLY_MILLIS = 10;

    /** Set if work moves between JVMs or generations. Otherwise the runtime leaves it alone. */
    static boolean moves;

    /** Set if this JVM was started beside the one that serves. */
    static boolean beside;

    final Jobs jobs = new Jobs(this);
    final Runs runs = new Runs();
    final Quartz quartz = new Quartz(this);
    final Lifecycles lifecycles = new Lifecycles(this);
    final Registrations registrations = new Registrations(this);

    volatile boolean held;

    /** The time, in milliseconds, up to which it has run its jobs. */
    long heldAt;

    private final Report report;

    Work(Report report, boolean startsHeld) {
        this.report = report;
        held = moves && startsHeld;
        if (held) {
            report.add("work", "held");
        }
    }

    /** Releases all but the listeners. What was due up to the given time was another's to do. */
    void release(long since) throws Exception {
        if (held) {
            held = false;
            heldAt = 0;
            registrations.release();
            jobs.release(since);
            quartz.release(since);
        }
    }

    /** Lets nothing more begin. */
    void hold() throws Exception {
        if (!held && moves) {
            held = true;
            quartz.hold();
            heldAt = System.currentTimeMillis() + EARLY_MILLIS;
            jobs.hold(heldAt);
            report.add("held_at", heldAt);
            lifecycles.hold();
        }
    }

    boolean busy() {
        return runs.busy() || quartz.busy() || lifecycles.busy();
    }
}
