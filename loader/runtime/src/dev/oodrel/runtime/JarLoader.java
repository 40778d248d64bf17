package dev.oodrel.runtime;

import java.io.IOException;
import java.net.JarURLConnection;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.Arrays;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.jar.Manifest;

/** Loads from the launcher's URLs, with what the launcher's own loader adds to the JDK's. */
abstract class JarLoader extends URLClassLoader {
    static {
        registerAsParallelCapable();
    }

    private final Set<String> described = ConcurrentHashMap.newKeySet();
    private final URL[] nested;

    JarLoader(URL[] classPath, ClassLoader parent) {
        super(classPath, parent);
        nested =
                Arrays.stream(classPath)
                        .filter(url -> url.getProtocol().equals("jar"))
                        .toArray(URL[]::new);
    }

    static String packageOf(String className) {
        return className.substring(0, Math.max(0, className.lastIndexOf('.')));
    }

    /** Looks where a plain start looks: in the JVM's own class path, then in this one. */
    final Class<?> loadHere(String name) throws ClassNotFoundException {
        synchronized (getClassLoadingLock(name)) {
            Class<?> loaded = findLoadedClass(name);
            if (loaded != null) {
                return loaded;
            }
            try {
                return getSystemClassLoader().loadClass(name);
            } catch (ClassNotFoundException notTheJvms) {
                describePackageOf(name);
                return findClass(name);
            }
        }
    }

    /** The JDK reads no manifest for a nested entry, so its packages would have no version. */
    private void describePackageOf(String className) throws ClassNotFoundException {
        String name = packageOf(className);
        if (nested.length == 0 || described.contains(name)) {
            return;
        }
        URL found = findResource(className.replace('.', '/') + ".class");
        if (found == null) {
            throw new ClassNotFoundException(className);
        }
        for (URL entry : nested) {
            if (found.toString().startsWith(entry.toString())) {
                describePackage(name, entry);
            }
        }
        described.add(name);
    }

    private void describePackage(String name, URL entry) {
        try {
            Manifest manifest =
                    ((JarURLConnection) entry.openConnection()).getJarFile().getManifest();
            if (manifest != null) {
                definePackage(name, manifest, entry);
            }
        } catch (IOException | IllegalArgumentException e) {
            // Another thread has defined it, or loading the class will say what is wrong.
        }
    }
}
