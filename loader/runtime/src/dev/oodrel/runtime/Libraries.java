package dev.oodrel.runtime;

import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.ProtectionDomain;
import java.util.Arrays;
import java.util.Enumeration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;

/**
 * Defines the classes that all generations share: Spring, and what Spring refers to. They are
 * loaded and compiled once, which makes a reload quick. For all else it asks the caller's
 * generation.
 */
final class Libraries extends JarLoader {
    static {
        registerAsParallelCapable();
    }

    private static final Pattern LOGGING =
            Pattern.compile(
                    "(ch\\.qos\\.logback\\.core|org\\.apache\\.logging\\.log4j\\.core\\.config)\\..*");

    /** The platform's part of the first class path, by its text. */
    final Map<String, URL> entries = new HashMap<>();

    private final Set<String> packages;
    private final String mainClass;
    private final Map<String, byte[]> proxies = new ConcurrentHashMap<>();

    /** The generations' classes that a library has asked for, each with the class that asked. */
    private final Map<String, String> borrowed = new ConcurrentHashMap<>();

    Libraries(URL[] platform, Path packageList, String mainClass) throws IOException {
        super(platform, BootJar.systemLoader());
        this.packages = new HashSet<>(Files.readAllLines(packageList));
        this.mainClass = mainClass;
        for (URL entry : platform) {
            entries.put(entry.toString(), entry);
        }
    }

    boolean shares(String className) {
        return packages.contains(packageOf(className));
    }

    @Override
    protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
        if (shares(name)) {
            return loadHere(name);
        }
        if (name.startsWith("java.")) {
            return getParent().loadClass(name);
        }
        URLClassLoader caller = caller();
        Class<?> found = caller.loadClass(name);
        if (found.getClassLoader() instanceof GenerationLoader && !name.equals(mainClass)) {
            lend(name, Generation.of(caller));
        }
        return found;
    }

    /** What a library finds may stay with it, so it must not be a retired generation's. */
    private static URLClassLoader caller() {
        Generation caller = Generation.current();
        return (URLClassLoader) (caller.retired ? Generations.serving : caller).loader;
    }

    /**
     * After Class.forName, the serving generation would get a candidate's class too, even if that
     * fails.
     */
    private void lend(String name, Generation lender) {
        String asker = borrowed.computeIfAbsent(name, first -> asker());
        if (!lender.serves()
                && Arrays.stream(new Throwable().getStackTrace())
                        .limit(5)
                        .anyMatch(frame -> frame.getMethodName().equals("forName0"))) {
            throw lender.refuse(keeps(asker, name));
        }
    }

    private static String keeps(String asker, String name) {
        return "the library class " + asker + " has loaded " + name + ", and would keep it";
    }

    private static String asker() {
        for (StackTraceElement frame : new Throwable().getStackTrace()) {
            if (!frame.getClassName().matches("(java|jdk|sun|dev\\.oodrel\\.runtime)\\..*")) {
                return frame.getClassName();
            }
        }
        return "the JVM";
    }

    /**
     * The JVM remembers for good what a name has meant to a loader, if it was the JVM that asked.
     * The logging system keeps its parts too.
     */
    void checkBorrowed() {
        borrowed.forEach(
                (name, asker) -> {
                    if (findLoadedClass(name) != null || LOGGING.matcher(asker).matches()) {
                        throw new Obstacle(keeps(asker, name));
                    }
                });
    }

    /** Returns null for a class that nobody has used. */
    Class<?> loaded(String name) {
        return findLoadedClass(name);
    }

    boolean isProxy(String name) {
        return proxies.containsKey(name);
    }

    /**
     * A proxy must be in its class's loader to reach all its methods. Returns null if the name is
     * taken by another.
     */
    Class<?> defineProxy(String name, byte[] bytes, ProtectionDomain domain) {
        synchronized (getClassLoadingLock(name)) {
            Class<?> earlier = findLoadedClass(name);
            if (earlier != null) {
                return Arrays.equals(bytes, proxies.get(name)) ? earlier : null;
            }
            proxies.put(name, bytes);
            return defineClass(name, bytes, 0, bytes.length, domain);
        }
    }

    @Override
    public URL getResource(String name) {
        return caller().getResource(name);
    }

    @Override
    public Enumeration<URL> getResources(String name) throws IOException {
        return caller().getResources(name);
    }

    @Override
    public URL[] getURLs() {
        return caller().getURLs();
    }
}
