package dev.oodrel.reload;

import java.util.concurrent.atomic.AtomicReference;

/**
 * A value built from the business jars, which oodrel can replace while the JVM runs. An application
 * starts one, and reaches business code only through it.
 */
public final class Reloadable<T> implements AutoCloseable {

    /** Builds the value from what a class loader sees. Throwing refuses those jars. */
    @FunctionalInterface
    public interface Factory<T> {
        T create(ClassLoader loader) throws Exception;
    }

    /** Work on the value. Its result should hold no object of a business class. */
    @FunctionalInterface
    public interface Work<T, R, E extends Exception> {
        R apply(T value) throws E;
    }

    /** Keeps one value and its class loader open. Any thread may close it, more than once. */
    public static final class Lease<T> implements AutoCloseable {

        private final AtomicReference<Generation<T>> held;

        private Lease(Generation<T> generation) {
            held = new AtomicReference<>(generation);
        }

        public T get() {
            return generation().value;
        }

        public ClassLoader loader() {
            return generation().loader;
        }

        private Generation<T> generation() {
            Generation<T> generation = held.get();
            if (generation == null) {
                throw new IllegalStateException("the lease is closed");
            }
            return generation;
        }

        @Override
        public void close() {
            Generation<T> generation = held.getAndSet(null);
            if (generation != null) {
                generation.release();
            }
        }
    }

    private final Generations<T> generations;
    private final ControlServer server;

    private Reloadable(Generations<T> generations, ControlServer server) {
        this.generations = generations;
        this.server = server;
    }

    /**
     * Builds the first value from {@code -Dooder.biz.dir} and listens for oodrel. Without that
     * property, it builds the value from this thread's context class loader and opens no port.
     */
    public static <T> Reloadable<T> start(Factory<T> factory) {
        String directory = System.getProperty("ooder.biz.dir");
        String port = directory == null ? null : System.getProperty("ooder.biz.port");
        String token = System.getenv("OODER_BIZ_TOKEN");
        if (port != null && (token == null || token.trim().isEmpty())) {
            throw new IllegalStateException(
                    "ooder.biz.port is set, but the environment has no OODER_BIZ_TOKEN");
        }

        Generations<T> generations;
        try {
            generations =
                    new Generations<>(
                            Thread.currentThread().getContextClassLoader(), factory, directory);
        } catch (RuntimeException e) {
            throw e;
        } catch (Exception e) {
            throw new IllegalStateException("cannot load the business jars", e);
        }
        try {
            return new Reloadable<>(
                    generations,
                    port == null
                            ? null
                            : new ControlServer(Integer.parseInt(port), token, generations));
        } catch (Exception e) {
            generations.close();
            throw new IllegalStateException("cannot listen on ooder.biz.port " + port, e);
        }
    }

    /** Holds the current value, for work that outlives a method call or moves between threads. */
    public Lease<T> lease() {
        return new Lease<>(generations.acquire());
    }

    /** Works on the current value, with its class loader as the thread's context class loader. */
    public <R, E extends Exception> R call(Work<T, R, E> work) throws E {
        try (Lease<T> lease = lease()) {
            return Generation.within(lease.loader(), lease.get(), work);
        }
    }

    /** Stops listening and refuses new leases. The value is closed when its last lease is. */
    @Override
    public void close() {
        if (server != null) {
            server.close();
        }
        generations.close();
    }
}
