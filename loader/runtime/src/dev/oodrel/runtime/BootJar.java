package dev.oodrel.runtime;

import java.io.File;
import java.io.IOException;
import java.lang.ref.Reference;
import java.lang.reflect.Field;
import java.net.URL;
import java.net.URLClassLoader;
import java.net.URLDecoder;
import java.util.Map;

/** The executable jar of a generation, where that is not the one that the JVM was started from. */
final class BootJar {
    private static final String CLASSIC = "org.springframework.boot.loader.";
    private static final String LIBRARIES = "BOOT-INF/lib/";

    private static File first;

    /** Has what lies at the jar's root, such as build-info.properties. */
    final URLClassLoader root;

    private final File file;
    private final String tree;
    private Object archive;

    private BootJar(File file, String tree) throws IOException {
        this.file = file;
        this.tree = tree;
        ClassLoader jdk = ClassLoader.getSystemClassLoader().getParent();
        root = new URLClassLoader(new URL[] {file.toURI().toURL()}, jdk);
    }

    static void begin(String tree) throws IOException {
        first = fileOf(tree);
    }

    /** Returns null if the tree has the jar that the JVM was started from. */
    static BootJar of(String tree) throws IOException {
        File file = fileOf(tree);
        return file.equals(first) ? null : new BootJar(file, tree);
    }

    private static File fileOf(String tree) throws IOException {
        return new File(tree, "home.jar").getCanonicalFile();
    }

    String inPlaceOfFirst(String classPath) {
        return classPath.replace(first.getPath(), file.getPath());
    }

    /**
     * Returns the parent of the libraries' loader. On Java 8, Spring would list the files of the
     * system loader's jar, which is the first one for good.
     */
    static ClassLoader systemLoader() {
        ClassLoader system = ClassLoader.getSystemClassLoader();
        if (!(system instanceof URLClassLoader)
                || !new File(Launcher.firstTree(), "nested").exists()) {
            return system;
        }
        return new URLClassLoader(new URL[0], system.getParent()) {
            @Override
            public URL[] getURLs() {
                BootJar jar = Generation.current().bootJar;
                return (jar == null ? (URLClassLoader) system : jar.root).getURLs();
            }
        };
    }

    /** Has a launcher that was made for the JVM's jar read this one. */
    void giveTo(Object launcher, boolean classic) throws Exception {
        String field = Reflect.field(launcher, "parent") == null ? "archive" : "parent";
        Object replaced = Reflect.get(launcher, field);
        archive =
                classic
                        ? replaced.getClass().getConstructor(File.class).newInstance(file)
                        : Reflect.call(archiveType(replaced), "create", file);
        Reflect.set(launcher, field, archive);
        Reflect.call(replaced, "close");
    }

    private static Class<?> archiveType(Object archive) {
        return archive.getClass().getInterfaces()[0];
    }

    /** A library that is not the team's stays that of the first jar, which has the same bytes. */
    URL asAtFirst(URL entry, Map<String, URL> firstEntries) throws IOException {
        String text = entry.toString();
        int at = text.lastIndexOf(LIBRARIES);
        if (at < 0 || !holds(entry)) {
            return entry;
        }
        String name = text.substring(at + LIBRARIES.length()).replaceFirst("!/$", "");
        String decoded = URLDecoder.decode(name.replace("+", "%2B"), "UTF-8");
        if (new File(tree, "nested/own/" + decoded).exists()) {
            return entry;
        }
        for (Map.Entry<String, URL> known : firstEntries.entrySet()) {
            if (known.getKey().endsWith(text.substring(at))) {
                return known.getValue();
            }
        }
        return entry;
    }

    /** The name begins with a digest, which no URL escapes. */
    boolean holds(URL entry) {
        return entry.toString().contains(file.getName().replaceFirst("(-\\w+-).*", "$1"));
    }

    boolean isSame(BootJar other) {
        return other != null && file.equals(other.file);
    }

    /** Lets go of the file, which is large. */
    void close() throws Exception {
        root.close();
        Reflect.call(archive, "close");
        Class<?> handler = Reflect.type(CLASSIC + "jar.Handler");
        if (handler != null) {
            Field cache = handler.getDeclaredField("rootFileCache");
            cache.setAccessible(true);
            Map<?, ?> jars = (Map<?, ?>) ((Reference<?>) cache.get(null)).get();
            Object cached = jars == null ? null : jars.remove(file);
            if (cached != null) {
                Reflect.call(cached, "close");
            }
        }
    }
}
