package dev.oodrel.reload;

import java.util.concurrent.atomic.AtomicInteger;
import java.util.logging.Level;
import java.util.logging.Logger;

/** One value with its class loader, and the count of those who use it. */
final class Generation<T> {

    final ClassLoader loader;
    final T value;

    private final Runnable whenUnused;

    /** Being current counts as one use, so zero is final. */
    private final AtomicInteger uses = new AtomicInteger(1);

    Generation(ClassLoader loader, Reloadable.Factory<T> factory, Runnable whenUnused)
            throws Exception {
        this.loader = loader;
        this.value = within(loader, loader, factory::create);
        this.whenUnused = whenUnused;
    }

    boolean tryAcquire() {
        return uses.getAndUpdate(count -> count == 0 ? 0 : count + 1) != 0;
    }

    void release() {
        if (uses.decrementAndGet() == 0) {
            closeValue();
            whenUnused.run();
        }
    }

    private void closeValue() {
        if (!(value instanceof AutoCloseable)) {
            return;
        }
        try {
            within(
                    loader,
                    (AutoCloseable) value,
                    closeable -> {
                        closeable.close();
                        return null;
                    });
        } catch (Throwable e) {
            // The request or the reload that happened to be last has not failed.
            warn("cannot close the replaced business code", e);
        }
    }

    /** Runs work with the loader as context class loader, where libraries look for classes. */
    static <V, R, E extends Exception> R within(
            ClassLoader loader, V value, Reloadable.Work<V, R, E> work) throws E {
        Thread thread = Thread.currentThread();
        ClassLoader before = thread.getContextClassLoader();
        thread.setContextClassLoader(loader);
        try {
            return work.apply(value);
        } finally {
            thread.setContextClassLoader(before);
        }
    }

    static void warn(String message, Throwable cause) {
        Logger.getLogger(Reloadable.class.getName()).log(Level.WARNING, message, cause);
    }
}
