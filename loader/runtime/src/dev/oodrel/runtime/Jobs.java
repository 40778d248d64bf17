package dev.oodrel.runtime;

import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledFuture;

/**
 * Stands between Spring's scheduled tasks and their scheduler. A held job is not skipped, but
 * scheduled when it is released, as at a start. Its lock guards every {@link Job}.
 */
final class Jobs {

    final Set<Job> all = new LinkedHashSet<>();

    private final Work work;

    Jobs(Work work) {
        this.work = work;
    }

    void takeOver(Object registrar) throws IllegalAccessException {
        if (Reflect.call(registrar, "getScheduler") == null) {
            // Spring would make this one now.
            ScheduledExecutorService own = Executors.newSingleThreadScheduledExecutor();
            Reflect.set(registrar, "localExecutor", own);
            Reflect.call(registrar, "setScheduler", own);
        }
        Object scheduler = Reflect.call(registrar, "getScheduler");
        Class<?> type = Reflect.type("org.springframework.scheduling.TaskScheduler");
        Reflect.call(
                registrar,
                "setTaskScheduler",
                Reflect.proxy((self, method, args) -> schedule(scheduler, method, args), type));
    }

    private synchronized Object schedule(Object scheduler, Method method, Object[] args) {
        if (method.getReturnType() != ScheduledFuture.class) {
            return Reflect.invoke(method, scheduler, args);
        }
        Job job = new Job(work, scheduler, method, args);
        all.add(job);
        if (!work.held) {
            job.schedule(0);
        }
        return job;
    }

    synchronized void hold(long heldAt) {
        new ArrayList<>(all).forEach(job -> job.unschedule(heldAt));
    }

    synchronized void release(long since) {
        new ArrayList<>(all).forEach(job -> job.schedule(since));
    }
}
