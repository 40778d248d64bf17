package dev.oodrel.reload;

import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InputStream;
import java.net.JarURLConnection;
import java.net.URL;
import java.net.URLConnection;
import java.net.URLStreamHandler;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;

/**
 * The jars of one loader, and the handler of its resource URLs. The JVM's own handler would open
 * each jar again by its path, and keep it in a cache that outlives the loader.
 */
final class OpenJars extends URLStreamHandler {

    private final Map<String, HeldJar> byUrl = new ConcurrentHashMap<>();

    /**
     * Opens a jar and returns its URL. Class loaders skip a corrupt jar in silence; this throws.
     */
    URL open(Path archive) throws IOException {
        if (!Files.isRegularFile(archive)) {
            throw new IOException("not a regular file: " + archive);
        }
        // In a jar URL, "!/" ends the file's name.
        URL url = new URL(archive.toUri().toString().replace("!", "%21"));
        try {
            byUrl.put(url.toString(), new HeldJar(archive));
        } catch (IOException e) {
            throw new IOException("cannot open " + archive, e);
        }
        return url;
    }

    @Override
    protected URLConnection openConnection(URL url) throws IOException {
        HeldJar jar = byUrl.get(url.getFile().split("!/", 2)[0]);
        if (jar != null) {
            return new Connection(url, jar);
        }
        // A jar that a manifest's Class-Path names.
        URLConnection connection = new URL(url.toString()).openConnection();
        connection.setUseCaches(false);
        return connection;
    }

    void close() {
        byUrl.forEach(
                (url, jar) -> {
                    try {
                        jar.release();
                    } catch (IOException e) {
                        Generation.warn("cannot close " + url, e);
                    }
                    if (!classicLauncher()) {
                        evict("jar:" + url + "!/");
                        evict("jar:" + url + "!/#runtime");
                    }
                });
    }

    /** A URL rebuilt from its text, as in Spring's scanning, does go through the JVM's cache. */
    private static void evict(String url) {
        try {
            URLConnection connection = new URL(url).openConnection();
            connection.setUseCaches(true);
            if (connection instanceof JarURLConnection) {
                ((JarURLConnection) connection).getJarFile().close();
            }
        } catch (IOException | RuntimeException e) {
            // The file is gone, and was not in the cache.
        }
    }

    /**
     * Up to Spring Boot 3.1 the launcher's cache lets go of nothing, so asking it would add a
     * descriptor.
     */
    private static boolean classicLauncher() {
        String handlers = System.getProperty("java.protocol.handler.pkgs", "");
        return Arrays.asList(handlers.split("\\|")).contains("org.springframework.boot.loader");
    }

    private static final class HeldJar extends JarFile {

        HeldJar(Path archive) throws IOException {
            super(archive.toFile());
        }

        @Override
        public void close() {
            // Whoever got this from a connection does not own it.
        }

        void release() throws IOException {
            super.close();
        }
    }

    private static final class Connection extends JarURLConnection {

        private final JarFile jar;

        Connection(URL url, JarFile jar) throws IOException {
            super(url);
            this.jar = jar;
        }

        @Override
        public void connect() throws IOException {
            if (getEntryName() != null) {
                entry();
            }
        }

        @Override
        public JarFile getJarFile() {
            return jar;
        }

        @Override
        public InputStream getInputStream() throws IOException {
            return jar.getInputStream(entry());
        }

        @Override
        public long getContentLengthLong() {
            try {
                return entry().getSize();
            } catch (IOException e) {
                return -1;
            }
        }

        private JarEntry entry() throws IOException {
            JarEntry entry = getEntryName() == null ? null : jar.getJarEntry(getEntryName());
            if (entry == null) {
                throw new FileNotFoundException(url.toString());
            }
            return entry;
        }
    }
}
