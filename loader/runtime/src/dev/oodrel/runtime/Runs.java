package dev.oodrel.runtime;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;

/**
 * Knows whether a scheduled job still runs. Spring's own tasks cannot be wrapped, since schedulers
 * such as ShedLock's go by their class. So a hook notes their threads, and the stacks tell the
 * rest.
 */
final class Runs {

    private static final String SCHEDULING = "org.springframework.scheduling.";

    /** A method's task; from Spring 6.2 on, every task. */
    static final String[] TASKS = {
        SCHEDULING + "support.ScheduledMethodRunnable",
        SCHEDULING + "config.Task$OutcomeTrackingRunnable"
    };

    private final Set<Thread> threads = weakSet();

    /** What jobs have left to @Async. One that its executor has refused goes with the garbage. */
    private final Set<Object> left = weakSet();

    private final List<Future<?>> due = new CopyOnWriteArrayList<>();

    private static <T> Set<T> weakSet() {
        return Collections.synchronizedSet(Collections.newSetFromMap(new WeakHashMap<>()));
    }

    void begins() {
        threads.add(Thread.currentThread());
    }

    /** Keeps the interface by which a task names its scheduler. */
    Object watched(Object task) {
        if (Reflect.is(task, TASKS)) {
            return task;
        }
        String aware = SCHEDULING + "SchedulingAwareRunnable";
        Class<?> type = Reflect.is(task, aware) ? Reflect.type(aware) : Runnable.class;
        return Reflect.proxy(
                (self, method, args) -> {
                    if (!method.getName().equals("run")) {
                        return Reflect.invoke(method, task, args);
                    }
                    run((Runnable) task);
                    return null;
                },
                type);
    }

    private void run(Runnable task) {
        begins();
        task.run();
    }

    /** Returns what @Async is to run in place of the task. */
    Callable<?> leaves(Callable<?> task) {
        Thread caller = Thread.currentThread();
        if (!threads.contains(caller) || !isInJob(caller)) {
            return task;
        }
        left.add(task);
        return () -> {
            try {
                return task.call();
            } finally {
                left.remove(task);
            }
        };
    }

    void await(Future<?> tick) {
        due.add(tick);
    }

    /** Looks in the order in which a run passes, so that it misses none that moves on meanwhile. */
    boolean busy() {
        due.removeIf(Future::isDone);
        return !due.isEmpty()
                || new ArrayList<>(threads).stream().anyMatch(Runs::isInJob)
                || !left.isEmpty();
    }

    private static boolean isInJob(Thread thread) {
        for (StackTraceElement frame : thread.getStackTrace()) {
            String type = frame.getClassName();
            if (frame.getMethodName().equals("run")
                    && (Arrays.asList(TASKS).contains(type) || type.equals(Runs.class.getName()))) {
                return true;
            }
        }
        return false;
    }
}
