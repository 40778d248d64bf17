package dev.oodrel.runtime;

import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.concurrent.ConcurrentSkipListSet;
import java.util.regex.Pattern;

/** Knows the threads that the application starts by itself. What they do cannot be held. */
final class OwnThreads {
    /** These start a thread on behalf of whoever calls them. */
    private static final Pattern MEANS =
            Pattern.compile(
                    "(java|jdk|sun|org\\.springframework\\.(scheduling\\.concurrent|util|core\\.task))\\..*|dev\\.oodrel\\.runtime\\.(Hooks|OwnThreads).*");

    private static final Pattern JVM =
            Pattern.compile(
                    "(java|javax|jdk|sun|com\\.sun|dev\\.oodrel\\.runtime|org\\.springframework\\.boot\\.loader)\\..*");
    private static final Pattern TIMER =
            Pattern.compile(
                    "java\\.util\\.(TimerThread|concurrent\\.ScheduledThreadPoolExecutor.*)");

    /** A thread that is seen at rest within this time does no work of its own. */
    private static final long PATIENCE_MILLIS = 1000;

    private static final long POLL_MILLIS = 2;

    /** Those of all generations, each with the class that started it. */
    private static final Map<Thread, String> STARTED =
            Collections.synchronizedMap(new WeakHashMap<>());

    private final Generation generation;
    private final Set<String> makersInStart = new ConcurrentSkipListSet<>();
    private volatile Thread starting;

    OwnThreads(Generation generation) {
        this.generation = generation;
    }

    void watchStart() {
        starting = Thread.currentThread();
    }

    void starts(Thread thread) {
        boolean inStart = Thread.currentThread() == starting;
        if (!inStart && Launcher.libraries == null) {
            return;
        }
        for (StackTraceElement frame : new Throwable().getStackTrace()) {
            String maker = frame.getClassName();
            if (MEANS.matcher(maker).matches()) {
                continue;
            }
            if (inStart) {
                makersInStart.add(maker);
            }
            if (Launcher.libraries != null && isOwn(maker)) {
                add(thread, maker);
            }
            return;
        }
    }

    void add(Thread thread, String maker) {
        STARTED.put(thread, maker);
    }

    private static boolean isOwn(String className) {
        return !JVM.matcher(className).matches() && !Launcher.libraries.shares(className);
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

    /** Closing a context ends no such thread, so the old code would go on beside the new. */
    static void checkNoneWorks() throws InterruptedException {
        Map<Thread, String> working;
        synchronized (STARTED) {
            working = new HashMap<>(STARTED);
        }
        long deadline = System.currentTimeMillis() + PATIENCE_MILLIS;
        working.keySet().removeIf(OwnThreads::rests);
        while (!working.isEmpty() && System.currentTimeMillis() < deadline) {
            Thread.sleep(POLL_MILLIS);
            working.keySet().removeIf(OwnThreads::rests);
        }
        working.forEach(
                (thread, maker) -> {
                    throw new Obstacle(
                            maker
                                    + " has started the thread "
                                    + thread.getName()
                                    + ", which a reload cannot end");
                });
    }

    /** A pool's thread rests while it waits for a task. A timer's never does. */
    private static boolean rests(Thread thread) {
        for (StackTraceElement frame : thread.getStackTrace()) {
            if (isOwn(frame.getClassName()) || TIMER.matcher(frame.getClassName()).matches()) {
                return false;
            }
        }
        return true;
    }
}
