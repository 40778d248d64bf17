package dev.oodrel.reload;

import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.DirectoryStream;
import java.nio.file.FileSystemLoopException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;

/** Loads one business directory in PropertiesLauncher's order, and holds every jar open. */
final class BizLoader extends URLClassLoader {

    static {
        registerAsParallelCapable();
    }

    private final OpenJars jars;

    private BizLoader(List<URL> urls, ClassLoader parent, OpenJars jars) {
        super(urls.toArray(new URL[0]), parent, protocol -> "jar".equals(protocol) ? jars : null);
        this.jars = jars;
    }

    static BizLoader open(String directory, ClassLoader parent) throws IOException {
        // A link is not resolved: its new name keeps caches that go by URL from mixing releases.
        Path root = Paths.get(directory);
        if (!root.isAbsolute() || !Files.isDirectory(root)) {
            throw new IOException("not the absolute path of a directory: " + directory);
        }
        List<Path> archives = new ArrayList<>();
        findArchives(root, new HashSet<>(), archives);

        OpenJars jars = new OpenJars();
        try {
            List<URL> urls = new ArrayList<>();
            urls.add(root.toUri().toURL());
            for (Path archive : archives) {
                urls.add(jars.open(archive));
            }
            BizLoader loader = new BizLoader(urls, parent, jars);
            // URLClassLoader opens a jar when a search first reaches it, and the path may be gone
            // by then.
            Collections.list(loader.findResources("META-INF/MANIFEST.MF"));
            return loader;
        } catch (Throwable e) {
            jars.close();
            throw e;
        }
    }

    private static void findArchives(Path directory, Set<Path> ancestors, List<Path> found)
            throws IOException {
        Path real = directory.toRealPath();
        if (!ancestors.add(real)) {
            throw new FileSystemLoopException(directory.toString());
        }
        List<Path> children = new ArrayList<>();
        try (DirectoryStream<Path> listing = Files.newDirectoryStream(directory)) {
            listing.forEach(children::add);
        }
        Collections.sort(children);
        for (Path child : children) {
            String name = child.getFileName().toString().toLowerCase(Locale.ROOT);
            if (Files.isDirectory(child)) {
                findArchives(child, ancestors, found);
            } else if (name.endsWith(".jar") || name.endsWith(".zip")) {
                found.add(child);
            }
        }
        ancestors.remove(real);
    }

    @Override
    public void close() {
        try {
            super.close();
        } catch (IOException e) {
            Generation.warn("cannot close a business class loader", e);
        }
        jars.close();
    }
}
