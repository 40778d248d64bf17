package dev.oodrel.runtime;

import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.regex.Pattern;

/**
 * What one generation's code does on threads and timers of its own. Closing its context ends none
 * of that.
 */
final class OwnWork {
    private static final Pattern JVM =
            Pattern.compile(
                    "|(java|javax|jdk|sun|com\\.sun|dev\\.oodrel\\.runtime|org\\.springframework\\.boot\\.loader)\\..*|.*\\$Proxy\\d+");

    /**
     * A thread with one of these is in a request, a job or a listener, which a reload waits for.
     */
    private static final Pattern DRAINED =
            Pattern.compile(
                    "org\\.(apache\\.tomcat\\.util\\.net|apache\\.catalina|quartz|springframework\\.(amqp|kafka|jms|pulsar|integration|scheduling\\.(support|config)))\\..*");

    /** It runs the Callable or the stream that a handler returns, which is part of its request. */
    private static final String ASYNC_REQUEST =
            "org.springframework.web.context.request.async.WebAsyncManager";

    /** These run a timer or a pool that is not the caller's. */
    private static final Pattern OTHERS_TIMER =
            Pattern.compile(
                    "org\\.springframework\\.scheduling\\..*|java\\.util\\.concurrent\\.CompletableFuture.*");

    /** Their timers only keep the time in a field, so they may run twice, and be ended. */
    private static final Pattern CLOCK =
            Pattern.compile(
                    "(com\\.baomidou|cn\\.hutool|org\\.dromara\\.hutool)\\..*\\.SystemClock");

    /** Work that ends within this time is a task, and no loop. */
    private static final long PATIENCE_MILLIS = 5000;

    private static final long POLL_MILLIS = 5;

    /** Each of these has the class that started it. */
    private final Map<Thread, String> threads = Collections.synchronizedMap(new WeakHashMap<>());

    private final Map<ScheduledThreadPoolExecutor, String> timers =
            Collections.synchronizedMap(new WeakHashMap<>());

    /** What has been left to @Async. One that its executor has refused goes with the garbage. */
    private final Set<Object> tasks =
            Collections.synchronizedSet(Collections.newSetFromMap(new WeakHashMap<>()));

    /** The threads that run those, since the JVM lists no virtual ones. */
    private final Set<Thread> inTasks = ConcurrentHashMap.newKeySet();

    private final Generation generation;

    OwnWork(Generation generation) {
        this.generation = generation;
    }

    static boolean isOwn(String className) {
        return !JVM.matcher(className).matches() && !Launcher.libraries.shares(className);
    }

    void add(Thread thread, String maker) {
        threads.put(thread, maker);
    }

    /** A pool is about to get a thread. */
    void grows(Object pool) {
        if (!(pool instanceof ScheduledThreadPoolExecutor) || Launcher.libraries == null) {
            return;
        }
        StackTraceElement[] stack = new Throwable().getStackTrace();
        String maker = OwnThreads.maker(stack);
        for (int i = 0;
                isOwn(maker) && !OTHERS_TIMER.matcher(stack[i].getClassName()).matches();
                i++) {
            if (stack[i].getClassName().equals(maker)) {
                timers.put((ScheduledThreadPoolExecutor) pool, maker);
                return;
            }
        }
    }

    /** One of Spring's schedulers is given a task that recurs. */
    void recurs() {
        String maker = OwnThreads.maker(new Throwable().getStackTrace());
        if (Launcher.libraries != null && isOwn(maker)) {
            generation.obstruct(
                    maker
                            + " gives a TaskScheduler a recurring task, which would run in both generations");
        }
    }

    /** Returns what @Async is to run in place of the task. */
    Callable<?> watched(Callable<?> task) {
        if (generation.tree == null) {
            return task;
        }
        tasks.add(task);
        return () -> {
            inTasks.add(Thread.currentThread());
            try {
                return task.call();
            } finally {
                inTasks.remove(Thread.currentThread());
                tasks.remove(task);
            }
        };
    }

    boolean hasTasks() {
        return !tasks.isEmpty();
    }

