package dev.oodrel.runtime;

import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryPoolMXBean;
import java.lang.management.MemoryUsage;
import java.lang.ref.WeakReference;
import java.net.JarURLConnection;
import java.net.URI;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.List;
import java.util.ResourceBundle;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Predicate;

/** Frees the loaders of retired generations, and counts those that stay. */
final class Leaks {
    /** Beyond this share of a memory pool, a second generation may not fit. */
    private static final double FULL = 0.75;

    private static final List<WeakReference<ClassLoader>> RETIRED = new CopyOnWriteArrayList<>();

    private Leaks() {}

    /** The first generation is not counted: it has made the threads that outlast it. */
    static void watch(Generation old) {
        if (!old.isFirst()) {
            RETIRED.add(new WeakReference<>(old.loader));
        }
    }

    static int count() {
        RETIRED.removeIf(loader -> loader.get() == null);
        return RETIRED.size();
    }

    /** Collects only if that may change the verdict, since it pauses the JVM. */
    static void check(int suspicious) {
        if (suspicious == 0) {
            return;
        }
        if (count() >= suspicious || fullPool() != null) {
            System.gc();
        }
        MemoryPoolMXBean full = fullPool();
        if (full != null) {
            throw new Obstacle(
                    "the JVM's "
                            + full.getName()
                            + " is over three quarters full, so a second generation may not fit");
        }
    }

    private static MemoryPoolMXBean fullPool() {
        for (MemoryPoolMXBean pool : ManagementFactory.getMemoryPoolMXBeans()) {
            MemoryUsage usage = pool.getUsage();
            boolean lasting =
                    pool.isUsageThresholdSupported() && !pool.getName().startsWith("Code");
            if (lasting
                    && usage != null
                    && usage.getMax() > 0
                    && usage.getUsed() > FULL * usage.getMax()) {
                return pool;
            }
        }
        return null;
    }

    /** Takes away what leads from the rest of the JVM to a generation that has closed. */
    static void release(Generation old) throws Exception {
        Caches.clear();
        ResourceBundle.clearCache(old.loader);
        Generations.serving.connectors.renewPools();
        for (Thread thread : Thread.getAllStackTraces().keySet()) {
            if (Generation.of(thread.getContextClassLoader()) == old) {
                thread.setContextClassLoader(Launcher.libraries);
            }
        }
        synchronized (Generations.class) { // no other may begin to read them meanwhile
            if (!Generations.uses(old.tree)) {
                closeJars(old, entry -> Launcher.isOwn(entry, old.tree));
            }
            if (old.bootJar != null && !Generations.uses(old.bootJar)) {
                closeJars(old, old.bootJar::holds);
                closeJar(old.bootJar.root.getURLs()[0]);
                old.bootJar.close();
            }
        }
    }

    private static void closeJars(Generation old, Predicate<URL> chosen) {
        for (URL entry : ((URLClassLoader) old.loader).getURLs()) {
            if (chosen.test(entry) && !entry.toString().matches("file:.*/")) {
                closeJar(entry);
            }
        }
    }

    /** The JVM keeps a jar open for good once a resource has been read from it. */
    private static void closeJar(URL entry) {
        try {
            String jar =
                    entry.getProtocol().equals("jar") ? entry.toString() : "jar:" + entry + "!/";
            ((JarURLConnection) URI.create(jar).toURL().openConnection()).getJarFile().close();
        } catch (IOException | IllegalArgumentException e) {
            // It was not open, and cannot be opened any more.
        }
    }
}
