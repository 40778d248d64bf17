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
            Work.begin(words.contains("work"), System.getenv("OODREL_BESIDE") != null);
            Hook.install(instrumentation, words.contains("ports"));
        } catch (Throwable e) {
            System.err.println("oodrel: the runtime is off: " + e);
            Channel.problem("starting", e);
        }
    }
}
