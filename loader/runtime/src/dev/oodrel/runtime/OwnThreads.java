package dev.oodrel.runtime;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;

/** Names the classes that make threads of their own during the start. Those cannot be held. */
final class OwnThreads extends InheritableThreadLocal<Boolean> {

    /** These make a thread on behalf of whoever calls them. */
    private static final Pattern MEANS =
            Pattern.compile(
                    "(java|jdk|sun|dev\\.oodrel\\.runtime|org\\.springframework\\.(scheduling\\.concurrent|util|core\\.task))\\..*");

    private static final OwnThreads WATCH = new OwnThreads();
    private static final Set<String> MAKERS = new TreeSet<>();

    private OwnThreads() {}

    static void watch() {
        WATCH.set(true);
    }

    /** A new thread's constructor calls this, in the thread that makes it. */
    @Override
    protected Boolean childValue(Boolean watched) {
        if (watched != null) {
            note(new Throwable().getStackTrace());
        }
        return null;
    }

    private static synchronized void note(StackTraceElement[] stack) {
        for (StackTraceElement frame : stack) {
            if (!MEANS.matcher(frame.getClassName()).matches()) {
                MAKERS.add(frame.getClassName());
                return;
            }
        }
    }

    static synchronized void report() {
        WATCH.remove();
        List<Json> makers = new ArrayList<>();
        for (String name : MAKERS) {
            makers.add(Json.object("class", name, "source", Spring.sourceOf(Reflect.type(name))));
        }
        if (!makers.isEmpty()) {
            Channel.report("threads", makers);
        }
        MAKERS.clear();
    }
}
