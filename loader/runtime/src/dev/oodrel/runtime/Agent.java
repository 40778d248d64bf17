package dev.oodrel.runtime;

import java.lang.instrument.Instrumentation;

/** Where the JVM enters the runtime. Nothing here may keep the application from starting. */
public final class Agent {

    private Agent() {}

    /** The options name what moves between two JVMs: "ports", "work", or both. */
    public static void premain(String options, Instrumentation instrumentation) {
        try {
            if (!Channel.open()) {
                return;
            }
            String words = options == null ? "" : options;
            Binds.move = words.contains("ports");
            Work.moves = words.contains("work");
            Work.beside = System.getenv("OODREL_BESIDE") != null;
            Generations.begin();
            Hook.install(instrumentation);
        } catch (Throwable e) {
            System.err.println("oodrel: the runtime is off: " + e);
            Channel.problem("starting", e);
        }
    }
}
