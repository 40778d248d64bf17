package dev.oodrel.runtime;

import java.io.IOException;
import java.net.URL;
import java.security.ProtectionDomain;
import java.util.Collections;
import java.util.Enumeration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Has a release's whole class path, in the launcher's order. It defines every class but those of
 * the shared libraries, so that packages stay whole and static fields begin anew.
 */
public final class GenerationLoader extends JarLoader {
    static {
        registerAsParallelCapable();
    }

    final Generation generation;

    private final Libraries libraries;
    private final Set<String> proxies = ConcurrentHashMap.newKeySet();

    GenerationLoader(Generation generation, URL[] classPath, Libraries libraries) {
        super(classPath, libraries);
        this.generation = generation;
        this.libraries = libraries;
    }

    @Override
    protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
        if (!libraries.shares(name)) {
            return loadHere(name);
        }
        // Spring would take an earlier generation's proxy by its name alone.
        if (libraries.isProxy(name) && !proxies.contains(name)) {
            throw new ClassNotFoundException(name);
        }
        return libraries.loadHere(name);
    }

    /** Spring calls this by name, for a proxy of a class that another loader has defined. */
    public Class<?> publicDefineClass(String name, byte[] bytes, ProtectionDomain domain) {
        if (!libraries.shares(name)) {
            return defineClass(name, bytes, 0, bytes.length, domain);
        }
        Class<?> proxy = libraries.defineProxy(name, bytes, domain);
        if (proxy == null) {
            throw generation.refuse(
                    "Spring's proxy " + name + " differs from the one that the JVM has");
        }
        proxies.add(name);
        return proxy;
    }

    private ClassLoader root() {
        return generation.bootJar == null ? getSystemClassLoader() : generation.bootJar.root;
    }

    @Override
    public URL getResource(String name) {
        URL found = root().getResource(name);
        return found == null ? findResource(name) : found;
    }

    @Override
    public Enumeration<URL> getResources(String name) throws IOException {
        List<URL> found = Collections.list(root().getResources(name));
        found.addAll(Collections.list(findResources(name)));
        return Collections.enumeration(found);
    }
}
