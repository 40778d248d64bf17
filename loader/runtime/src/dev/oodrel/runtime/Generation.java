package dev.oodrel.runtime;

import java.io.IOException;
import java.util.HashMap;
import java.util.Map;

/** One run of the application's main method. Without reloads, a JVM has only the first. */
final class Generation {
    final int number;

    /** The tree of its release, or null in a JVM that does not reload. */
    final String tree;

    final long loadedAt = System.currentTimeMillis();
    final Report report;
    final Work work;
    final Spring spring = new Spring(this);
    final Servers servers = new Servers(this);
    final Connectors connectors = new Connectors(this);
    final OwnThreads threads = new OwnThreads(this);
    final OwnWork own = new OwnWork(this);
    final Defaults defaults = new Defaults(this);

    /** The system properties that name its release. */
    final Map<String, String> properties = new HashMap<>();

    volatile ClassLoader loader;

    /** Null if it has the jar that the JVM was started from. */
    volatile BootJar bootJar;

    /** Set once it has lost the traffic, or will never get it. */
    volatile boolean retired;

    volatile boolean closed;

    /** Why it can neither take over from another, nor give way to one. */
    volatile String obstacle = "";

    private final int descriptor;

    Generation(int number, String tree) throws IOException {
        this.number = number;
        this.tree = tree;
        // With a file for each, a reader need not go through all that have been.
        report = isFirst() ? Channel.facts : new Report("oodrel-generation-" + number + "-");
        descriptor = isFirst() ? 0 : report.descriptor();
        work = new Work(report, Work.beside || !isFirst());
    }

    /**
     * Returns the generation that this thread works for. Threads of none work for the serving one.
     */
    static Generation current() {
        Generation own = of(Thread.currentThread().getContextClassLoader());
        return own == null ? Generations.serving : own;
    }

    /** Returns null for a loader that is neither a generation's nor below one. */
    static Generation of(ClassLoader loader) {
        for (ClassLoader at = loader; at != null; at = at.getParent()) {
            if (at instanceof GenerationLoader) {
                return ((GenerationLoader) at).generation;
            }
        }
        return null;
    }

    /** Has this thread work for it. */
    void enter() {
        Thread.currentThread().setContextClassLoader(loader);
    }

    boolean isFirst() {
        return number == 1;
    }

    boolean serves() {
        return this == Generations.serving;
    }

    void obstruct(String why) {
        if (obstacle.isEmpty() && tree != null) {
            obstacle = why;
            report.add("obstacle", why);
        }
    }

    /** Returns what ends a start that must not go on beside the serving generation. */
    Obstacle refuse(String why) {
        obstruct(why);
        return new Obstacle(why);
    }

    Json describe() {
        return Json.object(
                "number", number, "descriptor", descriptor, "tree", tree, "loaded_at", loadedAt);
    }
}
