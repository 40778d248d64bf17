package dev.oodrel.runtime;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentSkipListSet;
import java.util.regex.Pattern;

/** Notes who starts threads during a start. What they do cannot be held. */
final class OwnThreads {
    /** These start a thread on behalf of whoever calls them. */
    private static final Pattern MEANS =
            Pattern.compile(
                    "(java|jdk|sun|org\\.springframework\\.(scheduling\\.concurrent|util|core\\.task))\\..*|dev\\.oodrel\\.runtime\\.(Hooks|OwnThreads|OwnWork|Defaults).*");

    private final Generation generation;
    private final Set<String> makersInStart = new ConcurrentSkipListSet<>();
    private volatile Thread starting;

    OwnThreads(Generation generation) {
        this.generation = generation;
    }

    void watchStart() {
        starting = Thread.currentThread();
    }

    /** Returns the class on whose behalf this thread starts another, or "". */
    static String maker(StackTraceElement[] stack) {
        for (StackTraceElement frame : stack) {
            if (!MEANS.matcher(frame.getClassName()).matches()) {
                return frame.getClassName();
            }
        }
        return "";
    }

    void starts(Thread thread) {
        boolean inStart = Thread.currentThread() == starting;
        if (!inStart && Launcher.libraries == null) {
            return;
        }
        String maker = maker(new Throwable().getStackTrace());
        if (inStart && !maker.isEmpty()) {
            makersInStart.add(maker);
        }
        if (Launcher.libraries != null && OwnWork.isOwn(maker)) {
            generation.own.add(thread, maker);
        }
    }

    void reportStart() {
        starting = null;
        List<Json> makers = new ArrayList<>();
        for (String name : makersInStart) {
            makers.add(Json.object("class", name, "source", Spring.sourceOf(Reflect.type(name))));
        }
        if (!makers.isEmpty()) {
            generation.report.add("threads", makers);
        }
        makersInStart.clear();
    }
}
