package dev.oodrel.reload;

import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.List;

/** The current generation, the switch to the next, and the account of those replaced. */
final class Generations<T> {

    private final ClassLoader parent;
    private final Reloadable.Factory<T> factory;

    /** Null once closed. Requests read it without a lock. */
    private volatile Generation<T> current;

    // Guarded by this, which is never held while business code runs.
    private final List<WeakReference<ClassLoader>> closed = new ArrayList<>();
    private String directory;
    private long reloads;
    private int draining;

    /** Without a directory, the value comes from the parent itself. */
    Generations(ClassLoader parent, Reloadable.Factory<T> factory, String directory)
            throws Exception {
        this.parent = parent;
        this.factory = factory;
        this.directory = directory;
        current = directory == null ? new Generation<>(parent, factory, () -> {}) : load(directory);
    }

    Generation<T> acquire() {
        while (true) {
            Generation<T> generation = current;
            if (generation == null) {
                throw new IllegalStateException("the business code is closed");
            }
            // This fails only if a switch came in between, so the next turn sees a newer one.
            if (generation.tryAcquire()) {
                return generation;
            }
        }
    }

    void reload(String newDirectory) throws Exception {
        Generation<T> next = load(newDirectory);
        Generation<T> replaced;
        synchronized (this) {
            replaced = current;
            draining++;
            if (replaced != null) {
                current = next;
                directory = newDirectory;
                reloads++;
            }
        }
        if (replaced == null) {
            next.release();
            throw new IllegalStateException("the application is stopping");
        }
        replaced.release();
    }

    void close() {
        Generation<T> last;
        synchronized (this) {
            last = current;
            if (last == null) {
                return;
            }
            current = null;
            draining++;
        }
        last.release();
    }

    private Generation<T> load(String from) throws Exception {
        BizLoader loader = BizLoader.open(from, parent);
        try {
            return new Generation<>(loader, factory, () -> drained(loader));
        } catch (Throwable e) {
            loader.close();
            watch(loader);
            throw e;
        }
    }

    private void drained(BizLoader loader) {
        // Closed first: a status with nothing draining promises that the descriptors are gone.
        loader.close();
        synchronized (this) {
            draining--;
            watch(loader);
        }
    }

    private synchronized void watch(ClassLoader loader) {
        closed.add(new WeakReference<>(loader));
    }

    /** Counts the closed loaders that the garbage collector has not freed. */
    synchronized int unfreed() {
        closed.removeIf(loader -> loader.get() == null);
        return closed.size();
    }

    synchronized String status() {
        return "{\"directory\":"
                + Json.quote(directory)
                + ",\"reloads\":"
                + reloads
                + ",\"draining\":"
                + draining
                + ",\"closed\":"
                + unfreed()
                + "}";
    }
}