    /**
     * Throws if something works all the while. A candidate's tasks are not looked at: they go on as
     * after a start.
     */
    void checkNoneLasts() throws InterruptedException {
        Map<Object, String> lasting = working(generation.serves());
        for (long end = System.currentTimeMillis() + PATIENCE_MILLIS;
                !lasting.isEmpty() && System.currentTimeMillis() < end; ) {
            Thread.sleep(POLL_MILLIS);
            lasting.keySet().removeIf(work -> !works(work));
        }
        for (String what : lasting.values()) {
            throw new Obstacle(what + ", which a reload cannot end");
        }
    }

    /**
     * Called once the context has closed. Returns when none of its code runs, and reports what
     * outlasts it.
     */
    void end() throws InterruptedException {
        copyOf(timers)
                .forEach(
                        (timer, maker) -> {
                            if (CLOCK.matcher(maker).matches()) {
                                timer.shutdownNow();
                            }
                        });
        inTasks.forEach(Thread::interrupt);
        Map<Object, String> lasting = working(true);
        for (boolean reported = false; ; reported = true) {
            for (long end = System.currentTimeMillis() + PATIENCE_MILLIS;
                    !lasting.isEmpty() && System.currentTimeMillis() < end; ) {
                Thread.sleep(reported ? PATIENCE_MILLIS : POLL_MILLIS);
                lasting.keySet().removeIf(work -> !works(work));
            }
            if (lasting.isEmpty() == reported) {
                Channel.report("outlived", reported ? "" : lasting.values().iterator().next());
            }
            if (lasting.isEmpty()) {
                return;
            }
        }
    }

    private static <T> Map<T, String> copyOf(Map<T, String> all) {
        synchronized (all) {
            return new HashMap<>(all);
        }
    }

    /** Returns the threads and timers that are at work, each with a description. */
    private Map<Object, String> working(boolean withTasks) {
        Map<Object, String> working = new HashMap<>();
        if (withTasks) {
            Map<Thread, StackTraceElement[]> stacks = new HashMap<>(Thread.getAllStackTraces());
            stacks.keySet().removeIf(thread -> !worksForIt(thread));
            new ArrayList<>(inTasks).forEach(thread -> stacks.put(thread, thread.getStackTrace()));
            stacks.forEach(
                    (thread, stack) -> {
                        if (ownFrame(stack) != null) {
                            working.put(
                                    thread,
                                    ownFrame(stack)
                                            + " keeps the thread "
                                            + thread.getName()
                                            + " at work");
                        }
                    });
        }
        copyOf(threads)
                .forEach(
                        (thread, maker) ->
                                working.put(
                                        thread,
                                        maker + " has started the thread " + thread.getName()));
        copyOf(timers)
                .forEach(
                        (timer, maker) -> {
                            if (!CLOCK.matcher(maker).matches()) {
                                working.put(timer, maker + " has started a timer");
                            }
                        });
        working.keySet().removeIf(work -> !works(work));
        return working;
    }

    private boolean worksForIt(Thread thread) {
        Generation owner = Generation.of(thread.getContextClassLoader());
        return owner == generation || (owner == null && generation.serves());
    }

    /** A pool's thread rests while it waits for a task. That of a java.util.Timer never does. */
    private boolean works(Object work) {
        if (work instanceof ScheduledThreadPoolExecutor) {
            return ((ScheduledThreadPoolExecutor) work)
                    .getQueue().stream().anyMatch(task -> !((Future<?>) task).isDone());
        }
        return work.getClass().getName().equals("java.util.TimerThread")
                ? ((Thread) work).isAlive()
                : ownFrame(((Thread) work).getStackTrace()) != null;
    }

    private static boolean isDrained(StackTraceElement frame) {
        return frame.getClassName().equals(ASYNC_REQUEST)
                || (frame.getMethodName().equals("run")
                        && DRAINED.matcher(frame.getClassName()).matches());
    }

    /**
     * Returns the outermost class of the application's, or null if there is none or the work will
     * be drained.
     */
    private String ownFrame(StackTraceElement[] stack) {
        String outermost = null;
        for (StackTraceElement frame : stack) {
            if (!generation.closed && isDrained(frame)) {
                return null;
            }
            if (isOwn(frame.getClassName())) {
                outermost = frame.getClassName();
            }
        }
        return outermost;
    }
}
